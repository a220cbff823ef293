package server_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/internal/store/storetest"
	"rouse/server"
)

func TestAnAgentsOwnVerdictIsFoundWhereModelsPutIt(t *testing.T) {
	h := start(t)
	h.model(func(call modeltest.Call) modeltest.Answer { return modeltest.Answer{Text: call.Last().Text} })
	agent := h.Agent("Echo", nil)
	for answer, want := range map[string]string{
		"<think>hm</think>\nCANNOT_COMPLETE no log":      "failure",
		"I tried.\n**CANNOT_COMPLETE**: no access":       "failure",
		"<think>CANNOT_COMPLETE?</think>Fixed.":          "success",
		"The job printed CANNOT_COMPLETE, and I see why": "success",
		"<think>hm</think>NOTHING_TO_REPORT":             "nothing_to_report",
		"NOTHING_TO_REPORT\n\nAll green.":                "nothing_to_report",
	} {
		run := h.ended(h.wake(agent, answer))
		assert.Equal(t, want, run.Get("outcome_status").String(), answer)
		assert.NotContains(t, run.Get("summary").String(), "<think>")
	}
}

func TestImpossibleTasksDoNotPauseATrigger(t *testing.T) {
	h := start(t)
	h.model(modeltest.Sequence(modeltest.Answer{Text: "CANNOT_COMPLETE: there is no log"}))
	door := h.Connector("TOKEN")
	h.route(door, h.Agent("Doctor", nil), vars{})
	for range 5 {
		event := h.event(h.post(door, "", "{}"))
		if assert.Equal(t, []string{"STARTED"}, outcomes(event)) {
			assert.Equal(t, "FAILED", h.ended(event.Get("decisions.0.run_id").String()).Get("status").String())
		}
	}
}

func TestAnEditKeepsATriggersReplyURL(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	const upsert = `mutation { upsert_job_on_agent(agent_id: %s, %s, triggers: [{block_reference_id: "webhook-ref", field_values: {connector_id: %s, %s}}]) { job_id } }`
	job := h.do(upsert, agent, `name: "Watch"`, door.ID, `path: "/job"`).Get("job_id").String()
	const secret = `secret: "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="`
	assert.Contains(t, h.fail(invalid, `mutation { set_trigger_reply(node_id: 1, %s) { url } }`, secret), "url")
	h.do(`mutation { set_trigger_reply(node_id: 1, url: "http://127.0.0.1:9/reply") { url } }`)

	h.do(`mutation { set_trigger_reply(node_id: 1, %s) { url } }`, secret)
	h.do(upsert, agent, "job_id: "+job, door.ID, `path: "job", prompt: "Look"`)
	assert.JSONEq(t, `[{"node_id": "1", "prompt": "Look", "reply_url": "http://127.0.0.1:9/reply"}]`, h.do(`{ routes { node_id prompt reply_url } }`).Raw)
}

func TestSlipsThatWouldPassUnnoticedAreRefused(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	const route = `mutation { create_route(input: {agent_id: %s, connector_id: %s, filter: %q}) { node_id } }`
	assert.Contains(t, h.fail(invalid, route, agent, door.ID, "ref != main, master"), "a != rule for each")
	assert.Contains(t, h.fail(invalid, route, agent, door.ID, "ref not in main"), "a != rule for each")
	h.do(route, agent, door.ID, `title != "Hello, world"`)
	assert.Contains(t, h.fail(invalid, `{ schedule_preview(cron: "0 9 * * *", timezone: "EST") }`), "America/New_York")
}

func TestMoreHeldRunsThanAPageAreAllDropped(t *testing.T) {
	h := start(t)
	agent, door := h.Agent("Busy", vars{"runs_per_hour": 1, "provider_id": h.Provider(vars{"name": "Dry", "kind": "DRY_RUN"})}), h.Connector("TOKEN")
	for range 26 {
		h.route(door, agent, vars{})
	}
	for range 20 {
		h.post(door, "", "{}")
	}
	assert.EqualValues(t, 1, h.do(`mutation { release_runs(agent_id: %s, run_ids: [2, 2]) }`, agent).Int())
	assert.EqualValues(t, 518, h.do(`mutation { drop_runs(agent_id: %s) }`, agent).Int())
	assert.Zero(t, h.do(`mutation { release_runs(agent_id: %s) }`, agent).Int())
}

func TestDroppedAndUnrelatedEventsStayOutOfAConversation(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: "Done."}))
	agent, door := h.Agent("Doctor", nil), h.Connector("TOKEN")
	h.Trigger(agent, "webhook-ref", vars{"connector_id": door.ID, "path": "/", "session_key": "{body.k?}", "condition": "body.ok", "prompt": "msg {body.i}"})
	h.post(door, "", `{"k":1,"i":1}`)
	h.do(`mutation { drop_runs(agent_id: %s) }`, agent)
	for _, body := range []string{`{"k":1,"i":2,"ok":true}`, `{"k":null,"i":3,"ok":true}`, `{"k":null,"i":4,"ok":true}`} {
		h.ended(h.event(h.post(door, "", body)).Get("decisions.0.run_id").String())
	}
	require.Len(t, model.Calls(), 3)
	for _, call := range model.Calls() {
		assert.Len(t, call.Turns, 1, call.Last().Text)
	}
}

func TestSearchSeesThroughEscapes(t *testing.T) {
	h := start(t)
	h.post(h.Connector("TOKEN"), "", `{"t":"Za\u017c\u00f3\u0142\u0107 \ud83d\ude80 https:\/\/x.test\/a \"so\""}`)
	for text, want := range map[string]int{"Zażółć 🚀": 1, "https://x.test/a": 1, `"so"`: 1, "Zażółw": 0} {
		assert.EqualValues(t, want, h.Do(`query($text: String) { events(search: $text) { total } }`, vars{"text": text}).Get("total").Int(), text)
	}
}

func TestALengthOfTimeIsNeverGuessed(t *testing.T) {
	var span server.Span
	require.ErrorContains(t, span.UnmarshalText([]byte("1M")), "minutes or months")
	require.NoError(t, span.UnmarshalText([]byte("2 days 3 Hours 5 min")))
	assert.Equal(t, 51*time.Hour+5*time.Minute, time.Duration(span))
}

func TestAServerWhoseKeyWasResetWritesNothing(t *testing.T) {
	h := start(t)
	_, err := storetest.Connect(t, h.place()).Exec("UPDATE meta SET key_check = 'another'")
	require.NoError(t, err)
	h.fail("ServiceUnavailable", `mutation { create_connector(input: {name: "Door", kind: WEBHOOK}) { id } }`)
	h.log.Await(t, 1, "encryption key was reset")
}
