package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"

	"rouse/internal/core"
)

const connectTimeout = 30 * time.Second

// apiPath matches the paths that get pasted with a server's address.
var apiPath = regexp.MustCompile(`/*(/(mcp|graphql|v2|playground))?/*$`)

// bridge passes calls on to a running server.
type bridge struct {
	endpoint *url.URL
	token    core.Secret
}

// Bridge offers the tools of the server at address on standard input and output, until either or ctx ends.
func Bridge(ctx context.Context, address string, token core.Secret) error {
	endpoint, err := url.Parse(strings.TrimSpace(address))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return errors.New("--url must be the server's address with http:// or https://, such as http://127.0.0.1:8080")
	}
	endpoint.Path = endpoint.Path[:apiPath.FindStringIndex(endpoint.Path)[0]] + Path
	text := strings.TrimSpace(string(token))
	if text == "" || !httpguts.ValidHeaderFieldValue(text) {
		return errors.New("set ROUSE_TOKEN to a token of the server's API, on one line; create_token makes one")
	}
	b := &bridge{endpoint, core.Secret(text)}
	server, err := b.mirror(ctx)
	if err != nil {
		return err
	}
	if err := server.Run(ctx, &sdk.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

// mirror takes the tools from the server, so that the two binaries need not be of one version.
func (b *bridge) mirror(ctx context.Context) (*sdk.Server, error) {
	session, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	server := newServer(session.InitializeResult().Instructions)
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("list the tools of %s: %w", b.endpoint.Redacted(), err)
		}
		server.AddTool(tool, b.forward)
	}
	return server, nil
}

func (b *bridge) connect(ctx context.Context) (*sdk.ClientSession, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	// A redirect would take the token elsewhere.
	client := &http.Client{Transport: b, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	session, err := sdk.NewClient(identity, nil).Connect(ctx,
		&sdk.StreamableClientTransport{Endpoint: b.endpoint.String(), HTTPClient: client, DisableStandaloneSSE: true}, nil)
	if errors.Is(err, errToken) {
		return nil, errToken
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach Rouse at %s; check --url, and that `rouse serve` is running: %w", b.endpoint.Redacted(), err)
	}
	return session, nil
}

var errToken = errors.New("the server does not accept ROUSE_TOKEN; set it to a valid token, which create_token makes")

// RoundTrip adds the token.
func (b *bridge) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", string(b.token))
	res, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && res.StatusCode == http.StatusUnauthorized {
		_ = res.Body.Close()
		return nil, errToken
	}
	return res, err
}

// forward connects for each call, so the bridge outlives a restart of the server. It never sends a call twice.
func (b *bridge) forward(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	session, err := b.connect(ctx)
	if err != nil {
		return failure(&core.Error{Code: core.CodeUpstream, Message: err.Error()})
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: req.Params.Name, Arguments: req.Params.Arguments})
	if err != nil {
		return failure(&core.Error{Code: core.CodeUpstream, Message: fmt.Sprintf("the call got no result, and may have acted; check before sending it again: %v", err)})
	}
	return &sdk.CallToolResult{Content: result.Content, StructuredContent: result.StructuredContent, IsError: result.IsError}, nil
}
