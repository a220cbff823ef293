package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

type script = func(modeltest.Call) modeltest.Answer

// onBothProtocols runs a test twice, each time on a server whose default provider plays a new script.
func onBothProtocols(t *testing.T, newScript func() script, test func(*testing.T, *harness, *modeltest.Server)) {
	for kind, path := range map[string]string{"OPENAI": "/v1", "ANTHROPIC": ""} {
		t.Run(kind, func(t *testing.T) {
			h, model := start(t), modeltest.New(newScript())
			t.Cleanup(model.Close)
			h.Provider(vars{"name": "Local", "kind": kind, "base_url": model.URL + path, "api_key": modelKey, "model": "small"})
			test(t, h, model)
		})
	}
}

func playing(answers ...modeltest.Answer) func() script {
	return func() script { return modeltest.Sequence(answers...) }
}

func lastCall(model *modeltest.Server) modeltest.Call {
	calls := model.Calls()
	return calls[len(calls)-1]
}

func TestTestProviderGivesTheProvidersOwnWords(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "stray")
	t.Setenv("ANTHROPIC_API_KEY", "stray")
	answers := playing(modeltest.Answer{Text: "OK"}, modeltest.Answer{Status: 401, Error: "wrong key " + modelKey}, modeltest.Answer{Status: 503, Error: "busy"})
	onBothProtocols(t, answers, func(t *testing.T, h *harness, model *modeltest.Server) {
		const test = `mutation { test_provider(id: 1, %s) { ok error model } }`
		assert.Empty(t, model.Calls(), "saving a provider calls no model")
		assert.JSONEq(t, `{"ok": true, "error": null, "model": "large"}`, h.do(test, `model: " large "`).Raw)
		assert.Equal(t, modelKey, lastCall(model).APIKey)
		assert.Regexp(t, `"ok":false.*401.*wrong key \[redacted\]`, h.do(test, "").Raw)
		assert.Regexp(t, `"ok":false.*busy`, h.do(test, "").Raw)
		assert.Len(t, model.Calls(), 3, "a test is not retried")

		h.do(`mutation { update_provider(id: 1, input: {model: ""}) { id } }`)
		assert.Contains(t, h.do(test, "").Raw, "no model is named")
	})
}

func TestARunHasACostOnlyIfEveryPriceIsKnown(t *testing.T) {
	h := start(t)
	h.model(func(call modeltest.Call) modeltest.Answer {
		answer := obey(call)
		answer.Usage = core.Usage{Input: 250_000, Output: 125_000}
		return answer
	})
	agent := h.Agent("Scout", vars{"memory": true})
	cost := func(run string) string {
		h.ended(run)
		return h.do(`{ run(run_id: %s) { total_cost total_tokens { input } events { cost } } }`, run).Get(`[total_cost,total_tokens.input,events.1.cost]`).Raw
	}
	const price = `mutation { set_model_price(model: " Small ", input_per_million: %v, output_per_million: 8) { model } }`
	assert.Equal(t, `[null,500000,null]`, cost(h.wake(agent, "memory__read {}")))
	h.do(price, 1)
	h.do(price, 2)
	assert.JSONEq(t, `[{"model": "small", "input_per_million": 2}]`, h.do(`{ model_prices { model input_per_million } }`).Raw)
	assert.Equal(t, `[3,500000,1.5]`, cost(h.wake(agent, "memory__read {}")))
	assert.Equal(t, `[null,500000,null]`, cost("1"), "a past run keeps its cost")

	h.gate(agent, "memory/read")
	run := h.wake(agent, "memory__read {}")
	approval := h.approval(1)
	h.do(`mutation { delete_model_price(model: "SMALL") { success } }`)
	h.decide(approval, true)
	assert.Equal(t, `[null,500000,1.5]`, cost(run))

	assert.Contains(t, h.fail(invalid, price, -1), "input_per_million")
	assert.Contains(t, h.fail(notFound, `mutation { delete_model_price(model: "small") { success } }`), "model_prices")
}

