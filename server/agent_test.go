package server_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
)

func TestAgentLifecycle(t *testing.T) {
	h := start(t, newClock().use)
	assert.JSONEq(t, `{"id": "1", "kind": "PERSONAL", "state": "INACTIVE", "profile": {"name": "Agent 1", "role": null}, "plan": null,
		"inactive_reason": null, "provider_id": null, "max_concurrent_runs": 4, "runs_per_hour": 100, "max_output_tokens": 8192,
		"max_run_seconds": 1800, "skill_ids": [], "app_feature_id": null, "version_id": "1", "created_at": "2030-01-07T08:00:00Z"}`,
		h.do(`mutation { create_blank_agent { id kind state profile { name role } plan inactive_reason provider_id max_concurrent_runs
			runs_per_hour max_output_tokens max_run_seconds skill_ids app_feature_id version_id created_at } }`).Raw)
	assert.Contains(t, h.fail(invalid, `mutation { run_agent(id: 1) { trigger_uuid } }`), "activate_agent")

	h.do(`mutation { update_agent(id: 1, input: {name: " Scout ", plan: "Look\u0000"}) { id } }`)
	assert.JSONEq(t, `{"profile": {"name": "Scout"}, "plan": "Look\ufffd", "agent_model": "CLAUDE_SONNET_4_6", "model": "claude-sonnet-4-6", "version_id": "3"}`,
		h.do(`mutation { update_agent(id: " 1 ", input: {plan: null, agent_model: CLAUDE_SONNET_4_6}) { profile { name } plan agent_model model version_id } }`).Raw)

	for _, step := range [][2]string{
		{`activate_agent(id: 1)`, `[{"state": "ACTIVE", "inactive_reason": null}]`},
		{`deactivate_agent(id: 1)`, `[{"state": "INACTIVE", "inactive_reason": "DEACTIVATED_BY_USER"}]`},
		{`deactivate_agent(id: 1, inactive_reason: ACCOUNT_LEVEL_BLOCKING)`, `[{"state": "INACTIVE", "inactive_reason": "ACCOUNT_LEVEL_BLOCKING"}]`},
	} {
		assert.True(t, h.do(`mutation { %s { success } }`, step[0]).Get("success").Bool())
		assert.JSONEq(t, step[1], h.do(`{ custom_agents { state inactive_reason } }`).Raw)
	}

	assert.Equal(t, "DELETED", h.do(`mutation { delete_agent(id: 1) { state } }`).Get("state").String())
	assert.Contains(t, h.fail(notFound, `mutation { activate_agent(id: 1) { success } }`), "was deleted")
	h.restart()
	assert.Equal(t, []string{"2", "3"}, []string{h.Agent("B", nil), h.Agent("C", nil)}, "ids are never reused")
	for arguments, want := range map[string][]string{`limit: 9`: {"2", "3"}, `limit: 1`: {"2"}, `ids: [1, 3, 99, "x"]`: {"3"}, `ids: []`: nil} {
		assert.Equal(t, want, texts(h.do(`{ custom_agents(%s) { id } }`, arguments), "#.id"), arguments)
	}
}

