// Package tool reaches MCP servers, over streamable HTTP or as local programs.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
)

const idleTime = 10 * time.Minute

var errClosed = errors.New("the connection was closed, as Rouse is shutting down")

// Pool is a core.Toolbox that keeps one session for each server, shared by all runs.
type Pool struct {
	client *http.Client
	clock  clockwork.Clock
	life   context.Context
	end    context.CancelFunc
	open   sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*lease
}

// lease is a session and who uses it. Once out of the pool, it ends with its last user.
type lease struct {
	*session
	users int
	idle  clockwork.Timer
}

// New makes a pool that reaches HTTP servers through the client's transport.
func New(client *http.Client) *Pool {
	life, end := context.WithCancel(context.Background())
	return &Pool{client: client, clock: clockwork.NewRealClock(), life: life, end: end, sessions: map[string]*lease{}}
}

// Close ends all calls, sessions and programs, and waits for them.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.open.Wait()
}

// List implements core.Toolbox.
func (p *Pool) List(ctx context.Context, server *core.ToolServer) (specs []core.ToolSpec, err error) {
	err = p.use(ctx, server, func(s *session) (err error) {
		specs, err = s.list(ctx)
		return err
	})
	return specs, err
}

// Call implements core.Toolbox. Arguments that are not a JSON object give a Failed result.
func (p *Pool) Call(ctx context.Context, server *core.ToolServer, tool string, arguments json.RawMessage) (core.ToolResult, error) {
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	if arguments[0] != '{' || core.TooDeep(string(arguments)) || !json.Valid(arguments) {
		return core.ToolResult{Failed: true, Text: `The tool was not called: its arguments must be one JSON object, such as {"name": "value"}.`}, nil
	}
	var result core.ToolResult
	err := p.use(ctx, server, func(s *session) error {
		err := s.request(ctx, func(ctx context.Context) error {
			answer, err := s.mcp.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
			if err == nil {
				result = convert(answer, s.credentials)
			}
			return err
		})
		if answer, ok := errors.AsType[errorAnswer](err); ok {
			result, err = core.ToolResult{Text: string(answer), Failed: true}, nil
		}
		return err
	})
	return result, err
}

// use runs work on the server's session, and once more on a new one if the first proves stale.
func (p *Pool) use(ctx context.Context, server *core.ToolServer, work func(*session) error) error {
	err := p.try(ctx, server, work)
	if errors.As(err, new(stale)) {
		err = p.try(ctx, server, work)
	}
	if err != nil {
		return fmt.Errorf("tool server %s: %w", server.Name, err)
	}
	return nil
}

func (p *Pool) try(ctx context.Context, server *core.ToolServer, work func(*session) error) error {
	l, err := p.acquire(ctx, server)
	if err != nil {
		return unsent{err}
	}
	defer p.release(l)
	if err := l.await(ctx); err != nil {
		return unsent{err}
	}
	return work(l.session)
}

func (p *Pool) acquire(ctx context.Context, server *core.ToolServer) (*lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, errClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l := p.sessions[server.Name]
	if l != nil && !l.serves(server) {
		p.retire(l)
		l = nil
	}
	if l == nil {
		l = &lease{session: newSession(p.life, server, p.clock)}
		p.sessions[server.Name] = l
		p.open.Go(func() { l.run(p.client) })
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	l.users++
	return l, nil
}

func (p *Pool) release(l *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users--
	if p.sessions[l.server.Name] != l || l.broken.Load() {
		p.retire(l)
	} else if l.users == 0 {
		l.idle = p.clock.AfterFunc(idleTime, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.retire(l)
		})
	}
}

// retire gives a session no more calls, and lets those under way finish. The caller holds p.mu.
func (p *Pool) retire(l *lease) {
	if p.sessions[l.server.Name] == l {
		delete(p.sessions, l.server.Name)
	}
	if l.users == 0 {
		l.end()
	}
}
