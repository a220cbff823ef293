package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

func TestACompletedRun(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: "All is well.", Usage: core.Usage{Input: 30, Output: 4}}))
	agent := h.Agent("Scout", vars{"model": "large", "max_output_tokens": 500})
	h.do(`mutation { update_agent(id: 1, input: {role: "Lookout", goal: "Find faults", plan: "Read the logs"}) { id } }`)
	run := h.ended(h.wake(agent, "Any news?"))
	assert.JSONEq(t, `["COMPLETED", "API", "All is well.", "success", null, 1, {"input": 30, "output": 4}, ["large"]]`,
		run.Get("[status,source,summary,outcome_status,outcome_reason,steps_count,total_tokens,models_used]").Raw)
	assert.Equal(t, []string{"RUN_STARTED", "STEP_COMPLETED", "RUN_COMPLETED"}, texts(run, "events.#.event_type"))
	assert.JSONEq(t, `{"run_id": "1", "data": {"text": "All is well."}, "tokens": {"input": 30}}`,
		h.do(`{ agent_run_event(event_id: %s) { run_id data tokens { input } } }`, run.Get("events.1.event_id")).Raw)
	h.log.Await(t, 1, "session opened", "name=Scout", "source=API")

	require.Len(t, model.Calls(), 1)
	call := model.Calls()[0]
	assert.Regexp(t, `(?s)Scout.*Lookout.*Find faults.*Read the logs`, call.System)
	assert.Equal(t, []any{"large", 500, "Any news?"}, []any{call.Model, call.MaxTokens, call.Last().Text})

	assert.Equal(t, []string{"COMPLETED", "Say this", "dry_run", "dry run: the provider is DRY_RUN, so no model was called and the answer is the prompt"},
		texts(h.ended(h.wake(h.dryAgent(), "Say this")), "[status,summary,outcome_status,outcome_reason]"))
	assert.Len(t, model.Calls(), 1)
}

func TestWhatARunShows(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	calls, door := h.heldModel(), h.Connector("TOKEN")
	h.route(door, h.Agent("Scout", nil), vars{"prompt": "Look\nhere"})
	h.post(door, "", `{}`)
	const show = `{ run(run_id: 1) { title short_summary outputs duration_ms completed_at trigger_context } }`
	call := <-calls
	assert.JSONEq(t, `{"title": "Look here", "short_summary": null, "outputs": null, "duration_ms": null, "completed_at": null,
		"trigger_context": {"session_id": "1", "event_id": "1", "node_id": "1"}}`, h.Do(show, nil).Raw)
	clock.Advance(1500 * time.Millisecond)
	call.say <- "Two\nlines"
	h.ended("1")
	assert.JSONEq(t, `["Two lines", {"text": "Two\nlines"}, 1500, "2030-01-07T08:00:01.5Z"]`,
		h.Do(show, nil).Get("[short_summary,outputs,duration_ms,completed_at]").Raw)
}

func TestARunWithNoProviderFailsAndCanBeRetried(t *testing.T) {
	h := start(t)
	h.Provider(vars{"name": "Dry", "kind": "DRY_RUN"})
	id := h.wake(h.Agent("Scout", nil), "Go")
	assert.Regexp(t, `FAILED.*has no provider`, h.ended(id).Raw)

	h.model(modeltest.Sequence(modeltest.Answer{Text: "Done"}))
	const retry = `mutation { retry_run(run_id: %s) { run_id } }`
	assert.Equal(t, id, h.do(retry, id).Get("run_id").String())
	h.log.Await(t, 2, "run ended")
	assert.JSONEq(t, `["COMPLETED", "Done", null]`, h.run(id).Get("[status,summary,outcome_reason]").Raw)
	assert.Contains(t, h.fail(invalid, retry, id), "only a failed or stopped run")
}

