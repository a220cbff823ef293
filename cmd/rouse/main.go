// Command rouse wakes AI agents.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	completion "github.com/jotaen/kong-completion"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/version"
	"rouse/server"
)

type serve struct{ server.Config }

func (*serve) Help() string {
	return "ROUSE_ADMIN_TOKEN (16 characters or more) supplies an admin token. ROUSE_SECRET_KEY (32 or more) stands in for the key file."
}

func (c *serve) Run(ctx context.Context) error {
	paceCollector(pace{})
	c.AdminToken, c.SecretKey = core.Secret(os.Getenv("ROUSE_ADMIN_TOKEN")), secretKey()
	s, err := server.Start(ctx, c.Config, c.NewLog(os.Stderr), os.Stdout)
	if err != nil {
		return err
	}
	return s.Wait(ctx)
}

type resetAdminToken struct{ server.Database }

func (c *resetAdminToken) Run(ctx context.Context) error {
	c.SecretKey = secretKey()
	token, err := server.ResetAdminToken(ctx, c.Database)
	if token != "" {
		fmt.Println(token)
	}
	return err
}

type showVersion struct{}

func (*showVersion) Run() error {
	line := version.Line()
	if store.ErrNoSQLite != nil {
		line += "\nNote: " + store.ErrNoSQLite.Error()
	}
	_, err := fmt.Println(line)
	return err
}

func secretKey() core.Secret { return core.Secret(os.Getenv("ROUSE_SECRET_KEY")) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	var cli struct {
		Serve           serve                 `cmd:"" help:"Run the server."`
		ClientCommands  clientCommands        `embed:""`
		MCP             mcpBridge             `cmd:"" name:"mcp" help:"Offer a running server's MCP tools on standard input and output."`
		ResetAdminToken resetAdminToken       `cmd:"" help:"Revoke the admin token that Rouse made, and print a new one."`
		DataCommands    dataCommands          `embed:""`
		Completion      completion.Completion `cmd:"" help:"Show how to switch on tab completion in bash, zsh or fish."`
		VersionFlag     kong.VersionFlag      `name:"version" env:"-" help:"Print the version."`
		Version         showVersion           `cmd:"" help:"Print the version."`
	}
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	parser := kong.Must(&cli, kong.Name("rouse"), kong.Description("Rouse wakes AI agents."),
		kong.Vars{"version": version.Line()}, kong.DefaultEnvars("ROUSE"), kong.BindTo(ctx, (*context.Context)(nil)))
	completion.Register(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}
