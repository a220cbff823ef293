package mcp

import (
	"context"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
	"rouse/internal/remote"
)

const connectTimeout = 30 * time.Second

// bridge passes calls on to a running server.
type bridge struct{ endpoint *remote.Endpoint }

// Bridge offers the tools of the server at address on standard input and output, until either or ctx ends.
func Bridge(ctx context.Context, address string, token core.Secret) error {
	endpoint, err := remote.New(address, Path, token)
	if err != nil {
		return err
	}
	b := &bridge{endpoint}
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
	session, err := sdk.NewClient(identity, nil).Connect(ctx,
		&sdk.StreamableClientTransport{Endpoint: b.endpoint.String(), HTTPClient: b.endpoint.Client(), DisableStandaloneSSE: true}, nil)
	if err != nil {
		return nil, b.endpoint.Explain(err)
	}
	return session, nil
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
