package core

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Program is a local program that the server's configuration file lets Rouse start.
type Program struct {
	Command string
	Args    []string
	// Env is all that the program gets beyond a minimal environment.
	Env map[string]Secret
	// Dir is where it starts. Empty leaves that to whoever starts it.
	Dir string
}

// ToolServer is an MCP server: one at a URL, or a program from the configuration file.
type ToolServer struct {
	ID   ID
	Name string
	URL  string
	// Header carries Token as it is. Empty means Authorization, after Bearer.
	Header    string
	Token     Secret `gorm:"serializer:sealed"`
	CreatedAt Time
	Program   *Program `gorm:"-"`
}

// ToolResult is what a tool answered. Failed is the tool's own word that it did not work.
type ToolResult struct {
	Text   string
	Images []Image
	Failed bool
}

// ErrNotSent marks a call that surely never reached its tool.
var ErrNotSent = errors.New("the call was not sent")

// Toolbox reaches tool servers. It is safe for concurrent use, and its errors hold no secret.
type Toolbox interface {
	List(ctx context.Context, server *ToolServer) ([]ToolSpec, error)
	// Call runs a tool at most once. After an error its outcome is unknown, unless that is ErrNotSent.
	Call(ctx context.Context, server *ToolServer, tool string, arguments json.RawMessage) (ToolResult, error)
}

// MemoryServer is the server name of the built-in tools.
const MemoryServer = "memory"

// ToolSet lists tools, each as server/tool, or as server/* for all that a server has.
type ToolSet []string

// Covers reports whether the set holds a tool.
func (set ToolSet) Covers(server, tool string) bool {
	return slices.ContainsFunc(set, func(entry string) bool {
		return entry == server+"/*" || strings.EqualFold(entry, server+"/"+tool)
	})
}

// Servers gives the names of the servers in the set, sorted.
func (set ToolSet) Servers() []string {
	names := make([]string, len(set))
	for i, entry := range set {
		names[i], _, _ = strings.Cut(entry, "/")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasToken reports whether a token is stored.
func (s *ToolServer) HasToken() bool { return s.Token != "" }

// IsLocal reports whether the server is a program from the configuration file.
func (s *ToolServer) IsLocal() bool { return s.Program != nil }
