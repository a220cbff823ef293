// Package slacktest is a Slack on loopback, with one workspace and one app. It serves the methods that
// Rouse calls, and delivers events over Socket Mode or the Events API.
package slacktest

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The app's credentials, and the workspace's people and channels.
const (
	BotToken      = "xoxb-the-bot-token-of-tests"
	AppToken      = "xapp-the-app-token-of-tests"
	SigningSecret = "the-signing-secret-of-tests"
	BotUser       = "U0BOT"
	Person        = "U0ADA"
	// Ops is #ops, and Random is #random.
	Ops    = "C0OPS"
	Random = "C0RANDOM"
)

// patience only ends a test that would otherwise hang.
const patience = 60 * time.Second

type object = map[string]any

// Post is a message that the bot has posted.
type Post struct{ Channel, Thread, Text string }

// Fault is a scripted answer to one call. The zero Fault lets the call through.
type Fault struct {
	// Error is sent with "ok": false.
	Error string
	// Status is an HTTP status to fail with, and RetryAfter goes with it.
	Status     int
	RetryAfter int
	// Hold is awaited before the answer. The wait also ends when the client leaves.
	Hold <-chan struct{}
}

// Server is a running Slack. It stops with its test.
type Server struct {
	// APIURL is a connector's api_url.
	APIURL string

	t      testing.TB
	server *httptest.Server

	mu sync.Mutex
	// changed is closed and replaced whenever something below changes.
	changed chan struct{}
	scopes  string
	revoked bool
	faults  map[string][]Fault
	calls   map[string]int
	posts   []Post
	history []Message
	files   map[string][]byte
	serial  int
	sockets []*socket
	acked   map[string]bool
}

// New starts a Slack whose bot has every scope that Rouse asks for.
func New(t testing.TB) *Server {
	s := &Server{
		t: t, changed: make(chan struct{}), faults: map[string][]Fault{}, calls: map[string]int{}, files: map[string][]byte{}, acked: map[string]bool{},
		scopes: "app_mentions:read,chat:write,channels:read,groups:read,channels:history,groups:history,files:read",
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveMethod)
	mux.HandleFunc("GET /files/{id}", s.serveFile)
	mux.HandleFunc("GET /socket", s.serveSocket)
	ctx, stop := context.WithCancel(context.Background())
	s.server = httptest.NewUnstartedServer(mux)
	s.server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.server.Start()
	s.APIURL = s.server.URL + "/api/"
	t.Cleanup(func() {
		stop()
		s.server.Close()
	})
	return s
}

// Connector gives the input of create_connector for this Slack.
func (s *Server) Connector(socketMode bool) map[string]any {
	input := object{"name": "Slack", "kind": "SLACK", "bot_token": BotToken, "secret": SigningSecret, "api_url": s.APIURL}
	if socketMode {
		input["app_token"] = AppToken
	}
	return input
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await waits until done, which runs under the lock, is true.
func (s *Server) await(what string, done func() bool) {
	s.t.Helper()
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for {
		s.mu.Lock()
		finished, changed := done(), s.changed
		s.mu.Unlock()
		if finished {
			return
		}
		select {
		case <-changed:
		case <-timeout.C:
			s.t.Fatalf("the fake Slack waited in vain for %s", what)
		}
	}
}

// Script sets the answers to a method's next calls. Downloads go by the method name "files".
func (s *Server) Script(method string, faults ...Fault) {
	s.update(func() { s.faults[method] = append(s.faults[method], faults...) })
}

// Grant replaces the bot token's scopes.
func (s *Server) Grant(scopes ...string) { s.update(func() { s.scopes = strings.Join(scopes, ",") }) }

// Revoke makes the tokens invalid, or valid again.
func (s *Server) Revoke(revoked bool) { s.update(func() { s.revoked = revoked }) }

// Calls counts a method's calls.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// AwaitCalls waits until a method has been called count times.
func (s *Server) AwaitCalls(method string, count int) {
	s.t.Helper()
	s.await("a call of "+method, func() bool { return s.calls[method] >= count })
}

// AwaitPosts waits until the bot has posted count messages, and gives all that it has posted.
func (s *Server) AwaitPosts(count int) (posts []Post) {
	s.t.Helper()
	s.await(strconv.Itoa(count)+" posts", func() bool {
		posts = append(posts[:0], s.posts...)
		return len(posts) >= count
	})
	return posts
}

// admit plays a call's fault, and checks its token. It reports whether the call is still to be answered.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, method, token string) bool {
	var fault Fault
	given := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.FormValue("token"))
	s.update(func() {
		if s.calls[method]++; len(s.faults[method]) > 0 {
			fault, s.faults[method] = s.faults[method][0], s.faults[method][1:]
		}
		if given != token {
			fault.Error = "invalid_auth"
		} else if s.revoked {
			fault.Error = "token_revoked"
		}
	})
	if fault.Hold != nil {
		select {
		case <-fault.Hold:
		case <-r.Context().Done():
			return false
		}
	}
	switch {
	case fault.Status != 0:
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		w.WriteHeader(fault.Status)
	case fault.Error != "":
		answer(w, object{"error": fault.Error})
	default:
		return true
	}
	return false
}

func answer(w http.ResponseWriter, fields object) {
	fields["ok"] = fields["error"] == nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(fields)
}
