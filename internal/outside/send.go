package outside

import (
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// Send makes one request on the client's transport, so it follows no redirect, and its errors quote
// no URL. sent is false only if the request surely never left: no connection came about.
func Send(client *http.Client, req *http.Request) (res *http.Response, sent bool, err error) {
	var sought, connected atomic.Bool
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	transport := client.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	res, err = transport.RoundTrip(req)
	return res, err == nil || connected.Load() || !sought.Load(), err
}

// Refusal words a response whose status is not the one hoped for.
func (s Scrubber) Refusal(res *http.Response, body []byte) string {
	text := strings.TrimSpace(fmt.Sprintf("answered %d %s", res.StatusCode, http.StatusText(res.StatusCode)))
	if location, _, _ := strings.Cut(res.Header.Get("Location"), "?"); location != "" && res.StatusCode/100 == 3 {
		return fmt.Sprintf("%s: the redirect to %q is not followed, so give that URL itself", text, s.Quote(location))
	}
	if said := s.Quote(string(body)); said != "" {
		text += ": " + said
	}
	return text
}