func TestAnAnswerThatIsNoneNeverCompletesARun(t *testing.T) {
	calls := []core.ToolCall{{Name: "memory__write", Arguments: `{"key": "a", "value": "b"}`}}
	cases := []struct {
		answer modeltest.Answer
		want   string
	}{
		{modeltest.Answer{Text: "No", Calls: calls, Stop: core.StopRefused}, `"FAILED".*refused`},
		{modeltest.Answer{Text: "Half", Calls: calls, Stop: core.StopLength}, `"STOPPED_BY_SYSTEM".*max_output_tokens`},
		{modeltest.Answer{Text: "**CANNOT_COMPLETE**: the log is gone"}, `"FAILED".*could not do its task: the log is gone`},
		{modeltest.Answer{Text: strings.Repeat("a", 5<<20)}, `"FAILED".*4 M`},
	}
	var answers []modeltest.Answer
	for _, c := range cases {
		answers = append(answers, c.answer)
	}
	onBothProtocols(t, playing(answers...), func(t *testing.T, h *harness, _ *modeltest.Server) {
		agent := h.Agent("Scout", vars{"memory": true})
		for _, c := range cases {
			assert.Regexp(t, c.want, h.ended(h.wake(agent, "Go")).Get("[status,outcome_reason]").Raw)
		}
		assert.Empty(t, h.do(`{ agent_memory(agent_id: 1) { key } }`).Array(), "no tool was called")
	})
}

func TestASessionThatOutgrowsTheContextGoesOn(t *testing.T) {
	small := func(call modeltest.Call) modeltest.Answer {
		size := 0
		for _, turn := range call.Turns {
			size += len(turn.Text)
		}
		if size > 10_000 || strings.Contains(call.System, "Endless") {
			return modeltest.Answer{Status: http.StatusBadRequest, Error: "prompt is too long"}
		}
		return modeltest.Answer{Text: "Noted."}
	}
	onBothProtocols(t, func() script { return small }, func(t *testing.T, h *harness, model *modeltest.Server) {
		h.ended(h.wake(h.Agent("Scout", nil), "First"))
		say := func(text string) string {
			run := h.do(`mutation { send_message(session_id: 1, text: %q) { run_id } }`, text).Get("run_id").String()
			return h.ended(run).Get("[status,outcome_reason]").Raw
		}
		for i := range 3 {
			assert.Equal(t, `["COMPLETED",null]`, say(fmt.Sprint(i, strings.Repeat("x", 3000))))
		}
		assert.Regexp(t, `COMPLETED.*6 of the oldest messages were left out`, say("3"+strings.Repeat("x", 3000)))
		assert.Contains(t, lastCall(model).System, "6 of the oldest messages were left out")

		huge := "Start" + strings.Repeat("é", 50_000) + "End"
		assert.Regexp(t, `COMPLETED.*long messages were shortened`, say(huge))
		assert.Regexp(t, `(?s)^Start.*bytes are left out.*End$`, lastCall(model).Last().Text)
		assert.Len(t, h.do(`{ session(id: 1) { messages { role } } }`).Get("messages").Array(), 12, "the session keeps it all")

		// It takes several refusals to find the room here, and none the next time.
		session := h.ended(h.wake("1", huge)).Get("session_id")
		before := len(model.Calls())
		h.ended(h.do(`mutation { send_message(session_id: %s, text: %q) { run_id } }`, session, huge).Get("run_id").String())
		assert.Equal(t, before+1, len(model.Calls()))

		assert.Regexp(t, `"FAILED".*prompt is too long`, h.ended(h.wake(h.Agent("Endless", nil), huge)).Get("[status,outcome_reason]").Raw)
	})
}

func TestCreateAgent(t *testing.T) {
	h := start(t)
	const create = `mutation { create_agent(input: {prompt: %q, agent_model: "gpt_5_2"}) { state goal plan user_prompt model profile { name role } } }`
	h.Provider(vars{"name": "Dry", "kind": "DRY_RUN"})
	assert.Regexp(t, "no default provider.*create_blank_agent", h.fail(invalid, create, "Watch CI"))

	model := h.model(modeltest.Sequence(
		modeltest.Answer{Text: "Here you are:\n```json\n" + `{"name": "CI doctor", "role": "Medic", "goal": "Green builds", "plan": "1. Look"}` + "\n```"},
		modeltest.Answer{Text: "I would rather not."}, modeltest.Answer{Status: 401, Error: "wrong key"}))
	assert.Contains(t, h.fail(invalid, create, " "), "must describe the agent")
	assert.JSONEq(t, `{"state": "INACTIVE", "goal": "Green builds", "plan": "1. Look", "user_prompt": "Watch CI", "model": "gpt-5.2",
		"profile": {"name": "CI doctor", "role": "Medic"}}`, h.do(create, "Watch CI").Raw)
	assert.Equal(t, "Watch CI", lastCall(model).Last().Text)
	assert.Contains(t, h.fail(string(core.CodeUpstream), create, "Watch CI"), "I would rather not.")
	assert.Contains(t, h.fail(string(core.CodeUpstream), create, "Watch CI"), "wrong key")
	require.Len(t, h.do(`{ custom_agents { id } }`).Array(), 1)
}
