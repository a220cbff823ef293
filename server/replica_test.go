package server_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/server"
)

// startReplicas starts three servers at the same moment, on an empty database and one data folder.
// They write to one log.
func startReplicas(t *testing.T, options ...option) []*harness {
	config, log := newConfig(t, options...), &apitest.Log{}
	if config.DatabaseURL == "" {
		t.Skip("only PostgreSQL carries replicas")
	}
	t.Parallel()
	replicas := make([]*harness, 3)
	var starts sync.WaitGroup
	for i := range replicas {
		h := &harness{t: t, config: config, log: log}
		replicas[i] = h
		t.Cleanup(h.stop)
		starts.Go(func() {
			var err error
			if h.server, err = server.Start(t.Context(), config, slog.New(slog.NewTextHandler(log, nil)), log); assert.NoError(t, err) {
				h.Client = apitest.Client{T: t, URL: h.server.URL, Token: adminToken}
			}
		})
	}
	starts.Wait()
	require.False(t, t.Failed())
	return replicas
}

// onEach makes thirty requests at once, ten to each replica, and counts their results.
func onEach(replicas []*harness, request func(h *harness, n int) string) map[string]int {
	results := make(chan string, 30)
	var requests sync.WaitGroup
	for n := range cap(results) {
		requests.Go(func() { results <- request(replicas[n%len(replicas)], n) })
	}
	requests.Wait()
	close(results)
	counts := map[string]int{}
	for result := range results {
		counts[result]++
	}
	return counts
}

func TestReplicasThatStartTogetherAgreeOnOneKeyAndOneToken(t *testing.T) {
	replicas := startReplicas(t, func(c *server.Config) { c.AdminToken = "" })
	h := replicas[0]
	h.config.AdminToken = adminToken
	h.restart()
	assert.Len(t, h.do(`{ tokens { id } }`).Array(), 1)
}

func TestReplicasOpenOneSessionAndShareLimits(t *testing.T) {
	for name, c := range map[string]struct {
		settings, fields vars
		oneID            bool
		want             map[string]int
	}{
		"one delivery":   {oneID: true, want: map[string]int{"STARTED": 1, "DUPLICATE": 29}},
		"runs an hour":   {settings: vars{"runs_per_hour": 7}, want: map[string]int{"STARTED": 7, "HELD": 23}},
		"trigger's rate": {fields: vars{"rate_limit": "5/1h"}, want: map[string]int{"STARTED": 5, "RATE_LIMITED": 25}},
	} {
		t.Run(name, func(t *testing.T) {
			replicas := startReplicas(t)
			h := replicas[0]
			h.model(modeltest.Sequence(modeltest.Answer{Text: "Done"}))
			door := h.Connector("TOKEN")
			node := h.route(door, h.Agent("Echo", c.settings), vars{})
			if c.fields != nil {
				h.Do(`mutation($id: ID!, $fields: JSON!) { update_trigger(node_id: $id, field_values: $fields) { node_id } }`, vars{"id": node, "fields": c.fields})
			}
			assert.Equal(t, c.want, onEach(replicas, func(h *harness, n int) string {
				if c.oneID {
					n = 0
				}
				return outcomes(h.event(h.post(door, "", `{}`, "Idempotency-Key", fmt.Sprint(n))))[0]
			}))
			assert.Equal(t, c.want["STARTED"]+c.want["HELD"], h.sessionCount())
		})
	}
}

func TestReplicasShareSlots(t *testing.T) {
	replicas := startReplicas(t)
	h := replicas[0]
	calls := h.heldModel()
	agent := h.Agent("Busy", vars{"max_concurrent_runs": 2})
	onEach(replicas, func(h *harness, _ int) string { return h.wake(agent, "Go") })
	held := <-calls
	for range 29 {
		next := <-calls
		require.Len(t, h.do(`{ agent_runs(agent_id: 1, status: [RUNNING]) { run_id } }`).Array(), 2)
		held.say <- "Done"
		held = next
	}
}

func TestReplicasShareABudget(t *testing.T) {
	replicas := startReplicas(t)
	h := replicas[0]
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: "Done", Usage: core.Usage{Input: 1, Output: 9_999}}))
	agent := h.Agent("Costly", vars{"max_concurrent_runs": 30, "max_output_tokens": 10_000})
	h.do(`mutation { set_agent_budget(agent_id: 1, input: {tokens_per_day: 35000}) { __typename } }`)
	onEach(replicas, func(h *harness, _ int) string { return h.wake(agent, "Go") })
	h.eventually(func() bool {
		return len(h.do(`{ agent_runs(agent_id: 1, status: [QUEUED, RUNNING]) { run_id } }`).Array()) == 0
	})
	assert.Len(t, model.Calls(), 3)
	assert.Len(t, h.do(`{ agent_runs(agent_id: 1, status: [HELD]) { run_id } }`).Array(), 27)
}

