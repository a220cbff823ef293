// Package server wires Rouse together, and starts and stops it.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-co-op/gocron/v2"

	"rouse/graph"
	"rouse/internal/core"
	"rouse/internal/deliver"
	"rouse/internal/dispatch"
	"rouse/internal/manage"
	"rouse/internal/outbound"
	"rouse/internal/outside/acp"
	"rouse/internal/outside/callback"
	"rouse/internal/program"
	"rouse/internal/provider/anthropic"
	"rouse/internal/provider/openai"
	"rouse/internal/run"
	"rouse/internal/source/slack"
	"rouse/internal/store"
	"rouse/internal/tool"
)

// lastWords is how long requests in flight get to finish, at the least.
const lastWords = 2 * time.Second

// Server is a running Rouse.
type Server struct {
	// URL is where this machine reaches the server.
	URL string

	config     Config
	log        *slog.Logger
	store      *store.Store
	jobs       *store.Jobs
	dispatcher *dispatch.Dispatcher
	runner     *run.Runner
	service    *manage.Service
	client     *http.Client
	toolbox    *tool.Pool
	deliverer  *deliver.Deliverer
	slack      *slack.Source
	api        *graph.Handler
	timers     gocron.Scheduler
	http       *http.Server
	stopping   atomic.Bool
	failed     chan error
}

// asOperator lets the process itself do what an admin may.
func asOperator(ctx context.Context) context.Context {
	return manage.As(ctx, &core.Token{Name: "rouse", Role: core.Admin})
}

// Start opens the database, takes up unfinished work and serves. It tells people what they need on out.
func Start(ctx context.Context, config Config, log *slog.Logger, out io.Writer) (_ *Server, err error) {
	if err := config.clean(); err != nil {
		return nil, err
	}
	programs, err := program.Load(config.ProgramFile)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, log: log, client: outbound.NewClient(), failed: make(chan error, 1)}
	if s.store, err = store.Open(ctx, config.options(config.Clock)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", config.Addr)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; choose another address with --addr", err), s.store.Close())
	}
	s.URL = localURL(listener)
	if err := s.wire(ctx, programs); err != nil {
		return nil, errors.Join(err, listener.Close(), s.store.Close())
	}
	greeting, err := s.greeting(asOperator(ctx))
	if err == nil {
		// A new token exists from here on, so it is shown whatever follows.
		defer func() { fmt.Fprint(out, greeting) }()
		var link string
		link, err = s.invitation(asOperator(ctx))
		greeting += link
	}
	if err == nil {
		err = s.runner.Resume(ctx)
	}
	if err == nil {
		err = errors.Join(s.jobs.Start(), s.slack.Follow(ctx), s.startTimers())
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close(), s.Stop())
	}
	go func() { s.failed <- s.http.Serve(listener) }()
	return s, nil
}

func (s *Server) wire(ctx context.Context, programs program.Catalog) error {
	workDir, err := filepath.Abs(filepath.Join(s.config.Data, "agents"))
	if err != nil {
		return err
	}
	s.dispatcher = dispatch.New(s.store, s.log)
	s.slack = slack.New(slack.Options{Store: s.store, Dispatcher: s.dispatcher, Client: s.client, Clock: s.config.Clock, Log: s.log})
	if s.jobs, err = s.store.NewJobs(ctx, s.log); err != nil {
		return err
	}
	s.deliverer = deliver.New(deliver.Options{Store: s.store, Jobs: s.jobs, Client: s.client, Chat: s.slack, Clock: s.config.Clock, Log: s.log})
	s.toolbox = tool.New(s.client)
	s.runner = run.New(run.Options{
		Store: s.store, Jobs: s.jobs, Clock: s.config.Clock, Log: s.log, Silence: s.config.ModelTimeout,
		Models:  map[core.ProviderKind]core.Model{core.ProviderOpenAI: openai.New(s.client), core.ProviderAnthropic: anthropic.New(s.client)},
		Toolbox: s.toolbox, Programs: programs, Callbacks: callback.New(s.client, s.config.Clock), Local: acp.New(), WorkDir: workDir,
		Ended: []func(*store.Tx, *core.Run) error{s.deliverer.RunEnded, s.dispatcher.RunEnded},
	})
	s.service = manage.New(manage.Options{
		Store: s.store, Dispatcher: s.dispatcher, Runner: s.runner, Deliverer: s.deliverer, Slack: s.slack, Clock: s.config.Clock,
		BaseURL: cmp.Or(s.config.PublicURL, s.URL), AdminToken: s.config.AdminToken,
	})
	s.http = &http.Server{
		Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	return nil
}

// Wait stops the server once ctx ends or its listener fails.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		s.withdraw()
		return s.Stop()
	case err := <-s.failed:
		return errors.Join(err, s.Stop())
	}
}

// Stop takes no more work and ends within the shutdown timeout. Runs that are still at work
// then go back to the queue.
func (s *Server) Stop() error {
	var parts sync.WaitGroup
	parts.Go(s.slack.Stop)
	parts.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), max(s.config.ShutdownTimeout, lastWords))
		defer cancel()
		if s.http.Shutdown(ctx) != nil {
			_ = s.http.Close()
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), s.config.ShutdownTimeout)
	defer cancel()
	s.runner.Drain(ctx)
	s.api.EndStreams()
	parts.Go(s.toolbox.Close)
	// These outlast the runs, to keep their leases alive and to send their replies.
	err := s.jobs.Stop(ctx)
	if s.timers != nil {
		err = errors.Join(err, s.timers.Shutdown())
	}
	parts.Wait()
	s.client.CloseIdleConnections()
	return errors.Join(err, s.store.Close())
}

// ResetAdminToken replaces the admin token that Rouse made. The server may be running.
func ResetAdminToken(ctx context.Context, database Database) (text string, err error) {
	options := database.Options()
	options.Guest = true
	s, err := store.Open(ctx, options)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	token, err := manage.New(manage.Options{Store: s}).ResetAdminToken(asOperator(ctx))
	if err != nil {
		return "", err
	}
	return token.Token, nil
}
