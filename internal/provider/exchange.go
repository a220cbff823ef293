// Package provider holds what the model protocols share: the HTTP exchange, the limits on an
// answer and the classing of failures. Each protocol is a package below it.
package provider

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"rouse/internal/core"
)

// Exchange is one call to a model. A vendor's SDK sends the request through Do, Read follows the
// stream, and Finish gives the outcome.
type Exchange struct {
	client   http.Client
	req      *core.ModelRequest
	progress func(text string)
	hangUp   context.CancelFunc

	body     meter
	text     strings.Builder
	calls    []*ToolCall
	parts    int
	produced int
}

// Begin prepares a call. Every Begin needs its Finish.
func Begin(client *http.Client, req *core.ModelRequest, progress func(text string)) *Exchange {
	if progress == nil {
		progress = func(string) {}
	}
	x := &Exchange{client: *client, req: req, progress: progress, hangUp: func() {}}
	// A redirect would carry the key to another host, or turn the POST into a GET.
	x.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return x
}

// Key gives the API key without the white space that pasting adds.
func (x *Exchange) Key() string { return strings.TrimSpace(string(x.req.APIKey)) }

// BaseURL gives the request's base URL, or "" for the vendor's. An SDK appends the endpoint's
// path, so those of suffixes that were typed along with the base are removed, in order.
func (x *Exchange) BaseURL(suffixes ...string) (string, error) {
	base := strings.TrimSpace(x.req.BaseURL)
	if base == "" {
		return "", nil
	}
	// The parser's error is not passed on: it quotes the URL, password and all.
	if u, err := url.Parse(base); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("base_url must be a URL that starts with http:// or https://, such as http://localhost:11434/v1")
	}
	base = strings.TrimRight(base, "/")
	for _, suffix := range suffixes {
		base = strings.TrimSuffix(base, suffix)
	}
	return base, nil
}

// Do sends an SDK's request. It gives either an open event stream or a *core.ModelError, so the
// SDKs, which read error bodies without limit and expect their vendor's shape, never see one.
func (x *Exchange) Do(req *http.Request) (*http.Response, error) {
	if strings.ContainsFunc(x.Key(), func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
		return nil, errors.New("the API key holds a line break or a character that is not ASCII; enter it again")
	}
	res, err := x.send(req)
	if err != nil {
		return nil, x.unreachable(req.URL, err)
	}
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	if res.StatusCode != http.StatusOK || mediaType != "text/event-stream" {
		body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes)) // The status says enough if this fails.
		_ = res.Body.Close()
		return nil, x.refused(req.URL, res, string(body))
	}
	x.body = meter{ReadCloser: res.Body, progress: x.progress}
	res.Body = &x.body
	x.progress("")
	return res, nil
}

// send lets go of the encoded conversation once it is sent. The transport keeps a request for as
// long as its response streams, and the body is most of what an open stream would cost.
func (x *Exchange) send(req *http.Request) (*http.Response, error) {
	x.hangUp()
	ctx, cancel := context.WithCancel(req.Context())
	x.hangUp = cancel

	source := req.GetBody
	defer func() { source = nil }()
	req = req.WithContext(ctx)
	req.GetBody = func() (io.ReadCloser, error) {
		body, err := source()
		return io.NopCloser(io.MultiReader(body)), err // A MultiReader drops what it has exhausted.
	}
	req.Body = io.NopCloser(io.MultiReader(req.Body))
	return x.client.Do(req)
}

// Finish ends the call. The protocol fills in reply's Stop, Usage, Model and Native; Finish adds
// the text and the tool calls, and turns err into what core.Model promises.
func (x *Exchange) Finish(ctx context.Context, reply core.ModelReply, err error) (core.ModelReply, error) {
	x.hangUp()
	reply.Usage = x.usage(reply.Usage, err == nil)
	if err != nil {
		return core.ModelReply{Usage: reply.Usage}, x.failure(ctx, err)
	}
	reply.Text = x.text.String()
	if reply.Model == "" {
		reply.Model = x.req.Model
	}
	// Servers mislabel stops, so the calls decide. Those of an answer cut short are not to be run.
	if reply.Stop == core.StopDone && len(x.calls) > 0 {
		reply.Stop, reply.Calls = core.StopTools, x.toolCalls()
	}
	return reply, nil
}
