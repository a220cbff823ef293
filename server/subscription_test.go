package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/provider/modeltest"
)

// subscriber reads only when it is asked to.
type subscriber struct {
	t *testing.T
	// next gives the next result, {"complete": true}, or {"closed": why}.
	next func() gjson.Result
}

type transport = func(h *harness, token, operation string) subscriber

var completed = gjson.Parse(`{"complete": true}`)

func closed(why any) gjson.Result { return gjson.Parse(fmt.Sprintf(`{"closed": %q}`, fmt.Sprint(why))) }

func overSSE(h *harness, token, operation string) subscriber {
	req, err := http.NewRequestWithContext(h.t.Context(), http.MethodGet, h.URL+"/graphql?query="+url.QueryEscape(operation), nil)
	require.NoError(h.t, err)
	req.Header = http.Header{"Authorization": {token}, "Accept": {"text/event-stream"}}
	res, err := http.DefaultClient.Do(req)
	require.NoError(h.t, err)
	h.t.Cleanup(func() { _ = res.Body.Close() })
	lines := bufio.NewReader(res.Body)
	return subscriber{h.t, func() gjson.Result {
		for {
			line, err := lines.ReadString('\n')
			if data, ok := strings.CutPrefix(line, "data: "); ok {
				return gjson.Parse(data)
			} else if line == "event: complete\n" {
				return completed
			} else if err != nil {
				return closed(res.StatusCode)
			}
		}
	}}
}

func overWebSocket(h *harness, token, operation string) subscriber {
	ctx := h.t.Context()
	conn, _, err := websocket.Dial(ctx, h.URL+"/graphql", &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}}) //nolint:bodyclose // The library does.
	require.NoError(h.t, err)
	h.t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	require.NoError(h.t, wsjson.Write(ctx, conn, vars{"type": "connection_init", "payload": vars{"Authorization": token}}))
	require.NoError(h.t, wsjson.Write(ctx, conn, vars{"type": "subscribe", "id": "1", "payload": vars{"query": operation}}))
	return subscriber{h.t, func() gjson.Result {
		for {
			var message json.RawMessage
			if err := wsjson.Read(ctx, conn, &message); err != nil {
				return closed(int(websocket.CloseStatus(err)))
			}
			switch gjson.GetBytes(message, "type").String() {
			case "next", "error":
				return gjson.GetBytes(message, "payload")
			case "complete":
				return completed
			}
		}
	}}
}

func onBothTransports(t *testing.T, test func(*testing.T, *harness, transport)) {
	for name, subscribe := range map[string]transport{"SSE": overSSE, "WebSocket": overWebSocket} {
		t.Run(name, func(t *testing.T) { test(t, start(t), subscribe) })
	}
}

func updatesOf(session, after string) string {
	return fmt.Sprintf(`subscription { session_updates(session_id: %s, after: %s) { cursor text restart step { event_type } } }`, session, after)
}

// item gives the next result, which must be data.
func (s subscriber) item() gjson.Result {
	result := s.next()
	require.True(s.t, result.Get("data.*").IsObject() && !result.Get("errors").Exists(), result.Raw)
	return result.Get("data.*")
}

// readRun reads a session's updates to the end of a run, and puts its last answer together as a client does.
func (s subscriber) readRun() (text string) {
	for {
		update := s.item()
		if update.Get("restart").Bool() {
			text = ""
		}
		if text += update.Get("text").String(); update.Get("step.event_type").String() == "RUN_COMPLETED" {
			return text
		}
	}
}

func TestEarlyLateAndReconnectingClientsSeeTheWholeAnswer(t *testing.T) {
	onBothTransports(t, func(t *testing.T, h *harness, subscribe transport) {
		hold := make(chan struct{})
		h.model(modeltest.Sequence(modeltest.Answer{Text: "One two six.", Hold: hold}, modeltest.Answer{Text: "Ten."}))
		h.wake(h.Agent("Scout", nil), "Count")
		early := subscribe(h, h.Token, updatesOf("1", "null"))
		assert.Equal(t, "RUN_STARTED", early.item().Get("step.event_type").String())
		const firstPiece = `{"cursor": "1", "text": "One ", "restart": true, "step": null}`
		assert.JSONEq(t, firstPiece, early.item().Raw)
		back := subscribe(h, h.Token, updatesOf("1", "1"))
		assert.JSONEq(t, firstPiece, back.item().Raw)

		close(hold)
		assert.Equal(t, "two six.", early.readRun())
		assert.Equal(t, "two six.", back.readRun())
		assert.Equal(t, "One two six.", subscribe(h, h.Token, updatesOf("1", "null")).readRun())

		h.do(`mutation { send_message(session_id: 1, text: "Go on") { run_id } }`)
		assert.Equal(t, "Ten.", early.readRun())
		assert.Equal(t, "Ten.", subscribe(h, h.Token, updatesOf("1", "3")).readRun())
	})
}

