package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"

	"rouse/internal/core"
)

const (
	// maxSilence is how long a socket may bring nothing, not even one of Slack's pings.
	maxSilence = 30 * time.Second
	// A live socket renews its lease in the store every renewEvery.
	renewEvery  = 15 * time.Second
	socketLease = 3 * renewEvery
	maxBackoff  = 30 * time.Second
	maxFrame    = 4 << 20
	// maxUnacknowledged bounds the events of one socket that are being stored.
	maxUnacknowledged = 64
)

var (
	errSilent  = fmt.Errorf("it was silent for %s", maxSilence)
	errRefresh = errors.New("a new socket was asked for")
)

// keepSocket keeps a socket open until ctx ends. It stands in for socketmode.Client, which does not
// say when or why a socket died, gives up on some errors, and acknowledges no event that it cannot parse.
func (l *link) keepSocket(ctx context.Context) {
	for backoff := time.Duration(0); ctx.Err() == nil; {
		began := l.Clock.Now()
		opened, err := l.serveSocket(ctx)
		if opened && l.Clock.Since(began) >= renewEvery {
			backoff = 0
		}
		next := l.Clock.After(max(backoff, min(retryAfter(err), checkEvery)))
		backoff = min(max(2*backoff, time.Second), maxBackoff)
		switch {
		case errors.Is(err, errRefresh):
		case opened:
			l.note(ctx, l.bot, "the socket was lost: "+l.explain(err), func(h *core.ConnectorHealth, now core.Time) { h.SocketUntil = now })
			l.warn(ctx, "slack socket lost", err)
		default:
			// Another replica's socket may be open, so only a lease that no socket took is ended.
			l.note(ctx, l.bot, "cannot open a socket: "+l.explain(err), func(h *core.ConnectorHealth, now core.Time) {
				if !h.SocketOpened {
					h.SocketUntil = min(h.SocketUntil, now)
				}
			})
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

// socket is one connection to Slack.
type socket struct {
	*link
	conn *websocket.Conn
	// heard puts off the end that silence brings.
	heard func()
	// greeted and replaced get a value at Slack's hello, and when it asks for a new socket.
	greeted, replaced chan struct{}
}

// serveSocket returns when a new socket is needed. One that Slack is about to close goes on in the
// background until it does, so that no event falls between the two.
func (l *link) serveSocket(ctx context.Context) (opened bool, err error) {
	life, end := context.WithCancelCause(ctx)
	silence := l.Clock.AfterFunc(maxSilence, func() { end(errSilent) })
	s := &socket{link: l, heard: func() { silence.Reset(maxSilence) }, greeted: make(chan struct{}, 1), replaced: make(chan struct{}, 1)}
	l.running.Go(func() {
		defer silence.Stop()
		var handlers errgroup.Group
		handlers.SetLimit(maxUnacknowledged)
		end(s.read(ctx, life, &handlers))
		_ = handlers.Wait()
	})
	renew := l.Clock.NewTicker(renewEvery)
	defer renew.Stop()
	for {
		select {
		case <-s.greeted:
			opened = true
		case <-renew.Chan():
		case <-s.replaced:
			return opened, errRefresh
		case <-life.Done():
			if len(s.replaced) > 0 {
				return opened, errRefresh
			}
			return opened, context.Cause(life)
		}
		if opened {
			l.note(life, l.bot, "", func(h *core.ConnectorHealth, now core.Time) {
				h.SocketOpened, h.SocketUntil = true, now.Add(socketLease)
			})
		}
	}
}

// read connects, and takes frames for the socket's life. Events that have arrived are stored even if
// that ends, unless ctx does too.
func (s *socket) read(ctx, life context.Context, handlers *errgroup.Group) error {
	_, address, err := s.api.StartSocketModeContext(life)
	if err != nil {
		return err
	}
	//nolint:bodyclose // The library closes it.
	s.conn, _, err = websocket.Dial(life, address, &websocket.DialOptions{
		HTTPClient: s.Client, OnPingReceived: func(context.Context, []byte) bool { s.heard(); return true },
	})
	if err != nil {
		return err
	}
	defer func() { _ = s.conn.CloseNow() }()
	s.conn.SetReadLimit(maxFrame)
	for {
		_, frame, err := s.conn.Read(life)
		if err != nil {
			return err
		}
		s.heard()
		var request socketmode.Request
		switch err := json.Unmarshal(frame, &request); {
		case request.Type == socketmode.RequestTypeHello:
			signal(s.greeted)
		case request.Type == socketmode.RequestTypeDisconnect && request.Reason == "link_disabled":
			return errors.New("the Slack app has Socket Mode switched off (link_disabled)")
		case request.Type == socketmode.RequestTypeDisconnect:
			signal(s.replaced)
		case request.EnvelopeID == "":
			s.Log.Warn("slack frame ignored", "connector", s.connector, "type", core.Clip(request.Type, 40), "error", err)
		default:
			s.take(ctx, life, &request, handlers)
		}
	}
}

// take stores an envelope's event in the background, and then acknowledges it.
func (s *socket) take(ctx, life context.Context, request *socketmode.Request, handlers *errgroup.Group) {
	a := s.arrive(s.connector, request.Payload)
	if request.Type != socketmode.RequestTypeEventsAPI {
		a.kind = cmp.Or(request.Type, a.kind)
	}
	handlers.Go(func() error {
		_, err := s.admit(ctx, a)
		if err == nil {
			err = wsjson.Write(life, s.conn, socketmode.Response{EnvelopeID: request.EnvelopeID})
		}
		s.warn(ctx, "slack event not acknowledged", err)
		return nil
	})
}

// warn logs an error, unless the link's own end caused it.
func (l *link) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		l.Log.Warn(what, "connector", l.connector, "error", l.explain(err))
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
