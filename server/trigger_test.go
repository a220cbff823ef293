package server_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const addTrigger = `mutation($type: ID!, $fields: JSON) { add_trigger_to_agent(agent_id: 1, block_reference_id: $type, field_values: $fields) { node_id } }`

func (h *harness) triggers(agent string) gjson.Result {
	return h.do(`{ agent_active_triggers(agent_id: %s) { node_id block_reference_id description field_summary field_values next_fire_at url } }`, agent)
}

func TestEveryTypeTakesItsFieldsInEveryForm(t *testing.T) {
	h := start(t, newClock().use)
	agent := h.Agent("Scout", nil)
	h.Connector("TOKEN")
	var types []string
	for _, c := range []struct {
		kind, required, summary, next string
		fields                        vars
	}{
		{"schedule-ref", `["cron"]`, "cron=0 9 * * *, timezone=Asia/Tokyo", "2030-01-08T00:00:00Z", vars{"cron": "0 9 * * *", "timezone": "Asia/Tokyo"}},
		{"once-ref", `["at"]`, "at=2030-02-01T10:00:00+01:00", "2030-02-01T09:00:00Z", vars{"at": "2030-02-01T10:00:00+01:00"}},
		{"webhook-ref", `["connector_id","path"]`, "connector_id=1, path=/ci, filter=a = 1 and b = 2", "", vars{"connector_id": 1, "path": "/ci", "filter": "a = 1\nb = 2"}},
		{"status-change-ref", `["board_id"]`, "board_id=42, status=Done", "", vars{"board_id": "42", "status": "Done"}},
		{"column-change-ref", `["board_id"]`, "board_id=9007199254740993, column_id=due", "", vars{"board_id": 9007199254740993, "column_id": "due"}},
		{"item-created-ref", `["board_id"]`, "board_id=42", "", vars{"board_id": 42}},
		{"update-created-ref", `["board_id"]`, "board_id=42, prompt=Read {body}", "", vars{"board_id": "42", "prompt": "Read {body}"}},
	} {
		types = append(types, c.kind)
		entry := h.do(`{ agent_triggers_catalog(block_reference_ids: [%q, "other"]) { required_fields { field_key optional depends_on } } }`, c.kind)
		require.Len(t, entry.Array(), 1)
		assert.JSONEq(t, c.required, entry.Get("0.required_fields.#(optional==false)#.field_key").Raw)

		pairs, literal := vars{}, ""
		for key, value := range c.fields {
			pairs[key] = vars{"value": value, "label": "As people see it"}
			literal += fmt.Sprintf("%s: %#v ", key, value)
		}
		text, err := json.Marshal(pairs)
		require.NoError(t, err)
		for _, fields := range []any{c.fields, pairs, string(text)} {
			h.Do(addTrigger, vars{"type": c.kind, "fields": fields})
		}
		h.do(`mutation { add_trigger_to_agent(agent_id: 1, block_reference_id: %q, field_values: {%s}) { success } }`, c.kind, literal)

		listed := h.triggers(agent).Get(`#(block_reference_id=="` + c.kind + `")#`).Array()
		require.Len(t, listed, 4)
		for _, trigger := range listed {
			assert.Equal(t, []string{c.summary, c.next}, texts(trigger, "[field_summary,next_fire_at]"))
		}
	}
	assert.Equal(t, types, texts(h.do(`{ agent_triggers_catalog { block_reference_id } }`), "#.block_reference_id"))
}

func TestBadTriggerIsNamedAndNotStored(t *testing.T) {
	h := start(t, newClock().use)
	agent := h.Agent("Scout", nil)
	h.Connector("TOKEN")
	for _, c := range []struct{ kind, fields, code, want string }{
		{"schedule-ref", `{"cron": "0 9 31 6 *"}`, invalid, `^cron: .*never`},
		{"schedule-ref", `{"cron": "CRON_TZ=UTC"}`, invalid, `^cron: `},
		{"schedule-ref", `{"cron": "61 * * * *"}`, invalid, `^cron: .*61`},
		{"schedule-ref", `{"cron": "@daily", "timezone": "Mars/Base"}`, invalid, `^timezone: .*Mars/Base`},
		{"schedule-ref", `{"cron": "@daily", "timzone": "UTC"}`, invalid, `^timzone: .*did you mean timezone`},
		{"schedule-ref", `null`, invalid, `^cron: is missing`},
		{"schedule-ref", `[]`, invalid, `^field_values: must be an object`},
		{"schedule-ref", `{"cron": `, invalid, `^field_values: must be an object`},
		{"once-ref", `{"at": "2030-01-07T08:00:00Z"}`, invalid, `^at: must be in the future`},
		{"webhook-ref", `{"connector_id": 9, "path": "/"}`, notFound, `^connector_id: .*"9"`},
		{"webhook-ref", `{"connector_id": 1, "path": "/", "filter": "status ~ failed"}`, invalid, `^filter: .*~`},
		{"webhook-ref", `{"connector_id": 1, "path": "/", "prompt": "{payload}"}`, invalid, `^prompt: .*\{body\}`},
		{"status-change-ref", `{"board_id": "Sales"}`, invalid, `^board_id: .*Sales`},
		{"status-ref", `{}`, notFound, `^block_reference_id: .*status-change-ref`},
	} {
		assert.Regexp(t, c.want, h.Fail(c.code, addTrigger, vars{"type": c.kind, "fields": c.fields}))
	}
	assert.Empty(t, h.triggers(agent).Array())
}

