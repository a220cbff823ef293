package tool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
	"rouse/internal/outside"
	"rouse/internal/program"
)

const (
	// answerTime bounds a listing, and the handshake over HTTP.
	answerTime = 30 * time.Second
	pingTime   = 3 * time.Second
	// A server that answers pings may still be stuck, so this many calls given up in a row end it.
	maxAbandoned = 3
)

// link is the way to one server.
type link interface {
	mcp.Transport
	// gone reports that the server is known to have ended.
	gone() bool
	// silent explains a handshake that got no answer.
	silent(waited time.Duration) error
	// cut frees whatever waits for the server.
	cut()
}

// session is one MCP session, from its handshake to its end. It is never opened again.
type session struct {
	server core.ToolServer
	clock  clockwork.Clock
	// Results are scrubbed of credentials, and errors of all that a program was given.
	credentials, secrets outside.Scrubber

	life context.Context
	end  context.CancelFunc

	ready   chan struct{} // Closed once the next three are set.
	link    link
	mcp     *mcp.ClientSession
	openErr error

	requests  sync.RWMutex // Each request holds it for reading until the server knows its fate.
	broken    atomic.Bool
	abandoned atomic.Int32 // Requests given up since the last answer.
	tools     toolList
}

func newSession(ctx context.Context, server *core.ToolServer, clock clockwork.Clock) *session {
	s := &session{server: *server, clock: clock, ready: make(chan struct{}), tools: toolList{turn: make(chan struct{}, 1)}}
	s.life, s.end = context.WithCancel(ctx)
	s.credentials = outside.NewScrubber(bareToken(server))
	s.secrets = s.credentials
	if server.Program != nil {
		s.credentials = outside.NewScrubber(program.Credentials(server.Program)...)
		s.secrets = outside.NewScrubber(program.Secrets(server.Program)...)
	}
	return s
}

// serves reports whether the session can take a request for a server with these settings.
func (s *session) serves(server *core.ToolServer) bool {
	select {
	case <-s.ready:
		if s.broken.Load() || s.link.gone() {
			return false
		}
	default:
	}
	was := &s.server
	return was.URL == server.URL && was.Header == server.Header && was.Token == server.Token && reflect.DeepEqual(was.Program, server.Program)
}

// run opens the session, and returns when nothing is left of it.
func (s *session) run(client *http.Client) {
	defer s.end()
	s.openErr = s.connect(client)
	s.broken.Store(s.openErr != nil)
	close(s.ready)
	if s.link != nil {
		defer s.link.cut()
	}
	if s.openErr != nil {
		return
	}
	stop := context.AfterFunc(s.life, func() {
		defer time.AfterFunc(program.Grace, s.link.cut).Stop()
		s.requests.Lock()
		defer s.requests.Unlock()
		_ = s.mcp.Close() // A server that misses the goodbye drops the session in its own time.
	})
	_ = s.mcp.Wait() // The requests under way report the cause.
	s.broken.Store(true)
	if stop() {
		_ = s.mcp.Close()
	}
	<-s.life.Done() // Requests that still wait for their status must learn whether they ran.
}

func (s *session) connect(client *http.Client) (err error) {
	limit := answerTime
	if s.server.Program != nil {
		limit = program.StartTimeout
		s.link, err = startLocal(s.server.Program)
	} else {
		s.link, err = newRemote(client, &s.server, s.secrets)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(s.life)
	defer cancel(nil)
	defer s.clock.AfterFunc(limit, func() { cancel(s.link.silent(limit)) }).Stop()
	// Parts of the SDK's handshake heed no context.
	defer context.AfterFunc(ctx, s.link.cut)()

	sent := &attempt{handshake: true}
	s.mcp, err = mcp.NewClient(&mcp.Implementation{Name: "rouse", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true}, // It would repeat calls.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.tools.changes.Add(1) },
	}).Connect(sent.in(ctx), s.link, nil)
	switch {
	case err == nil:
		return nil
	case s.life.Err() != nil:
		return errClosed
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case sent.outcome().failure != nil:
		return sent.outcome().failure
	}
	return fmt.Errorf("the MCP handshake failed: %s", s.wording(err))
}

// await waits until the session is open. If a request was given up, it must answer a ping too.
func (s *session) await(ctx context.Context) error {
	select {
	case <-s.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.openErr != nil || s.abandoned.Load() == 0 {
		return s.openErr
	}
	ping, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.clock.AfterFunc(pingTime, cancel).Stop()
	// Even an error is a sign of life: the newest protocol has no ping.
	if _ = s.mcp.Ping(ping, nil); ping.Err() == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	s.broken.Store(true)
	return errStopped
}

// request makes one request through send, and classes its failure.
func (s *session) request(caller context.Context, send func(context.Context) error) error {
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	told, tell := context.WithCancel(context.Background())
	sent := attempt{followedUp: tell}
	s.requests.RLock()
	context.AfterFunc(told, s.requests.RUnlock)
	err := send(sent.in(ctx))
	if err != nil && ctx.Err() != nil {
		// The SDK sends its notice in the background. Closing the session first would leave the tool running.
		time.AfterFunc(program.Grace, tell)
	} else {
		tell()
	}
	switch {
	case err == nil:
	case s.life.Err() != nil:
		return errClosed
	case caller.Err() != nil:
		if s.abandoned.Add(1) >= maxAbandoned {
			s.broken.Store(true)
		}
		return caller.Err()
	default:
		if err = s.class(err, sent.outcome()); !errors.As(err, new(errorAnswer)) {
			return err
		}
	}
	s.abandoned.Store(0)
	return err
}