func TestHowAModelsAnswersEndARun(t *testing.T) {
	type answers = []modeltest.Answer
	busy, done := modeltest.Answer{Status: http.StatusServiceUnavailable, Error: "busy"}, modeltest.Answer{Text: "Done"}
	for name, c := range map[string]struct {
		answers        answers
		pauses         []time.Duration
		status, reason string
	}{
		"503, 503, 200":    {answers{busy, busy, done}, []time.Duration{1, 2}, "COMPLETED", "^$"},
		"always 503":       {answers{busy}, []time.Duration{1, 2, 4, 8}, "FAILED", "failed 5 times.*busy"},
		"always cut":       {answers{{Text: "Half", Cut: true}}, []time.Duration{1, 2, 4, 8}, "FAILED", "failed 5 times.*stream"},
		"asked to wait":    {answers{{Status: 429, RetryAfter: 40 * time.Second}, done}, []time.Duration{40}, "COMPLETED", "^$"},
		"wait is too long": {answers{{Status: 429, RetryAfter: 10 * time.Minute}}, nil, "FAILED", "a wait of 10m"},
		"lasting fault":    {answers{{Status: 400, Error: "no such model"}}, nil, "FAILED", "provider Local: .*no such model"},
		"empty":            {answers{{Text: " "}}, nil, "FAILED", "empty answer"},
		"refusal":          {answers{{Text: "No", Stop: core.StopRefused}}, nil, "FAILED", "refused"},
		"out of tokens":    {answers{{Text: "Half", Stop: core.StopLength}}, nil, "STOPPED_BY_SYSTEM", "max_output_tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			clock := newClock()
			h := start(t, clock.use)
			model := h.model(modeltest.Sequence(c.answers...))
			id := h.wake(h.Agent("Scout", vars{"max_run_seconds": 300}), "Go")
			for i, seconds := range c.pauses {
				pause := <-clock.pauses
				assert.InDelta(t, float64(seconds)*0.875, pause.Seconds(), float64(seconds)*0.125, "a pause is up to a quarter shorter")
				assert.Len(t, model.Calls(), i+1)
				clock.Advance(pause)
			}
			run := h.ended(id)
			assert.Equal(t, c.status, run.Get("status").String())
			assert.Regexp(t, c.reason, run.Get("outcome_reason").String())
			assert.Len(t, model.Calls(), len(c.pauses)+1)
			assert.Len(t, run.Get(`events.#(event_type=="STEP_RETRY")#`).Array(), len(c.pauses))
		})
	}
}

func TestASilentModelTimesOut(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	calls := h.heldModel()
	id := h.wake(h.Agent("Scout", nil), "Go")
	for attempt := range 5 {
		if attempt > 0 {
			clock.Advance(<-clock.pauses)
		}
		call := <-calls
		clock.Advance(h.config.ModelTimeout)
		<-call.Context.Done()
	}
	assert.Regexp(t, `"FAILED".*failed 5 times.*sent nothing for 5m`, h.ended(id).Raw)
}

func TestRunTimeLimit(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	calls := h.heldModel()
	id := h.wake(h.Agent("Scout", vars{"max_run_seconds": 60}), "Go")
	call := <-calls
	clock.Advance(time.Minute)
	<-call.Context.Done()
	assert.Regexp(t, `"STOPPED_BY_SYSTEM".*max_run_seconds`, h.ended(id).Raw)
}

func TestAChatGoesOnAfterAnEmptyAnswer(t *testing.T) {
	for kind, path := range map[string]string{"OPENAI": "/v1", "ANTHROPIC": ""} {
		h := start(t)
		model := modeltest.New(modeltest.Sequence(modeltest.Answer{}, modeltest.Answer{Text: "Sorry"}))
		t.Cleanup(model.Close)
		h.Provider(vars{"name": "Local", "kind": kind, "base_url": model.URL + path, "api_key": modelKey, "model": "small"})
		h.ended(h.wake(h.Agent("Scout", nil), "Go"))
		h.do(`mutation { send_message(session_id: 1, text: "Well?") { run_id } }`)
		assert.Equal(t, "Sorry", h.ended("2").Get("summary").String(), kind)
		assert.Contains(t, h.fail(invalid, `mutation { retry_run(run_id: 1) { run_id } }`), "gone on to run 2")
	}
}

func TestAgentRunsFilters(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	agent := h.dryAgent()
	h.ended(h.wake(agent, "At eight"))
	clock.Advance(time.Minute)
	h.do(`mutation { start_session(agent_id: 1, text: "A minute later") { id } }`)
	h.ended("2")
	h.do(`mutation { configure_agent(id: 1, input: {runs_per_hour: 1}) { id } }`)
	h.wake(agent, "Held")
	h.wake(h.dryAgent(), "Another agent's")
	for arguments, want := range map[string]string{
		``: "[3 2 1]", `limit: 2`: "[3 2]", `before_run_id: 2`: "[1]", `run_ids: [1, 4]`: "[1]", `status: [HELD, FAILED]`: "[3]",
		`source: CHAT`: "[2]", `from: "2030-01-07T09:01:00+01:00"`: "[3 2]", `to: "2030-01-07T08:00:00Z"`: "[1]",
	} {
		assert.Equal(t, want, fmt.Sprint(texts(h.do(`{ agent_runs(agent_id: 1, %s) { run_id } }`, arguments), "#.run_id")), arguments)
	}
	for range 100 {
		h.wake(agent, "Held")
	}
	assert.Len(t, h.do(`{ agent_runs(agent_id: 1, limit: 1000) { run_id } }`).Array(), 100)
}
