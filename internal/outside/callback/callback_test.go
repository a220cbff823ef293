package callback

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/outbound"
)

const (
	secret   = "whsec_example"
	stream   = "text/event-stream; charset=utf-8"
	jsonType = "application/json"
	hello    = `data: {"type":"text","content":"Hello "}` + "\n\n"
	world    = `data: {"type":"text","content":"world"}` + "\n\n"
	done     = "data: [DONE]\n\n"
)

type host struct {
	core.OutsideHost
	progress func(string)
}

func (h host) Progress(text string) { h.progress(text) }

type rig struct {
	server *httptest.Server
	clock  *clockwork.FakeClock
	task   core.OutsideTask
	heard  func(string)
}

func newRig(t *testing.T, handler http.HandlerFunc) *rig {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &rig{server, clockwork.NewFakeClockAt(time.UnixMilli(1700000000000)), core.OutsideTask{
		AgentID: 1, SessionID: 2, RunID: 3, Source: core.SourceChat, System: "Be brief.",
		Turns:       []core.Turn{{Text: "earlier"}, {Text: "a < b"}},
		CallbackURL: server.URL + "/hook?key=private", SigningSecret: secret,
	}, func(string) {}}
}

func (r *rig) answer(ctx context.Context) (core.ModelReply, error) {
	return New(outbound.NewClient(), r.clock).Answer(ctx, &r.task, host{progress: r.heard})
}

func respond(status int, mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Location", "/moved")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func requireFailure(t *testing.T, err error, want string, passing bool) {
	t.Helper()
	var failure *core.ModelError
	require.ErrorAs(t, err, &failure, want)
	assert.Contains(t, failure.Message, want)
	assert.NotContains(t, failure.Message, secret)
	assert.NotContains(t, failure.Message, "private")
	assert.Equal(t, passing, failure.Passing, want)
}

func TestTheSignature(t *testing.T) {
	assert.Equal(t, "sha256=412f4602583407aa9017f274d51291379f724a75ff2bc44caf5b7350899b0425", sign(secret, "1700000000000", []byte(`{"a":1}`)))
}

func TestTheRequest(t *testing.T) {
	for source, want := range map[core.RunSource]string{core.SourceChat: "chat", "MENTION": "mention", core.SourceSchedule: "unknown"} {
		r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
			body, _ := io.ReadAll(req.Body)
			assert.Equal(t, fmt.Sprintf(`{"event":"agent_triggered","triggerType":%q,"payload":{"text":"a < b","conversationId":"2",`+
				`"runId":"3","source":%q,"instructions":"Be brief."},"timestamp":"2023-11-14T22:13:20.000Z","stream":true}`, want, source), string(body))
			assert.Equal(t, "1", req.Header.Get("x-monday-agent-id"))
			assert.Equal(t, "1700000000000", req.Header.Get("x-monday-timestamp"))
			assert.Equal(t, sign(secret, "1700000000000", body), req.Header.Get("x-monday-signature"))
			respond(200, stream, done)(w, req)
		})
		r.task.Source = source
		_, err := r.answer(t.Context())
		require.NoError(t, err)
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct{ mediaType, body, want string }{
		{jsonType, `{"success":true,"message":"Hello"}`, "Hello"},
		{"text/plain", bom + `{"success":true,"message":"Hello"}`, "Hello"},
		{jsonType, `{"success":true}`, ""},
		{stream, done, ""},
		{stream, hello + world + done + world, "Hello world"},
		{stream, bom + strings.ReplaceAll(hello+": ping\n\nevent: message\n"+world+done, "\n", "\r\n"), "Hello world"},
		{stream, hello + `data: {"type":"status","content":{}}` + "\n\ndata:[DONE]", "Hello "},
		{stream, "data: {\"type\":\"text\",\ndata: \"content\":\"two lines\"}\n" + done, "two lines"},
	} {
		r := newRig(t, respond(200, c.mediaType, c.body))
		heard := ""
		r.heard = func(text string) { heard += text }
		reply, err := r.answer(t.Context())
		require.NoError(t, err, c.body)
		assert.Equal(t, core.ModelReply{Text: c.want, Stop: core.StopDone}, reply)
		assert.Equal(t, c.want, heard)
	}
}

func TestFailures(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"reported a failure: bad [redacted]": respond(200, jsonType, `{"success":false,"message":"bad `+secret+`"}`),
		"but sent nothing":                   respond(200, jsonType, ""),
		`but sent {"text":"hi"}`:             respond(200, jsonType, `{"text":"hi"}`),
		"answered 202 Accepted":              respond(202, jsonType, `{"success":true}`),
		"503 Service Unavailable: later":     respond(503, "text/plain", "later"),
		`"/moved" is not followed`:           respond(307, "", ""),
		"without its end marker":             respond(200, stream, hello),
		"but the agent sent plain":           respond(200, stream, "data: plain\n\n"+done),
		"no credit":                          respond(200, stream, hello+`data: {"type":"error","content":"no credit"}`+"\n\n"+done),
		"is larger than 1 MiB":               respond(200, stream, strings.Repeat(hello, 30_000)+done),
		"larger than 1 MiB":                  respond(200, jsonType, `{"success":true,"message":"`+strings.Repeat("x", maxBodyBytes)+`"}`),
		"may have got the task":              func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := newRig(t, handler).answer(t.Context())
		requireFailure(t, err, want, false)
	}
}

func TestOnlyATaskThatNeverArrivedMayBeSentAgain(t *testing.T) {
	r := newRig(t, http.NotFound)
	plain := r.task.CallbackURL
	r.task.CallbackURL = strings.Replace(plain, "http:", "https:", 1)
	_, err := r.answer(t.Context())
	requireFailure(t, err, "cannot reach", false)

	r.server.Close()
	r.task.CallbackURL = plain
	_, err = r.answer(t.Context())
	requireFailure(t, err, "connection refused", true)
}

func TestTheDeadline(t *testing.T) {
	var r *rig
	r = newRig(t, func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		r.clock.Advance(deadline)
		<-req.Context().Done()
	})
	_, err := r.answer(t.Context())
	requireFailure(t, err, "within 30 seconds", false)
}

func TestAStreamMayGoOnUntilItIsCancelled(t *testing.T) {
	waited := make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
		respond(200, stream, hello)(w, req)
		w.(http.Flusher).Flush()
		<-waited
		_, _ = io.WriteString(w, world)
		w.(http.Flusher).Flush()
		<-req.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.heard = func(text string) {
		switch text {
		case "Hello ":
			r.clock.Advance(time.Hour)
			close(waited)
		case "world":
			cancel()
		}
	}
	_, err := r.answer(ctx)
	assert.Equal(t, context.Canceled, err)
}
