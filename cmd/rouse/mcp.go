package main

import (
	"context"
	"os"

	"rouse/internal/core"
	"rouse/internal/mcp"
)

type mcpBridge struct {
	URL string `default:"http://127.0.0.1:8080" help:"The address of the running server."`
}

func (*mcpBridge) Help() string {
	return "ROUSE_TOKEN supplies the token, whose role says what the tools may do."
}

func (c *mcpBridge) Run(ctx context.Context) error {
	return mcp.Bridge(ctx, c.URL, core.Secret(os.Getenv("ROUSE_TOKEN")))
}
