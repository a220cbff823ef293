package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
)

const (
	listLife = 30 * time.Second
	maxPages = 200
)

// toolList is a session's last listing.
type toolList struct {
	changes atomic.Int64

	turn    chan struct{} // A lock on the rest that a context can stop waiting for.
	specs   []core.ToolSpec
	change  int64
	expires time.Time
}

func (s *session) list(ctx context.Context) ([]core.ToolSpec, error) {
	cache := &s.tools
	select {
	case cache.turn <- struct{}{}:
		defer func() { <-cache.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if change := cache.changes.Load(); change != cache.change || !s.clock.Now().Before(cache.expires) {
		specs, err := s.fetch(ctx)
		if err != nil {
			return nil, err
		}
		cache.specs, cache.change, cache.expires = specs, change, s.clock.Now().Add(listLife)
	}
	return slices.Clone(cache.specs), nil
}

func (s *session) fetch(caller context.Context) ([]core.ToolSpec, error) {
	// Those who waited for their turn need not each wait out a server that has failed.
	if s.broken.Load() {
		return nil, errStopped
	}
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer s.clock.AfterFunc(answerTime, cancel).Stop()

	var specs []core.ToolSpec
	page := &mcp.ListToolsResult{}
	for range maxPages {
		err := s.request(ctx, func(ctx context.Context) (err error) {
			page, err = s.mcp.ListTools(ctx, &mcp.ListToolsParams{Cursor: page.NextCursor})
			return err
		})
		if err != nil && ctx.Err() != nil && caller.Err() == nil {
			s.broken.Store(true)
			return nil, fmt.Errorf("it did not list its tools within %.0f seconds", answerTime.Seconds())
		}
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			// Providers refuse a request that offers one name twice.
			if !slices.ContainsFunc(specs, func(spec core.ToolSpec) bool { return spec.Name == tool.Name }) {
				specs = append(specs, s.spec(tool))
			}
		}
		if page.NextCursor == "" {
			return specs, nil
		}
	}
	return nil, fmt.Errorf("its list of tools goes on for more than %d pages", maxPages)
}

func (s *session) spec(tool *mcp.Tool) core.ToolSpec {
	schema := json.RawMessage(`{"type":"object"}`)
	if object, ok := tool.InputSchema.(map[string]any); ok && len(object) > 0 {
		schema, _ = json.Marshal(object) // It was decoded from JSON.
	}
	return core.ToolSpec{Name: tool.Name, Description: s.credentials.Scrub(cmp.Or(tool.Description, tool.Title)), Schema: schema}
}
