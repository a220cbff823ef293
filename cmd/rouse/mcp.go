package main

import (
	"context"

	"rouse/internal/mcp"
)

type mcpBridge struct{ Remote }

func (c *mcpBridge) Run(ctx context.Context) error { return mcp.Bridge(ctx, c.URL, token()) }
