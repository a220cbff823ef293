package server_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/provider/modeltest"
	"rouse/internal/store/storetest"
)

const upsertJob = `mutation($job: ID, $name: String, $instructions: String, $enabled: Boolean, $triggers: JSON) {
	upsert_job_on_agent(agent_id: 1, job_id: $job, name: $name, instructions: $instructions, enabled: $enabled, triggers: $triggers) {
		success job_id trigger_count } }`

func (h *harness) jobs() gjson.Result {
	return h.do(`{ agent_jobs(agent_id: 1) { job_id name instructions enabled triggers { node_id field_summary paused next_fire_at } } }`)
}

func entry(kind string, fields vars) vars {
	return vars{"block_reference_id": kind, "field_values": fields}
}

func TestAJobsInstructionsReachOnlyItsSessions(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: "Done"}))
	agent, door := h.Agent("Doctor", vars{"runs_per_hour": 2}), h.Connector("TOKEN")
	saved := h.Do(upsertJob, vars{"name": "Triage", "instructions": "Label each bug.", "triggers": []vars{
		entry("webhook-ref", vars{"connector_id": door.ID, "path": "/bugs"}),
	}})
	assert.JSONEq(t, `{"success": true, "job_id": "1", "trigger_count": 1}`, saved.Raw)
	h.route(door, agent, vars{"path": "/other"})
	system := func(run string) string {
		require.Equal(t, "COMPLETED", h.ended(run).Get("status").String())
		calls := model.Calls()
		return calls[len(calls)-1].System
	}

	h.post(door, "/bugs", `{}`)
	assert.Contains(t, system("1"), "Triage\nLabel each bug.")
	h.post(door, "/other", `{}`)
	assert.NotContains(t, system("2"), "Label each bug.")
	assert.JSONEq(t, `[{"job_id": null}, {"job_id": "1"}]`, h.do(`{ sessions { items { job_id } } }`).Get("items").Raw)

	require.Equal(t, []string{"HELD"}, outcomes(h.event(h.post(door, "/bugs", `{}`))))
	h.Do(upsertJob, vars{"job": 1, "instructions": "Close each bug."})
	h.do(`mutation { remove_job_from_agent(agent_id: 1, job_id: 1) { success } }`)
	assert.Empty(t, h.jobs().Array())
	assert.Equal(t, []string{"NO_ROUTE"}, outcomes(h.event(h.post(door, "/bugs", `{}`))))
	assert.Contains(t, h.Fail(notFound, upsertJob, vars{"job": 1}), "has no job")
	h.do(`mutation { release_runs(agent_id: 1) }`)
	assert.Contains(t, system("3"), "Close each bug.", "a run that waited keeps the instructions of its removed job")
}

func TestADisabledJobPausesItsTriggers(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	h.Do(upsertJob, vars{"name": "Triage", "enabled": false, "triggers": []vars{entry("webhook-ref", vars{"connector_id": door.ID, "path": "/"})}})
	send := func() gjson.Result { return h.event(h.post(door, "", `{}`, "Idempotency-Key", "d-1")) }
	event := send()
	assert.Equal(t, []string{"PAUSED"}, outcomes(event))
	assert.Contains(t, event.Get("decisions.0.reason").String(), "job 1 (Triage) is disabled")
	assert.Contains(t, h.triggers(agent).Get("0.description").String(), "job 1 (Triage) is disabled")
	assert.Equal(t, []string{"STARTED"}, outcomes(h.do(`mutation { fire_trigger(node_id: 1) { decisions { outcome } } }`)))

	assert.EqualValues(t, 1, h.Do(upsertJob, vars{"job": 1, "enabled": true}).Get("trigger_count").Int())
	assert.NotContains(t, h.triggers(agent).Get("0.description").String(), "disabled")
	assert.Equal(t, []string{"STARTED"}, outcomes(send()), "the paused delivery can be sent again")
}

func TestAnUpsertKeepsNodeIDs(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	loose := h.Trigger(h.dryAgent(), "item-created-ref", vars{"board_id": 7})
	list := []vars{entry("schedule-ref", vars{"cron": "0 9 * * *"}), entry("status-change-ref", vars{"board_id": 42, "status": "Done"})}
	h.Do(upsertJob, vars{"triggers": list})
	first := h.jobs()
	assert.JSONEq(t, `["Job 1", true, ["2", "3"]]`, first.Get("0.[name,enabled,triggers.#.node_id]").Raw)

	clock.Advance(time.Minute)
	slices.Reverse(list)
	h.Do(upsertJob, vars{"job": "1", "triggers": list})
	assert.JSONEq(t, first.Raw, h.jobs().Raw, "the same list changes nothing")

	h.Do(upsertJob, vars{"job": "1", "triggers": fmt.Sprintf(`[
		{"block_reference_id": "status-change-ref", "field_values": {"board_id": 42, "status": "Done"}},
		{"block_reference_id": "status-change-ref", "node_id": 3, "field_values": "{\"board_id\": 9007199254740993}", "enabled": false},
		{"block_reference_id": "item-created-ref", "node_id": %q}]`, loose)})
	assert.JSONEq(t, `[["1", "board_id=7", false], ["3", "board_id=9007199254740993", true], ["4", "board_id=42, status=Done", false]]`,
		h.jobs().Get("0.triggers.#.[node_id,field_summary,paused]").Raw)

	h.do(`mutation { upsert_job_on_agent(agent_id: 1, job_id: 1, triggers: []) { success } }`)
	assert.Empty(t, h.triggers("1").Array())
}

