// Package tooltest is a real MCP server on loopback HTTP, whose tools a test supplies.
package tooltest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
)

// Server serves tools, each of which takes any object as its arguments.
type Server struct {
	URL string

	http *httptest.Server
	mcp  *mcp.Server
	end  context.CancelFunc

	mu    sync.Mutex
	calls map[string]int
}

// New starts a server. A tool's context ends when its call is cancelled, and on Close.
func New(tools map[string]func(ctx context.Context, arguments json.RawMessage) core.ToolResult) *Server {
	life, end := context.WithCancel(context.Background())
	s := &Server{mcp: mcp.NewServer(&mcp.Implementation{Name: "tooltest", Version: "1"}, nil), end: end, calls: map[string]int{}}
	for name, run := range tools {
		tool := &mcp.Tool{Name: name, Description: "The tool " + name + ".", InputSchema: json.RawMessage(`{"type":"object"}`)}
		s.mcp.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.mu.Lock()
			s.calls[name]++
			s.mu.Unlock()
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(life, cancel)()
			return answer(run(ctx, req.Params.Arguments)), nil
		})
	}
	s.http = httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, nil))
	s.URL = s.http.URL + "/mcp"
	return s
}

func answer(result core.ToolResult) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	for _, image := range result.Images {
		content = append(content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	return &mcp.CallToolResult{Content: content, IsError: result.Failed}
}

// Calls gives how many calls of a tool have begun.
func (s *Server) Calls(tool string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[tool]
}

// Close stops the server as a crash would: calls under way get no answer.
func (s *Server) Close() {
	_ = s.http.Config.Close()
	s.end()
	s.http.Close()
	for session := range s.mcp.Sessions() {
		_ = session.Close()
	}
}
