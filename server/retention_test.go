package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/internal/source/slack/slacktest"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

const day = 24 * time.Hour

// forget applies retention to a stopped server's database, as it would be after a time.
func (h *harness) forget(after time.Duration, keep store.Retention) (removed [2]int) {
	h.stop()
	clock, place := newClock(), h.place()
	clock.Advance(time.Since(clock.Now()) + after)
	place.Clock = clock
	s := storetest.OpenAt(h.t, place)
	var err error
	removed[0], removed[1], err = s.Forget(h.t.Context(), keep)
	require.NoError(h.t, err)
	require.NoError(h.t, s.Close())
	h.restart()
	return removed
}

func (h *harness) number(query string) (n int) {
	require.NoError(h.t, storetest.Connect(h.t, h.place()).QueryRow(query).Scan(&n))
	return n
}

func TestRetentionKeepsKeysLongerThanEventsAndCountsBodies(t *testing.T) {
	h := start(t)
	door, other := h.Connector("TOKEN"), h.Connector("TOKEN")
	h.route(door, h.dryAgent(), vars{})
	deliver := func() []string { return outcomes(h.event(h.post(door, "", `{"a":1}`, "Idempotency-Key", "once"))) }
	deliver()
	h.ended("1")
	// More than one batch.
	for n := range 300 {
		require.Equal(t, http.StatusOK, h.post(other, "", fmt.Sprint(n)).Status)
	}
	month := store.Retention{Events: 30 * day}
	assert.Equal(t, [2]int{0, 0}, h.forget(29*day, month))
	assert.Equal(t, [2]int{0, 0}, h.forget(900*day, store.Retention{}))
	assert.Equal(t, [2]int{301, 0}, h.forget(59*day, month))
	assert.Equal(t, "COMPLETED", h.do(`{ session(id: 1) { event_id runs { status } } }`).Get("runs.0.status").String())

	assert.Equal(t, []string{"DUPLICATE"}, deliver())
	assert.Equal(t, len(`{"a":1}`), h.number("SELECT sum(abs(stored_bytes)) FROM connectors"))
	assert.Equal(t, 1, h.number("SELECT count(*) FROM bodies"))
	assert.Equal(t, [2]int{1, 1}, h.forget(61*day, store.Retention{Events: 30 * day, Sessions: 60 * day}))
	assert.Zero(t, h.number("SELECT count(*) FROM steps"))
	assert.Equal(t, []string{"STARTED"}, deliver())
	assert.Equal(t, "2", h.do(`{ sessions { items { id } } }`).Get("items.0.id").String(), "ids are not used again")
}

// unfinishedWork leaves one finished run, and one of each kind of work that is not.
func (h *harness) unfinishedWork() kit {
	tools := h.gatedAgent()
	hook := h.Connector("TOKEN")
	h.ended(h.wake("1", "kit__shoot {}"))
	h.wake("1", "kit__deploy {}")
	h.approval(1)
	h.do(`mutation { send_message(session_id: 2, text: "Queued behind it") { run_id } }`)

	echo := h.dryAgent()
	receiver, _ := h.listen(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	h.route(hook, echo, vars{"path": "reply"})
	h.do(setReply, receiver, "")
	h.do(`mutation { configure_agent(id: %s, input: {runs_per_hour: 1}) { id } }`, echo)
	h.event(h.post(hook, "/reply", "caf\xe9 \x00", "Content-Type", "text/plain", "Idempotency-Key", "first"))
	h.log.Await(h.t, 1, "reply delayed")
	require.Equal(h.t, []string{"HELD"}, outcomes(h.event(h.post(hook, "/reply", `{}`))))
	h.Trigger(echo, "webhook-ref", vars{"connector_id": hook.ID, "path": "group", "group_quiet": "1h", "group_max_wait": "1h"})
	require.Equal(h.t, []string{"GROUPED"}, outcomes(h.event(h.post(hook, "/group", `{}`))))
	return tools
}

func TestRetentionSparesUnfinishedWork(t *testing.T) {
	h := start(t)
	h.unfinishedWork()
	assert.Equal(t, [2]int{1, 1}, h.forget(900*day, store.Retention{Events: day, Sessions: day}))
	assert.Equal(t, []string{"4", "3", "2"}, texts(h.do(`{ sessions { items { id } } }`), "items.#.id"))
	assert.Zero(t, h.number("SELECT count(*) FROM attachments"))
	assert.Equal(t, 3, h.number("SELECT count(*) FROM bodies"))
	assert.Equal(t, 1, h.number("SELECT count(*) FROM replies WHERE state = 'PENDING'"))
}

func TestAServerAppliesRetentionByItself(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	h.ended(h.wake(h.dryAgent(), "Go"))
	h.stop()
	clock.Advance(3 * day)
	require.NoError(t, h.config.KeepEvents.UnmarshalText([]byte("2d")))
	h.config.KeepSessions = h.config.KeepEvents
	h.restart()
	h.log.Await(t, 1, "old records removed", "events=1", "sessions=1")
}

func TestASlackReplyWhoseEventIsGoneSaysSo(t *testing.T) {
	w := startSlack(t, false)
	w.answering(modeltest.Answer{Status: http.StatusBadRequest}, modeltest.Answer{Text: "Done."})
	w.mention(slacktest.Message{Text: "go"})
	w.log.Await(t, 1, "reply sent")
	require.Equal(t, [2]int{1, 0}, w.forget(31*day, store.Retention{Events: 30 * day}))

	w.do(resend)
	w.log.Await(t, 1, "reply failed", "--keep-events")
	w.do(`mutation { retry_run(run_id: 1) { run_id } }`)
	w.log.Await(t, 2, "reply failed", "--keep-events")
	assert.Len(t, w.slack.AwaitPosts(1), 1)
}
