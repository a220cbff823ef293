package main

import (
	"context"
	"io"
	"os"
	"strings"

	"rouse/internal/cli"
	"rouse/internal/core"
)

// clientCommands go through a running server's API. Only --url is also a variable: a stray ROUSE_PRUNE must delete nothing.
type clientCommands struct {
	Agents   agents   `cmd:"" help:"List the agents."`
	Triggers triggers `cmd:"" help:"List the triggers."`
	Runs     runs     `cmd:"" help:"List the newest runs."`
	RunAgent runAgent `cmd:"" name:"run" help:"Wake an agent, and print its answer as it is written."`
	Events   events   `cmd:"" help:"Show the newest events, with what became of each."`
	Export   export   `cmd:"" help:"Print the configuration as YAML, with references in place of secrets."`
	Apply    apply    `cmd:"" help:"Make the configuration what a YAML file says: all of it, or nothing."`
}

// Remote is the flag that says where the server is.
type Remote struct {
	URL string `default:"http://127.0.0.1:8080" help:"The address of the running server."`
}

// Help implements kong.HelpProvider.
func (Remote) Help() string {
	return "ROUSE_TOKEN supplies the token, whose role says what may be done."
}

func token() core.Secret { return core.Secret(os.Getenv("ROUSE_TOKEN")) }

func (r Remote) call(ctx context.Context, command func(*cli.Client) error) error {
	client, err := cli.New(r.URL, token(), os.Stdout, os.Stderr)
	if err == nil {
		err = command(client)
	}
	return cli.Finish(ctx, err)
}

// Printer is the flags of a command that has two forms of output.
type Printer struct {
	Remote
	JSON bool `env:"-" help:"Print JSON."`
}

func (p Printer) call(ctx context.Context, command func(*cli.Client) error) error {
	return p.Remote.call(ctx, func(client *cli.Client) error {
		client.JSON = p.JSON
		return command(client)
	})
}

type agents struct{ Printer }

func (c *agents) Run(ctx context.Context) error {
	return c.call(ctx, func(client *cli.Client) error { return client.Agents(ctx) })
}

type triggers struct {
	Agent string `env:"-" help:"Only this agent's: a name or an id."`
	Printer
}

func (c *triggers) Run(ctx context.Context) error {
	return c.call(ctx, func(client *cli.Client) error { return client.Triggers(ctx, c.Agent) })
}

type runs struct {
	Agent  string   `env:"-" help:"Only this agent's: a name or an id."`
	Status []string `env:"-" help:"Only runs with one of these statuses, such as failed,held."`
	Limit  int      `env:"-" short:"n" default:"20" help:"How many to show."`
	Printer
}

func (c *runs) Run(ctx context.Context) error {
	return c.call(ctx, func(client *cli.Client) error { return client.Runs(ctx, c.Agent, c.Status, c.Limit) })
}

type runAgent struct {
	Agent  string   `arg:"" help:"The agent's name or id."`
	Prompt []string `arg:"" optional:"" help:"The task, or - to read it from standard input. Default: to carry out its plan."`
	Detach bool     `env:"-" short:"d" help:"Print the run's id, and do not wait."`
	Printer
}

func (c *runAgent) Run(ctx context.Context) error {
	var prompt *string
	if text := strings.Join(c.Prompt, " "); text == "-" {
		data, err := io.ReadAll(os.Stdin)
		if prompt = new(string(data)); err != nil {
			return err
		}
	} else if c.Prompt != nil {
		prompt = &text
	}
	return c.call(ctx, func(client *cli.Client) error { return client.Run(ctx, c.Agent, prompt, c.Detach) })
}

type events struct {
	cli.EventQuery
	Printer
}

func (c *events) Run(ctx context.Context) error {
	return c.call(ctx, func(client *cli.Client) error { return client.Events(ctx, c.EventQuery) })
}

type export struct{ Remote }

func (c *export) Run(ctx context.Context) error {
	return c.call(ctx, func(client *cli.Client) error { return client.Export(ctx) })
}

type apply struct {
	File   *os.File `env:"-" short:"f" required:"" placeholder:"FILE" help:"The file, or - for standard input."`
	DryRun bool     `env:"-" help:"Only show what would change."`
	Prune  bool     `env:"-" help:"Also delete what the file lacks."`
	Printer
}

func (c *apply) Run(ctx context.Context) error {
	return c.call(ctx, func(client *cli.Client) error {
		return client.Apply(ctx, cli.Application{Name: c.File.Name(), File: c.File, DryRun: c.DryRun, Prune: c.Prune, Getenv: os.Getenv})
	})
}
