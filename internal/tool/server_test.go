package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"rouse/internal/core"
	"rouse/internal/outbound"
)

const token = "s3cret-token"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "-be-server" {
		fmt.Println("A banner that does not belong on standard output")
		_ = newServer(nil).Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	goleak.VerifyTestMain(m)
}

func text(said string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: said}}}
}

func addTool(server *mcp.Server, name string, run mcp.ToolHandler) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, run)
}

var toolNames = []string{"die", "echo", "hang", "refuse", "who"}

func newServer(hanging chan<- struct{}) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2})
	for _, name := range toolNames {
		addTool(server, name, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			switch name {
			case "die":
				fmt.Fprintln(os.Stderr, "lost", os.Getenv("KEY"))
				os.Exit(3)
			case "hang":
				hanging <- struct{}{}
				<-ctx.Done() // A test cannot end unless the cancellation gets here.
			case "refuse":
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "not with " + token}
			case "who":
				return text(strconv.Itoa(os.Getpid()) + req.Session.ID()), nil
			}
			return text(string(req.Params.Arguments)), nil
		})
	}
	return server
}

// site is an MCP server over HTTP, in front of which a test can put a handler of its own.
type site struct {
	*core.ToolServer
	mcp     *mcp.Server
	http    *httptest.Server
	hanging chan struct{}
	front   atomic.Pointer[func(http.ResponseWriter, *http.Request) (handled bool)]
}

func newSite(t *testing.T, options *mcp.StreamableHTTPOptions) *site {
	s := &site{hanging: make(chan struct{}, 10)}
	s.mcp = newServer(s.hanging)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, options)
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if front := s.front.Load(); front == nil || !(*front)(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		s.forget()
		s.http.Close()
	})
	s.ToolServer = &core.ToolServer{Name: "site", URL: s.http.URL, Token: token}
	return s
}

func (s *site) forget() {
	for session := range s.mcp.Sessions() {
		_ = session.Close()
	}
}

// onPost answers each POST in the server's place.
func (s *site) onPost(answer http.HandlerFunc) {
	s.front.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			answer(w, r)
		}
		return r.Method == http.MethodPost
	}))
}

func localServer(t *testing.T) *core.ToolServer {
	self, err := os.Executable()
	require.NoError(t, err)
	return &core.ToolServer{Name: "local", Program: &core.Program{
		Command: self, Args: []string{"-be-server"}, Env: map[string]core.Secret{"KEY": token, "ROOT": "/srv/data"},
	}}
}

func newPool(t *testing.T) (*Pool, *clockwork.FakeClock) {
	pool, clock := New(outbound.NewClient()), clockwork.NewFakeClock()
	pool.clock = clock
	t.Cleanup(func() {
		pool.Close()
		pool.client.CloseIdleConnections()
	})
	return pool, clock
}

// who names the process or the session that answers.
func who(t *testing.T, pool *Pool, server *core.ToolServer) string {
	t.Helper()
	result, err := pool.Call(t.Context(), server, "who", nil)
	require.NoError(t, err)
	require.False(t, result.Failed, result.Text)
	return result.Text
}

func goCall(ctx context.Context, pool *Pool, server *core.ToolServer, tool string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := pool.Call(ctx, server, tool, nil)
		done <- err
	}()
	return done
}
