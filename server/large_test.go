package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

// longQueue is more than two transactions may change.
const longQueue = 2*store.PageRows + 100

// withLongQueue gives agent 1 a run whose model call waits, and a long queue from trigger 1 behind it.
func withLongQueue(t *testing.T) (h *harness, calls <-chan heldCall, first heldCall) {
	h = start(t)
	calls = h.heldModel()
	door := h.Connector("TOKEN")
	h.route(door, h.Agent("Swamped", vars{"max_concurrent_runs": 1, "runs_per_hour": 0}), vars{})
	h.post(door, "", `{}`)
	first = <-calls
	var senders sync.WaitGroup
	for range 50 {
		senders.Go(func() {
			for range longQueue / 50 {
				assert.Equal(t, http.StatusOK, h.post(door, "", `{}`).Status)
			}
		})
	}
	senders.Wait()
	return h, calls, first
}

func (h *harness) openRuns() string {
	return h.do(`{ queues { runs { status count } } }`).Get("0.runs").Raw
}

func openRuns(counts ...any) string {
	var list []string
	for i := 0; i < len(counts); i += 2 {
		list = append(list, fmt.Sprintf(`{"status":%q,"count":%d}`, counts[i], counts[i+1]))
	}
	return "[" + strings.Join(list, ",") + "]"
}

func TestALongQueueIsHeldWholeBeforeTheAnswer(t *testing.T) {
	for _, stop := range []string{`deactivate_agent(id: 1) { success }`, `pause_server { success }`} {
		h, _, _ := withLongQueue(t)
		h.do(`mutation { %s }`, stop)
		assert.JSONEq(t, openRuns("HELD", longQueue, "RUNNING", 1), h.openRuns(), stop)
	}
}

func TestDeletingAnAgentEndsALongQueue(t *testing.T) {
	h, _, first := withLongQueue(t)
	h.do(`mutation { delete_agent(id: 1) { id } }`)
	assert.Empty(t, h.openRuns())
	<-first.Context.Done()
	assert.Equal(t, "the agent was deleted", h.run(fmt.Sprint(longQueue)).Get("outcome_reason").String())
}

func TestWhatACrashLeftOfALongQueueIsClearedAfterIt(t *testing.T) {
	for crashed, want := range map[string]string{
		`UPDATE agents SET state = 'INACTIVE'`:                                 openRuns("HELD", longQueue+1),
		`UPDATE agents SET state = 'DELETED'; UPDATE runs SET status = 'HELD'`: "",
	} {
		h, calls, _ := withLongQueue(t)
		h.stop()
		_, err := storetest.Connect(t, h.place()).Exec(crashed)
		require.NoError(t, err)
		h.restart()
		h.eventually(func() bool { return h.openRuns() == want })
		assert.Empty(t, calls, crashed)
	}
}

func TestABreakerHoldsALongQueue(t *testing.T) {
	h, _, first := withLongQueue(t)
	h.model(modeltest.Sequence(modeltest.Answer{Status: http.StatusNotFound}))
	first.say <- "Done"
	h.eventually(func() bool {
		return !strings.Contains(h.openRuns(), "QUEUED") && !strings.Contains(h.openRuns(), "RUNNING")
	})
	assert.Equal(t, openRuns("HELD", longQueue-3), h.openRuns())
}

func TestDeletingAConnectorRemovesAllOfManyBodies(t *testing.T) {
	h, _, _ := withLongQueue(t)
	bodies := func() (count int) {
		require.NoError(t, storetest.Connect(t, h.place()).QueryRow("SELECT count(*) FROM bodies").Scan(&count))
		return count
	}
	require.Greater(t, bodies(), longQueue)
	h.do(`mutation { delete_route(node_id: 1) { success } delete_connector(id: 1) { success } }`)
	assert.Zero(t, bodies())
}

func TestASessionsBacklogKeepsItsOrderWhateverEndsInIt(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	h.do(`mutation { create_blank_agent { id } start_session(agent_id: 1, text: "1") { id } }`)
	for turn := 2; turn <= 6; turn++ {
		h.do(`mutation { send_message(session_id: 1, text: "%d") { run_id } }`, turn)
	}
	looked := func() (count int) {
		require.NoError(t, storetest.Connect(t, h.place()).QueryRow("SELECT count(*) FROM runs WHERE status = 'QUEUED' AND NOT behind").Scan(&count))
		return count
	}
	assert.Zero(t, looked(), "a free slot has no need to look at the backlog")
	h.do(`mutation { a: stop_run(run_id: 2) { success } b: stop_run(run_id: 4) { success } c: stop_run(run_id: 6) { success } retry_run(run_id: 6) { run_id } }`)
	for _, turn := range []string{"1", "3", "5", "6"} {
		call := <-calls
		assert.True(t, strings.HasSuffix(call.Last().Text, turn), call.Last().Text)
		assert.Len(t, h.do(`{ agent_runs(agent_id: 1, status: [RUNNING]) { run_id } }`).Array(), 1)
		call.say <- "Done"
	}
	assert.Equal(t, "COMPLETED", h.do(`{ run(run_id: 5) { status } }`).Get("status").String())
}

func TestSubscribersOfOtherAgentsCostIntakeNoQueries(t *testing.T) {
	h := start(t, newClock().use)
	door, busy, idle := h.Connector("TOKEN"), h.Agent("Busy", nil), h.dryAgent()
	h.route(door, busy, vars{"filter": "never exists"})
	h.route(door, idle, vars{"path": "/idle"})
	var subscribers []subscriber
	for range 10 {
		subscribers = append(subscribers, overSSE(h, adminToken, fmt.Sprintf(`subscription { event_added(agent_id: %s, after: "0") { id } }`, idle)))
	}
	expect := func(event string) {
		require.Equal(t, event, h.post(door, "/idle", `{}`).Get("event_id").String())
		for _, s := range subscribers {
			assert.Equal(t, event, s.item().Get("id").String())
		}
	}
	expect("1")
	before := h.server.Reads()
	for range 100 {
		h.post(door, "", `{}`)
	}
	assert.Less(t, h.server.Reads()-before, int64(100))
	expect("102")
}