func TestBadAgentInputChangesNothing(t *testing.T) {
	h := start(t)
	h.Agent("Scout", nil)
	const everything = `{ custom_agents { version_id profile { name } goal model runs_per_hour } }`
	before := h.Do(everything, nil).Raw
	for _, c := range []struct{ call, code, field string }{
		{`create_blank_agent(input: {name: "` + strings.Repeat("n", 201) + `"})`, invalid, "name"},
		{`update_agent(id: 1, input: {name: " ", goal: "g"})`, invalid, "name"},
		{`update_agent(id: 9, input: {goal: "g"})`, notFound, "id"},
		{`update_agent(id: "Scout", input: {goal: "g"})`, notFound, "id"},
		{`update_agent(id: "99999999999999999999", input: {goal: "g"})`, notFound, "id"},
		{`configure_agent(id: 1, input: {model: "m", provider_id: 9})`, notFound, "provider_id"},
		{`configure_agent(id: 1, input: {model: "m", max_concurrent_runs: 0})`, invalid, "max_concurrent_runs"},
		{`configure_agent(id: 1, input: {runs_per_hour: -1})`, invalid, "runs_per_hour"},
		{`configure_agent(id: 1, input: {max_run_seconds: 86401})`, invalid, "max_run_seconds"},
		{`delete_agent(id: 0)`, notFound, "id"},
		{`run_agent(id: 1, prompt: " ")`, invalid, "prompt"},
		{`start_session(agent_id: 1, text: "` + strings.Repeat("t", 300_000) + `")`, invalid, "text"},
		{`send_message(session_id: 1, text: "hello")`, notFound, "session_id"},
		{`stop_run(run_id: 1)`, notFound, "run_id"},
	} {
		problem := h.Try(`mutation { `+c.call+` { __typename } }`, nil).Get("errors.0")
		assert.Equal(t, []string{c.code, c.field}, texts(problem, "extensions.[code,error_data.field]"), problem.Raw)
		assert.True(t, strings.HasPrefix(problem.Get("message").String(), c.field+": "), problem.Raw)
	}
	assert.Equal(t, before, h.Do(everything, nil).Raw)
	assert.Zero(t, h.sessionCount())
}

func TestLookingUpAnUnknownIDGivesNull(t *testing.T) {
	res := start(t).Try(`{ session(id: 7) { id } run(run_id: "x") { run_id } event(id: -1) { id } agent_run_event(event_id: "") { event_id } }`, nil)
	assert.JSONEq(t, `{"data": {"session": null, "run": null, "event": null, "agent_run_event": null}}`, res.Body)
}

func TestProviders(t *testing.T) {
	h := start(t)
	defaults := func() []string { return texts(h.do(`{ providers { name is_default } }`), `#(is_default==true)#.name`) }
	h.Provider(vars{"name": "Dry", "kind": "DRY_RUN"})
	assert.Empty(t, defaults())
	model := modeltest.New(modeltest.Sequence())
	defer model.Close()
	first := h.Provider(vars{"name": "First", "kind": "OPENAI", "base_url": model.URL + "/v1/chat/completions/", "api_key": modelKey})
	second := h.Provider(vars{"name": "Second", "kind": "ANTHROPIC", "base_url": model.URL + "/v1"})
	assert.Equal(t, []string{"First"}, defaults())
	assert.Equal(t, []string{"", model.URL + "/v1", model.URL}, texts(h.do(`{ providers { base_url } }`), "#.base_url"))

	for input, want := range map[string]string{
		`base_url: "` + model.URL + `/other"`:        "api_key: must be given again",
		`base_url: "localhost:11434"`:                "base_url: must be a whole URL",
		`base_url: "http://me:pw@127.0.0.1/v1"`:      "base_url: must hold no user name",
		`base_url: "http://127.0.0.1/v1?key=secret"`: "base_url: must hold no user name",
		`api_key: "two\nlines"`:                      "api_key: must be one line",
	} {
		assert.Contains(t, h.fail(invalid, `mutation { update_provider(id: %s, input: {%s}) { id } }`, first, input), want)
	}
	assert.Contains(t, h.fail(invalid, `mutation { update_provider(id: 1, input: {make_default: true}) { id } }`), "never the default")
	assert.True(t, h.do(`mutation { update_provider(id: %s, input: {model: "m"}) { has_api_key } }`, first).Get("has_api_key").Bool())

	h.Agent("Scout", nil)
	assert.Contains(t, h.fail(invalid, `mutation { delete_provider(id: %s) { success } }`, first), "in use by agent 1 (Scout)")
	h.do(`mutation { update_provider(id: %s, input: {make_default: true}) { id } }`, second)
	require.Equal(t, []string{"Second"}, defaults())
	h.do(`mutation { delete_provider(id: %s) { success } }`, first)
	assert.Equal(t, []string{"Dry", "Second"}, texts(h.do(`{ providers { name } }`), "#.name"))
	assert.Empty(t, model.Calls(), "saving a provider calls no model")
}
