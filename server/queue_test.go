package server_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/server"
)

// heldCall is a call to a model that sends nothing until it is told what to say.
type heldCall struct {
	modeltest.Call
	say chan string
}

// heldModel starts a default provider whose calls the test answers.
func (h *harness) heldModel() <-chan heldCall {
	calls := make(chan heldCall, 100)
	h.model(func(call modeltest.Call) (answer modeltest.Answer) {
		held := heldCall{call, make(chan string, 1)}
		calls <- held
		select {
		case answer.Text = <-held.say:
		case <-call.Context.Done():
		}
		return answer
	})
	return calls
}

func TestSlots(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	agent := h.Agent("Busy", vars{"max_concurrent_runs": 1})
	for _, prompt := range []string{"1", "2", "3", "4"} {
		h.wake(agent, prompt)
	}
	first := <-calls
	assert.Equal(t, []string{"RUNNING", "QUEUED", "QUEUED", "QUEUED"}, h.statuses(agent))
	assert.Equal(t, "COMPLETED", h.ended(h.wake(h.dryAgent(), "Not starved")).Get("status").String())

	first.say <- "Done"
	assert.Equal(t, "2", (<-calls).Last().Text)
	h.do(`mutation { configure_agent(id: %s, input: {max_concurrent_runs: 2}) { id } }`, agent)
	assert.Equal(t, "3", (<-calls).Last().Text)
	assert.Equal(t, []string{"COMPLETED", "RUNNING", "RUNNING", "QUEUED"}, h.statuses(agent))
}

func TestRunsOfASessionKeepTheirOrder(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	h.do(`mutation { create_blank_agent { id } start_session(agent_id: 1, text: "Q1") { id }
		a: send_message(session_id: 1, text: "Q2") { run_id } b: send_message(session_id: 1, text: "Q3") { run_id } }`)
	assert.Equal(t, []string{"RUNNING", "QUEUED", "QUEUED"}, h.statuses("1"), "chat works for an inactive agent")
	conversation := []string{"Q1", "A1", "Q2", "A2", "Q3", "A3"}
	for next := 1; next < len(conversation); next += 2 {
		call := <-calls
		var seen []string
		for _, turn := range call.Turns {
			seen = append(seen, turn.Text)
		}
		require.Equal(t, conversation[:next], seen)
		call.say <- conversation[next]
	}
	h.ended("3")
	assert.Equal(t, conversation, texts(h.do(`{ session(id: 1) { messages { text } } }`), "messages.#.text"))
}

func TestHourlyLimit(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	agent := h.dryAgent()
	h.do(`mutation { configure_agent(id: 1, input: {runs_per_hour: 1}) { id } start_session(agent_id: 1, text: "Chat is free") { id } }`)
	h.wake(agent, "Within the limit")
	h.log.Await(t, 2, "run ended")
	h.restart()
	for range 4 {
		h.wake(agent, "Past it")
	}
	assert.Equal(t, []string{"COMPLETED", "COMPLETED", "HELD", "HELD", "HELD", "HELD"}, h.statuses(agent))
	assert.Contains(t, h.fail(invalid, `mutation { send_message(session_id: 3, text: "Hello") { run_id } }`), "is held")
	h.fail(notFound, `mutation { release_runs(agent_id: 1, run_ids: [3, 99]) }`)

	clock.Advance(time.Hour - time.Second)
	assert.EqualValues(t, 1, h.do(`mutation { release_runs(agent_id: 1, run_ids: [3, 3, 1]) }`).Int())
	assert.EqualValues(t, 1, h.do(`mutation { drop_runs(agent_id: 1, run_ids: [4]) }`).Int())
	assert.Zero(t, h.do(`mutation { drop_runs(agent_id: 1, run_ids: []) }`).Int())
	h.ended("3")
	h.wake(agent, "A second too early")
	clock.Advance(time.Second)
	h.ended(h.wake(agent, "There is room again"))
	assert.Equal(t, []string{"COMPLETED", "STOPPED", "HELD", "HELD", "HELD", "COMPLETED"}, h.statuses(agent)[2:])
	assert.EqualValues(t, 3, h.do(`mutation { drop_runs(agent_id: 1) }`).Int())
	assert.NotContains(t, h.statuses(agent), "HELD")
}