func TestAnUpsertIsAllOrNothing(t *testing.T) {
	h := start(t)
	h.dryAgent()
	good := entry("schedule-ref", vars{"cron": "@daily"})
	h.Do(upsertJob, vars{"name": "First", "triggers": []vars{entry("item-created-ref", vars{"board_id": 1})}})
	h.Do(upsertJob, vars{"name": "Second", "triggers": []vars{good}})
	foreign := h.Trigger(h.Agent("Other", nil), "schedule-ref", vars{"cron": "@daily"})
	before := h.jobs().Raw
	named := func(kind, node string) vars { return vars{"block_reference_id": kind, "node_id": node} }
	for _, c := range []struct {
		triggers   any
		code, want string
	}{
		{[]any{good, entry("schedule-ref", vars{"cron": "61 * * * *"})}, invalid, "triggers.1.cron: "},
		{[]any{good, entry("webhook-ref", vars{"connector_id": 9, "path": "/"})}, notFound, "triggers.1.connector_id: "},
		{[]any{good, entry("daily", nil)}, notFound, "triggers.1.block_reference_id: there is no trigger type"},
		{[]any{entry("schedule-ref", nil)}, invalid, "triggers.0.cron: is missing"},
		{[]any{vars{"block_reference_id": "schedule-ref", "field_value": vars{}}}, invalid, "did you mean field_values?"},
		{[]any{vars{"block_reference_id": "schedule-ref", "enabled": "maybe"}}, invalid, "triggers.0.enabled: must be true or false"},
		{[]any{vars{"block_reference_id": "schedule-ref", "node_id": []int{1}}}, invalid, "triggers.0.node_id: must be one value"},
		{[]any{good, nil}, invalid, "triggers.1.block_reference_id: is missing"},
		{[]any{good, 7}, invalid, "triggers.1: must be an object"},
		{[]any{named("schedule-ref", "1")}, invalid, "keeps its type"},
		{[]any{named("schedule-ref", "2")}, invalid, "belongs to job 2"},
		{[]any{named("schedule-ref", foreign)}, notFound, "agent 1 has no trigger"},
		{[]any{named("item-created-ref", "1"), named("item-created-ref", "1")}, invalid, "listed twice"},
		{good, invalid, "triggers: must be a list"},
		{"[{", invalid, "triggers: must be a list"},
		{slices.Repeat([]vars{good}, 101), invalid, "the limit is 100"},
	} {
		assert.Contains(t, h.Fail(c.code, upsertJob, vars{"job": 1, "name": "Renamed", "enabled": false, "triggers": c.triggers}), c.want)
	}
	h.Fail(invalid, upsertJob, vars{"name": "Third", "triggers": []any{good, entry("once-ref", vars{"at": "2001-01-01T00:00:00Z"})}})
	assert.JSONEq(t, before, h.jobs().Raw)
	assert.Len(t, h.triggers("1").Array(), 2)
}

func TestOneTriggerOfAJob(t *testing.T) {
	h := start(t)
	loose := h.Trigger(h.dryAgent(), "item-created-ref", vars{"board_id": 7})
	other := h.Agent("Other", nil)
	h.Do(upsertJob, nil)
	const upsert = `mutation { upsert_trigger_on_job(agent_id: 1, job_id: 1, block_reference_id: "status-change-ref", %s) { trigger_id job_id node_id } }`
	const saved = `{"trigger_id": "2", "job_id": "1", "node_id": "2"}`
	assert.JSONEq(t, saved, h.do(upsert, `field_values: {board_id: 42, status: "Done"}`).Raw)
	assert.JSONEq(t, saved, h.do(upsert, `trigger_id: 2, enabled: false`).Raw)
	assert.JSONEq(t, `[["board_id=42, status=Done", true]]`, h.jobs().Get("0.triggers.#.[field_summary,paused]").Raw)
	assert.JSONEq(t, saved, h.do(upsert, `node_id: 2, field_values: {board_id: 43}`).Raw)
	assert.JSONEq(t, `[["board_id=43", true]]`, h.jobs().Get("0.triggers.#.[field_summary,paused]").Raw)
	assert.Contains(t, h.fail(invalid, upsert, `trigger_id: 2, node_id: 1`), "differs from trigger_id")
	assert.Contains(t, h.fail(notFound, upsert, `trigger_id: 9`), "trigger_id: ")

	const remove = `mutation { remove_trigger_from_job(agent_id: %s, job_id: 1, trigger_id: %s) { success } }`
	assert.Contains(t, h.fail(notFound, remove, "1", loose), "has no trigger")
	assert.Contains(t, h.fail(notFound, remove, other, "2"), "has no job")
	h.do(remove, "1", "2")
	assert.JSONEq(t, `[]`, h.jobs().Get("0.triggers").Raw)

	h.Do(upsertJob, vars{"job": 1, "triggers": slices.Repeat([]vars{entry("item-created-ref", vars{"board_id": 1})}, 100)})
	assert.Contains(t, h.fail(invalid, upsert, `field_values: {board_id: 42}`), "which is the limit")
}

func TestDeletingAnAgentRemovesItsJobs(t *testing.T) {
	h := start(t)
	h.dryAgent()
	h.Do(upsertJob, vars{"triggers": []vars{entry("schedule-ref", vars{"cron": "@daily"})}})
	h.do(`mutation { upsert_job_on_agent(agent_id: %s, name: "Stays") { success } }`, h.Agent("Other", nil))
	h.do(`mutation { delete_agent(id: 1) { id } }`)
	assert.Contains(t, h.fail(notFound, `{ agent_jobs(agent_id: 1) { name } }`), "was deleted")
	var left string
	require.NoError(t, storetest.Connect(t, h.place()).QueryRow("SELECT min(name) FROM jobs").Scan(&left))
	assert.Equal(t, "Stays", left)
}
