// Package slack turns mentions of a Slack bot into events, and posts messages as that bot.
// Socket Mode and the Events API differ only in how an event arrives and is acknowledged.
package slack

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/semaphore"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/store"
)

// Options are what the source works with.
type Options struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Client     *http.Client
	Clock      clockwork.Clock
	Log        *slog.Logger
}

// Source serves every SLACK connector.
type Source struct {
	Options
	doors     *store.Cache[core.ID, door]
	names     channelNames
	turns     turns
	downloads *semaphore.Weighted

	mu sync.Mutex
	// links are as of the configuration's version.
	links   map[core.ID]*link
	version int64
	stopped bool
	running sync.WaitGroup
}

// link is this process's tie to one app: the checks of its token and, in Socket Mode, its socket.
type link struct {
	*Source
	bot
	stop context.CancelFunc
}

// New makes a source. It opens no socket before Follow.
func New(opts Options) *Source {
	return &Source{Options: opts, doors: store.NewCache(loadDoor), downloads: semaphore.NewWeighted(maxDownloads)}
}

// Follow starts and stops links until they match the stored connectors. It makes no query unless the
// configuration has changed.
func (s *Source) Follow(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.Store.Read(ctx)
	if s.stopped || s.version == r.Version() {
		return nil
	}
	connectors, err := r.SlackConnectors()
	if err != nil {
		return err
	}
	links := map[core.ID]*link{}
	for _, c := range connectors {
		if l := s.links[c.ID]; l != nil && l.SlackApp == c.Slack {
			links[c.ID] = l
			delete(s.links, c.ID)
		} else {
			links[c.ID] = s.startLink(c)
		}
	}
	for _, l := range s.links {
		l.stop()
	}
	s.links, s.version = links, r.Version()
	return nil
}

func (s *Source) startLink(c *core.Connector) *link {
	ctx, stop := context.WithCancel(context.Background())
	l := &link{s, s.botOf(c.ID, c.Slack), stop}
	s.running.Go(func() { l.watchToken(ctx) })
	if l.SocketMode() {
		s.running.Go(func() { l.keepSocket(ctx) })
	}
	return l
}

// Stop closes the sockets. An event that is not stored by then is not acknowledged either.
func (s *Source) Stop() {
	s.mu.Lock()
	s.stopped = true
	for _, l := range s.links {
		l.stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}
