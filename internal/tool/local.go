package tool

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
	"rouse/internal/program"
)

// local is the link to a program, and the connection over its pipes.
type local struct {
	mcp.Connection
	process *program.Process
}

// localFailure says what became of a program.
type localFailure struct{ error }

func startLocal(p *core.Program) (link, error) {
	process, err := program.Start(p, "")
	if err != nil {
		return nil, err
	}
	return &local{process: process}, nil
}

func (l *local) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	messages := &program.Messages{Next: func() ([]byte, error) {
		message, err := l.process.Next()
		if err != nil {
			return nil, localFailure{err}
		}
		// Left to the SDK, this error would look like the server's answer.
		if _, err := jsonrpc.DecodeMessage(message); err != nil {
			return nil, localFailure{l.process.Explain("sent a message that is not valid JSON-RPC")}
		}
		return message, nil
	}}
	l.Connection, err = (&mcp.IOTransport{Reader: io.NopCloser(messages), Writer: l.process}).Connect(ctx)
	return l, err
}

// Write ends with its context even if the program has stopped reading.
func (l *local) Write(ctx context.Context, message jsonrpc.Message) error {
	written := make(chan error, 1)
	go func() { written <- l.Connection.Write(ctx, message) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-written:
		if err != nil && ctx.Err() == nil {
			err = localFailure{l.process.Gone()}
		}
		report(ctx, outcome{expired: err != nil, failure: err})
		return err
	}
}

func (l *local) gone() bool { return l.process.Exited() }

func (l *local) silent(waited time.Duration) error {
	return l.process.Explain(fmt.Sprintf("did not answer the MCP handshake on its standard output within %.0f seconds", waited.Seconds()))
}

func (l *local) cut() { _ = l.process.Close() }