func TestDeactivatingHoldsQueuedAutomaticRuns(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	agent := h.Agent("Busy", vars{"max_concurrent_runs": 1})
	h.wake(agent, "At work")
	h.wake(agent, "Automatic")
	h.do(`mutation { start_session(agent_id: 1, text: "Chat") { id } deactivate_agent(id: 1) { success } }`)
	assert.Equal(t, []string{"RUNNING", "HELD", "QUEUED"}, h.statuses(agent))
	assert.Contains(t, h.fail(invalid, `mutation { release_runs(agent_id: 1) }`), "inactive")
	(<-calls).say <- "Done"
	(<-calls).say <- "Done"
	h.ended("3")
	h.do(`mutation { activate_agent(id: 1) { success } }`)
	assert.Equal(t, []string{"COMPLETED", "HELD", "COMPLETED"}, h.statuses(agent))
	h.do(`mutation { release_runs(agent_id: 1) }`)
	assert.Equal(t, "Automatic", (<-calls).Last().Text)
}

func TestDeletingAnAgentStopsItsWork(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	agent, door := h.Agent("Busy", vars{"max_concurrent_runs": 1, "runs_per_hour": 2}), h.Connector("TOKEN")
	h.route(door, agent, vars{})
	for range 3 {
		h.post(door, "", `{}`)
	}
	call := <-calls
	require.Equal(t, []string{"RUNNING", "QUEUED", "HELD"}, h.statuses(agent))
	h.do(`mutation { delete_agent(id: 1) { id } }`)
	<-call.Context.Done()
	for _, id := range []string{"1", "2", "3"} {
		assert.Equal(t, []string{"STOPPED_BY_SYSTEM", "the agent was deleted"}, texts(h.ended(id), "[status,outcome_reason]"))
	}
	assert.Equal(t, []string{"NO_ROUTE"}, outcomes(h.event(h.post(door, "", `{}`))))
	h.fail(notFound, `mutation { retry_run(run_id: 1) { run_id } }`)
	h.fail(notFound, `mutation { send_message(session_id: 1, text: "Hello") { run_id } }`)
}

func TestStoppingARunFreesItsSlot(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	agent := h.Agent("Busy", vars{"max_concurrent_runs": 1})
	for _, prompt := range []string{"1", "2", "3"} {
		h.wake(agent, prompt)
	}
	first := <-calls
	const stop = `mutation { stop_run(run_id: %d) { success } }`
	h.do(stop, 2)
	h.do(stop, 1)
	<-first.Context.Done()
	third := <-calls
	assert.Equal(t, []string{"STOPPED", "STOPPED", "RUNNING"}, h.statuses(agent))
	assert.Contains(t, h.fail(invalid, stop, 1), "already ended as STOPPED")

	h.do(`mutation { retry_run(run_id: 1) { run_id } }`)
	third.say <- "Done"
	(<-calls).say <- "At last"
	h.log.Await(t, 2, "run ended", " run=1 ")
	assert.Equal(t, "At last", h.run("1").Get("summary").String())
}

func TestARunThatAStopInterruptsContinuesAtTheNextStart(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	id := h.wake(h.Agent("Slow", nil), "Go")
	// A clean stop is no crash, however often it happens.
	for range 6 {
		call := <-calls
		h.restart()
		<-call.Context.Done()
	}
	(<-calls).say <- "Done"
	assert.Regexp(t, `"COMPLETED".*continuing after a restart`, h.ended(id).Raw)
}

func TestAStopWaitsForRunsAtWork(t *testing.T) {
	h := start(t, func(c *server.Config) { c.ShutdownTimeout = time.Minute })
	calls := h.heldModel()
	id := h.wake(h.Agent("Slow", nil), "Go")
	call := <-calls
	go func() {
		h.log.Await(t, 1, "stopping")
		call.say <- "Just in time"
	}()
	running := h.server
	h.server = nil
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, running.Wait(ctx))
	h.restart()
	assert.Equal(t, "Just in time", h.run(id).Get("summary").String())
}

func TestARunReleasedBehindAHeldOneSaysSo(t *testing.T) {
	h := start(t)
	calls := h.heldModel()
	door := h.Connector("TOKEN")
	h.Trigger(h.Agent("Clerk", nil), "webhook-ref", vars{"connector_id": door.ID, "path": "/", "session_key": "{body.key}"})
	for range 4 {
		h.post(door, "", `{"key": 1}`)
	}
	<-calls
	h.do(`mutation { deactivate_agent(id: 1, stop_runs: true) { success } activate_agent(id: 1) { success } release_runs(agent_id: 1, run_ids: [4, 3]) }`)
	assert.Equal(t, []string{"STOPPED", "HELD", "QUEUED", "QUEUED"}, h.statuses("1"))
	assert.Contains(t, h.run("4").Get("outcome_reason").String(), "it follows run 2 in its session")
	h.do(`mutation { drop_runs(agent_id: 1) }`)
	assert.Equal(t, []string{"STOPPED", "STOPPED", "RUNNING", "QUEUED"}, h.statuses("1"))
}