func TestRemovingATrigger(t *testing.T) {
	h := start(t)
	mine, other := h.Agent("Mine", nil), h.Agent("Other", nil)
	node := h.Trigger(mine, "item-created-ref", vars{"board_id": 1})
	const remove = `mutation { remove_trigger_from_agent(agent_id: %s, node_id: %q) { success } }`
	assert.Contains(t, h.fail(invalid, remove, mine, "item-created-ref"), "is a block_reference_id")
	assert.Contains(t, h.fail(notFound, remove, other, node), "has no trigger")
	assert.Contains(t, h.fail(invalid, `mutation { delete_route(node_id: %s) { success } }`, node), "not a route")
	assert.Len(t, h.triggers(mine).Array(), 1)

	assert.True(t, h.do(remove, mine, node).Get("success").Bool())
	assert.Empty(t, h.triggers(mine).Array())
	h.fail(notFound, remove, mine, node)
	assert.NotEqual(t, node, h.Trigger(mine, "item-created-ref", vars{"board_id": 1}))
}

func TestDescriptionSaysWhyATriggerCannotFire(t *testing.T) {
	h := start(t)
	h.do(`mutation { create_blank_agent { id } }`)
	h.Trigger("1", "item-created-ref", vars{"board_id": 1})
	h.do(`mutation { pause_trigger(node_id: 1) { paused } }`)
	for _, step := range [][2]string{
		{"it is paused", `resume_trigger(node_id: 1)`},
		{"the agent is inactive", `activate_agent(id: 1)`},
		{"there is no MONDAY connector", `create_connector(input: {name: "Boards", kind: WEBHOOK, scheme: MONDAY})`},
	} {
		assert.Contains(t, h.triggers("1").Get("0.description").String(), "cannot fire now: "+step[0])
		h.do(`mutation { %s { __typename } }`, step[1])
	}
	assert.NotContains(t, h.triggers("1").Get("0.description").String(), "cannot fire")
}

func TestEditingATrigger(t *testing.T) {
	h := start(t, newClock().use)
	agent := h.dryAgent()
	h.Trigger(agent, "schedule-ref", vars{"cron": "0 9 * * *", "prompt": "Report"})
	const update = `mutation { update_trigger(node_id: 1, field_values: %s) { field_summary next_fire_at } }`
	for _, step := range [][3]string{
		{`{timezone: "America/New_York", prompt: null}`, "cron=0 9 * * *, timezone=America/New_York", "2030-01-07T14:00:00Z"},
		{`{schedule: {type: Weekly, hour: 6, days: [0]}, timezone: ""}`, "type=Weekly, hour=6, days=0", "2030-01-13T06:00:00Z"},
	} {
		assert.Equal(t, step[1:], texts(h.do(update, step[0]), "@values"))
	}
	before := h.triggers(agent).Raw
	h.fail(invalid, update, `{cron: "soon", prompt: "Other"}`)
	assert.Equal(t, before, h.triggers(agent).Raw)
}

func TestFiringATriggerByHand(t *testing.T) {
	h := start(t, newClock().use)
	agent := h.dryAgent()
	tick := h.Trigger(agent, "schedule-ref", vars{"cron": "0 9 * * *", "prompt": "For {scheduled_at}"})
	route := h.route(h.Connector("TOKEN"), agent, vars{"filter": "job = other", "prompt": "See {body.job}"})
	h.do(`mutation { pause_trigger(node_id: %s) { paused } }`, tick)
	const fire = `mutation { fire_trigger(node_id: %s, body: %s) { decisions { outcome session_id } } }`

	assert.Equal(t, "For 2030-01-07T08:00:00Z", h.prompt(h.do(fire, tick, "null")))
	assert.Equal(t, "2030-01-07T09:00:00Z", h.triggers(agent).Get("0.next_fire_at").String())
	assert.Equal(t, "See lint", h.prompt(h.do(fire, route, `"{\"job\": \"lint\"}"`)))
	assert.Equal(t, []string{"TEMPLATE_ERROR"}, outcomes(h.do(fire, route, "null")))
	assert.Contains(t, h.fail(invalid, fire, tick, `"{}"`), "no body")
}

func TestTheTimerFiresSchedules(t *testing.T) {
	h := start(t)
	node := h.Trigger(h.dryAgent(), "schedule-ref", vars{"cron": "* * * * * *", "prompt": "{scheduled_at}"})
	run := h.ended("1")
	assert.Equal(t, []string{"COMPLETED", "SCHEDULE"}, texts(run, "[status,source]"))
	assert.Equal(t, []string{node, run.Get("summary").String()}, texts(h.do(`{ session(id: 1) { node_id scheduled_at } }`), "@values"))
}

func TestAStartCatchesUpOnTicks(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	agent := h.dryAgent()
	h.Trigger(agent, "once-ref", vars{"at": "2030-01-07 08:30", "prompt": "{scheduled_at}"})
	h.stop()
	clock.Advance(time.Hour)
	h.restart()
	assert.Equal(t, "2030-01-07T08:30:00Z", h.ended("1").Get("summary").String())
	assert.Contains(t, h.triggers(agent).Get("0.description").String(), "its last tick has passed")
}

func TestSchedulePreview(t *testing.T) {
	h := start(t, newClock().use)
	assert.JSONEq(t, `["2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"]`,
		h.do(`{ schedule_preview(cron: "30 2 * * *", timezone: "Europe/Warsaw", after: "2027-10-30T12:00Z", count: 2) }`).Raw)
	assert.Equal(t, []string{"5", "2030-01-07T09:00:00Z"}, texts(h.do(`{ schedule_preview(cron: "@hourly") }`), "[#,0]"))
	for field, value := range map[string]string{"count": "1001", "timezone": `"Mars/Base"`, "after": `"soon"`} {
		assert.Regexp(t, "^"+field+": ", h.fail(invalid, `{ schedule_preview(cron: "@daily", %s: %s) }`, field, value))
	}
}