func TestTextOfABrokenStreamIsTakenBack(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	hold := make(chan struct{})
	h.model(modeltest.Sequence(modeltest.Answer{Text: "A false start", Hold: hold, Cut: true}, modeltest.Answer{Text: "Yes."}))
	h.wake(h.Agent("Scout", nil), "Go")
	client := overSSE(h, h.Token, updatesOf("1", "1"))
	assert.Equal(t, "A fal", client.item().Get("text").String())
	close(hold)
	clock.Advance(<-clock.pauses)
	assert.Equal(t, "Yes.", client.readRun())
}

func TestNewRunsAndEventsAreAnnounced(t *testing.T) {
	onBothTransports(t, func(t *testing.T, h *harness, subscribe transport) {
		mine, other := h.dryAgent(), h.dryAgent()
		h.wake(mine, "Seen")
		h.wake(mine, "Missed")
		runs := subscribe(h, h.Token, `subscription { run_added(agent_id: 1, after: 1) { title } }`)
		events := subscribe(h, h.Token, `subscription { event_added(agent_id: 1, after: 1) { decisions { run_id } } }`)
		assert.Equal(t, "Missed", runs.item().Get("title").String())
		assert.Equal(t, "2", events.item().Get("decisions.0.run_id").String())
		h.wake(other, "Not mine")
		h.wake(mine, "New")
		assert.Equal(t, "New", runs.item().Get("title").String())
		assert.Equal(t, "4", events.item().Get("decisions.0.run_id").String())
	})
}

func TestWithNoCursorOnlyNewRunsAreAnnounced(t *testing.T) {
	h := start(t)
	h.wake(h.dryAgent(), "Old")
	runs := overSSE(h, h.Token, `subscription { run_added { title } }`)
	h.wake("1", "New")
	assert.Equal(t, "New", runs.item().Get("title").String())
}

func TestASlowClientHoldsNobodyUpAndMissesNothing(t *testing.T) {
	onBothTransports(t, func(t *testing.T, h *harness, subscribe transport) {
		// Far more than the sockets' buffers take.
		const runs = 12
		text := strings.Repeat("x", 200<<10)
		h.ended(h.wake(h.dryAgent(), "First"))
		slow := subscribe(h, h.Token, `subscription { session_updates(session_id: 1) { text restart step { event_type } a: text b: text c: text d: text } }`)
		quick := subscribe(h, h.Token, updatesOf("1", "3"))
		require.Equal(t, "First", slow.readRun())
		for i := range runs {
			h.Do(`mutation($text: String!) { send_message(session_id: 1, text: $text) { run_id } }`, vars{"text": fmt.Sprint(i, text)})
			require.Equal(t, fmt.Sprint(i), strings.TrimSuffix(quick.readRun(), text))
		}
		for i := range runs {
			require.Equal(t, fmt.Sprint(i), strings.TrimSuffix(slow.readRun(), text))
		}
	})
}

func TestHowASubscriptionEnds(t *testing.T) {
	onBothTransports(t, func(t *testing.T, h *harness, subscribe transport) {
		const code = "errors.0.extensions.code"
		h.ended(h.wake(h.dryAgent(), "First"))
		for _, token := range []string{"", "wrong"} {
			assert.Regexp(t, `^4?401$`, subscribe(h, token, updatesOf("1", "0")).next().Get("closed").String())
		}
		assert.Equal(t, notFound, subscribe(h, h.Token, updatesOf("9", "0")).next().Get(code).String())
		assert.Equal(t, invalid, subscribe(h, h.Token, updatesOf("1", `"last"`)).next().Get(code).String())

		token := h.do(`mutation { create_token(name: "Wall", role: READER) { id token } }`)
		revoked := subscribe(h, token.Get("token").String(), updatesOf("1", "0"))
		revoked.readRun()
		h.do(`mutation { delete_token(id: %s) { success } send_message(session_id: 1, text: "Private") { run_id } }`, token.Get("id"))
		assert.Equal(t, forbidden, revoked.next().Get(code).String())
		assert.Equal(t, completed, revoked.next())

		open := subscribe(h, h.Token, updatesOf("1", "3"))
		open.readRun()
		h.stop()
		assert.True(t, open.next().Get("closed").Exists(), "a client connects again only if its stream is not complete")
	})
}

func TestEachUpdateHasASizeLimit(t *testing.T) {
	h := start(t)
	h.ended(h.wake(h.dryAgent(), strings.Repeat("x", 250<<10)))
	var aliases string
	for i := range 600 {
		aliases += fmt.Sprintf(" a%d: summary", i)
	}
	runs := overWebSocket(h, h.Token, `subscription { run_added(after: 0) { title `+aliases+` } }`)
	result := runs.next()
	require.Equal(t, "ComplexityException", result.Get("errors.0.extensions.code").String())
	assert.False(t, result.Get("data.*").Exists())
	h.wake("1", "Short")
	assert.Equal(t, "Short", runs.item().Get("title").String())
}
