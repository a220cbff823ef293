// Package remote is how a client subcommand reaches a running server.
package remote

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"rouse/internal/core"
)

// apiPath matches the paths that get pasted with a server's address.
var apiPath = regexp.MustCompile(`/*(/(mcp|graphql|v2|playground))?/*$`)

// ErrToken is the failure of a request whose token the server refuses.
var ErrToken = errors.New("the server does not accept ROUSE_TOKEN; set it to a valid token, which create_token makes")

// Endpoint is one path of a server, with the token for it.
type Endpoint struct {
	*url.URL
	token core.Secret
}

// New checks an address and a token as a person gave them.
func New(address, path string, token core.Secret) (*Endpoint, error) {
	endpoint, err := url.Parse(strings.TrimSpace(address))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("--url must be the server's address with http:// or https://, such as http://127.0.0.1:8080")
	}
	endpoint.Path = endpoint.Path[:apiPath.FindStringIndex(endpoint.Path)[0]] + path
	text := strings.TrimSpace(string(token))
	if text == "" || !httpguts.ValidHeaderFieldValue(text) {
		return nil, errors.New("set ROUSE_TOKEN to a token of the server's API, on one line; create_token makes one")
	}
	return &Endpoint{endpoint, core.Secret(text)}, nil
}

// Client adds the token to each request. It follows no redirect, which would take the token elsewhere.
func (e *Endpoint) Client() *http.Client {
	return &http.Client{Transport: e, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// RoundTrip implements http.RoundTripper.
func (e *Endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", string(e.token))
	res, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && res.StatusCode == http.StatusUnauthorized {
		_ = res.Body.Close()
		return nil, ErrToken
	}
	return res, err
}

// Explain says why a connection failed.
func (e *Endpoint) Explain(err error) error {
	if errors.Is(err, ErrToken) {
		return ErrToken
	}
	return fmt.Errorf("cannot reach Rouse at %s; check --url, and that `rouse serve` is running: %w", e.Redacted(), err)
}