// eventually waits for a state that no log line reports.
func (h *harness) eventually(holds func() bool) {
	limit := time.After(time.Minute)
	for look := time.Tick(10 * time.Millisecond); !holds(); {
		select {
		case <-look:
		case <-limit:
			require.FailNow(h.t, "the state never came", h.log.String())
		}
	}
}

func TestASessionIsWrittenToAndFollowedOnAnyReplica(t *testing.T) {
	replicas := startReplicas(t)
	calls := replicas[0].heldModel()
	replicas[0].do(`mutation { create_blank_agent { id } start_session(agent_id: 1, text: "Q0") { id } }`)
	var followers []subscriber
	for i, h := range replicas {
		h.do(`mutation { send_message(session_id: 1, text: "Q%d") { run_id } }`, i+1)
		followers = append(followers, []transport{overSSE, overWebSocket}[i%2](h, h.Token, updatesOf("1", "0")))
	}
	events := overSSE(replicas[2], adminToken, `subscription { run_added(after: 4) { title } }`)
	for turn := range 4 {
		call := <-calls
		require.Equal(t, fmt.Sprint("Q", turn), call.Last().Text)
		require.Len(t, call.Turns, 2*turn+1)
		call.say <- fmt.Sprint("Answer ", turn)
		for _, follower := range followers {
			assert.Equal(t, fmt.Sprint("Answer ", turn), follower.readRun())
		}
	}
	replicas[1].do(`mutation { start_session(agent_id: 1, text: "Elsewhere") { id } }`)
	assert.Equal(t, "Elsewhere", events.item().Get("title").String())
}

func TestAnyReplicaStopsARun(t *testing.T) {
	replicas := startReplicas(t)
	calls := replicas[0].heldModel()
	run := replicas[0].wake(replicas[0].Agent("Slow", nil), "Go")
	call := <-calls
	replicas[1].do(`mutation { stop_run(run_id: %s) { success } }`, run)
	<-call.Context.Done()
	assert.Equal(t, "STOPPED", replicas[2].run(run).Get("status").String())
}

func TestAnyReplicaApproves(t *testing.T) {
	replicas := startReplicas(t)
	tools := replicas[0].gatedAgent()
	run := replicas[0].wake("1", "kit__deploy {}")
	approval := replicas[1].approval(1)
	assert.Equal(t, map[string]int{"": 1, invalid: 29}, onEach(replicas, func(h *harness, _ int) string {
		return h.Try(fmt.Sprintf(decide, approval.Get("id"), true), nil).Get("errors.0.extensions.code").String()
	}))
	assert.Equal(t, "Got: deployed", replicas[2].ended(run).Get("summary").String())
	assert.Equal(t, 1, tools.Calls("deploy"))
}

// The clock stands still, so no timer tells the other replica of a change.
func TestAChangeBindsTheNextEventOnEveryReplica(t *testing.T) {
	replicas := startReplicas(t, newClock().use)
	h, other := replicas[0], replicas[1]
	door := h.Connector("TOKEN")
	h.route(door, h.dryAgent(), vars{"prompt": "Old"})
	assert.Equal(t, "Old", other.prompt(other.event(other.post(door, "", `{}`))))
	h.do(`mutation { update_route(node_id: 1, input: {prompt: "New"}) { node_id } }`)
	assert.Equal(t, "New", other.prompt(other.event(other.post(door, "", `{}`))))

	const rotate = `mutation { rotate_connector_secret(id: 1, overlap_seconds: 0) { secret } }`
	door.Secret = h.do(rotate).Get("secret").String()
	assert.Equal(t, http.StatusOK, other.post(door, "", `{}`).Status)
	h.do(rotate)
	assert.Equal(t, http.StatusUnauthorized, other.post(door, "", `{}`).Status)
}

func TestARevokedTokenFailsOnEveryReplicaWithinASecond(t *testing.T) {
	clock := newClock()
	replicas := startReplicas(t, clock.use)
	token := replicas[0].do(`mutation { create_token(name: "Wall", role: READER) { id token } }`)
	status := func(h *harness) int { return h.as(token.Get("token").String()).Try(`{ me { name } }`, nil).Status }
	for _, h := range replicas {
		require.Equal(t, http.StatusOK, status(h))
	}
	replicas[0].do(`mutation { delete_token(id: %s) { success } }`, token.Get("id"))
	clock.Advance(999 * time.Millisecond)
	for _, h := range replicas {
		h.eventually(func() bool { return status(h) == http.StatusUnauthorized })
	}
}
