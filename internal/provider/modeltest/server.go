package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"rouse/internal/core"
)

// Server is a running model server.
type Server struct {
	// URL is the root, and Anthropic's base URL. OpenAI's is URL + "/v1".
	URL string

	script func(Call) Answer
	server *httptest.Server
	stop   context.CancelFunc
	ids    atomic.Int64

	mu    sync.Mutex
	calls []Call
}

// protocol is one call in one vendor's wire format.
type protocol interface {
	read(header http.Header, body []byte) (Call, error)
	errorBody(status int, message string) any

	begin(out stream, a Answer)
	text(out stream, piece string)
	// rest sends all that follows the text, except the closing event.
	rest(out stream, a Answer)
	fail(out stream, message string)
	end(out stream)
}

// New starts a server that asks script how to answer. Calls run it concurrently.
func New(script func(Call) Answer) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{script: script, stop: stop}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, &chat{}) })
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, &messages{}) })
	s.server = httptest.NewUnstartedServer(mux)
	s.server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.server.Start()
	s.URL = s.server.URL
	return s
}

// Close ends held calls and stops the server.
func (s *Server) Close() {
	s.stop()
	s.server.CloseClientConnections()
	s.server.Close()
}

// Calls gives the calls so far in order of arrival, refused ones included.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, p protocol) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	call, err := p.read(r.Header, body)
	call.Context = r.Context()
	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.mu.Unlock()

	if err := cmp.Or(err, check(call)); err != nil {
		refuse(w, p, Answer{Status: http.StatusBadRequest, Error: err.Error()})
		return
	}
	a := s.script(call)
	if a.Status == 0 || a.Status == http.StatusOK {
		play(call.Context, stream{w}, p, s.withDefaults(a, len(body)))
		return
	}
	await(call.Context, a.Hold)
	refuse(w, p, a)
}

func (s *Server) withDefaults(a Answer, requestBytes int) Answer {
	answerBytes := len(a.Text)
	a.Calls = slices.Clone(a.Calls)
	for i := range a.Calls {
		call := &a.Calls[i]
		if call.ID == "" {
			call.ID = fmt.Sprint("call_auto", s.ids.Add(1))
		}
		answerBytes += len(call.Name) + len(call.Arguments)
		a.Stop = cmp.Or(a.Stop, core.StopTools)
	}
	a.Stop = cmp.Or(a.Stop, core.StopDone)
	a.Usage = cmp.Or(a.Usage, core.Usage{Input: requestBytes/4 + 1, Output: answerBytes/4 + 1})
	return a
}

func refuse(w http.ResponseWriter, p protocol, a Answer) {
	if a.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(a.RetryAfter.Seconds()))))
		w.Header().Set("Retry-After-Ms", strconv.FormatInt(a.RetryAfter.Milliseconds(), 10))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.Status)
	_ = json.NewEncoder(w).Encode(p.errorBody(a.Status, cmp.Or(a.Error, "scripted failure")))
}
