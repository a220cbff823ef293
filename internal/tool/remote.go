package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"

	"rouse/internal/core"
	"rouse/internal/outside"
	"rouse/internal/program"
)

// The specification has 404 for a session that is no more. Servers built on the TypeScript SDK's
// examples answer 400 and "No valid session ID provided".
var noSessionPattern = regexp.MustCompile(`(?i)no valid session|invalid (or missing )?session id`)

// remote is the link to a server at a URL, and the HTTP transport under the SDK.
type remote struct {
	client        *http.Client
	url           string
	header, value string
	secrets       outside.Scrubber
	life          context.Context
	end           context.CancelFunc
}

// bareToken gives the token without the white space and the scheme that get pasted with it.
func bareToken(server *core.ToolServer) core.Secret {
	token := strings.TrimSpace(string(server.Token))
	if scheme, rest, found := strings.Cut(token, " "); found && strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	return core.Secret(token)
}

func newRemote(client *http.Client, server *core.ToolServer, secrets outside.Scrubber) (link, error) {
	r := &remote{
		client: client, url: strings.TrimSpace(server.URL), secrets: secrets,
		header: strings.TrimSpace(server.Header), value: strings.TrimSpace(string(server.Token)),
	}
	if r.header == "" && r.value != "" {
		r.header, r.value = "Authorization", "Bearer "+string(bareToken(server))
	}
	if u, err := url.Parse(r.url); err != nil || u.Host == "" || !strings.HasPrefix(u.Scheme, "http") {
		return nil, errors.New("its url must start with http:// or https://, as in http://localhost:3001/mcp")
	}
	if r.value != "" && (!httpguts.ValidHeaderFieldName(r.header) || !httpguts.ValidHeaderFieldValue(r.value)) {
		return nil, errors.New("its header or token holds a line break or another character that HTTP forbids; enter them again")
	}
	r.life, r.end = context.WithCancel(context.Background())
	return r, nil
}

func (r *remote) Connect(ctx context.Context) (mcp.Connection, error) {
	client := &http.Client{
		Transport:     r,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return (&mcp.StreamableClientTransport{Endpoint: r.url, HTTPClient: client, MaxEventSize: program.MaxMessageBytes}).Connect(ctx)
}

// RoundTrip adds the token, and reports what became of each message.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(r.life, cancel)
	release := func() { stop(); cancel() }
	req = req.Clone(ctx)
	if r.value != "" {
		req.Header.Set(r.header, r.value)
	}
	res, seen := r.exchange(req)
	if req.Method == http.MethodPost {
		report(ctx, seen)
	}
	if res == nil {
		release()
		return nil, seen.failure
	}
	res.Body = releasing{res.Body, release}
	return res, nil
}

// exchange reads any body but an event stream itself. The SDK would read it without limit, and end
// the session for every run if that failed.
func (r *remote) exchange(req *http.Request) (*http.Response, outcome) {
	res, sent, err := outside.Send(r.client, req)
	if err != nil {
		return nil, outcome{turnedAway: !sent, failure: fmt.Errorf("no answer from %s: %s", req.URL.Host, r.secrets.Quote(err.Error()))}
	}
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	if mediaType == "text/event-stream" && res.StatusCode == http.StatusOK {
		return res, outcome{}
	}
	body, err := io.ReadAll(io.LimitReader(res.Body, program.MaxMessageBytes+1))
	_ = res.Body.Close()
	if err != nil {
		return nil, outcome{failure: fmt.Errorf("its answer was cut short: %s", r.secrets.Quote(err.Error()))}
	}
	if len(body) > program.MaxMessageBytes {
		return nil, outcome{failure: fmt.Errorf("its answer is larger than %d MiB", program.MaxMessageBytes>>20)}
	}
	res.Body = io.NopCloser(bytes.NewReader(body))
	if res.StatusCode < http.StatusMultipleChoices {
		return res, outcome{}
	}
	return res, r.refused(req, res, body)
}

func (r *remote) refused(req *http.Request, res *http.Response, body []byte) (seen outcome) {
	hint := ""
	switch status := res.StatusCode; status {
	case http.StatusUnauthorized, http.StatusForbidden:
		seen.turnedAway, hint = true, " (check its token and header)"
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		seen.rpcStatus = true
		if req.Header.Get("Mcp-Session-Id") != "" {
			seen.expired = status == http.StatusNotFound || noSessionPattern.Match(body)
		} else if status != http.StatusBadRequest {
			hint = " (check that its url is the streamable HTTP endpoint, which often ends in /mcp)"
		}
	}
	seen.failure = fmt.Errorf("it %s%s", r.secrets.Refusal(res, body), hint)
	return seen
}

func (r *remote) gone() bool { return r.life.Err() != nil }

func (r *remote) silent(waited time.Duration) error {
	return fmt.Errorf("it did not finish the MCP handshake within %.0f seconds", waited.Seconds())
}

func (r *remote) cut() { r.end() }

type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}
