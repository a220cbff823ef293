package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func (h *harness) way(event any) (stages []string) {
	for _, stage := range h.do(`{ event(id: %v) { decisions { way { name passed detail } } } }`, event).Get("decisions.0.way").Array() {
		stages = append(stages, fmt.Sprintf("%s %s: %s", stage.Get("name"), stage.Get("passed"), stage.Get("detail")))
	}
	return stages
}

func TestAnEventShowsItsWayByTheRulesOfItsTime(t *testing.T) {
	s := startStepped(t)
	s.costlyModel()
	node := s.hook(s.Agent("Doctor", nil), vars{"filter": "status = failed and ref in main", "condition": "body.tries > 1", "group_quiet": "1s", "prompt": "{events}"})
	url, _ := s.listen(func(http.ResponseWriter, *http.Request) {})
	s.do(setReply, url, "")
	s.send(`{"status": "ok", "tries": 2}`)
	s.send(`{"status": "failed", "ref": "main", "tries": 2}`)
	s.send(`{"status": "failed", "ref": "main", "tries": 3}`)
	s.post(s.door, "", `{}`, "X-Webhook-Secret", "wrong")
	s.post(s.door, "/elsewhere", `{}`)
	s.pass(time.Second)
	s.log.Await(t, 1, "reply sent")
	s.do(`mutation { update_route(node_id: %s, input: {filter: "other = 1"}) { node_id } }`, node)

	const signed = "signature true: connector 1 verified the sender"
	assert.Equal(t, []string{signed, `rule false: status = failed: found "ok"`, "rule false: ref in main: found absent", "rule true: body.tries > 1: found true"}, s.way(1))
	assert.Equal(t, []string{
		signed, `rule true: status = failed: found "failed"`, `rule true: ref in main: found "main"`, "rule true: body.tries > 1: found true",
		`grouping true: it shares the run of event 2, as one of 2 in the group ""`, "prompt true: " + s.prompts()[0],
		"run true: run 1 of session 1 is COMPLETED", "reply true: reply 1 to " + url + " is SENT",
	}, s.way(3))
	assert.Contains(t, s.way(2)[4], "admission true: STARTED: it is the first of 2")
	assert.Regexp(t, `^\[signature false: [^]]+]$`, fmt.Sprint(s.way(4)))
	assert.Contains(t, s.way(5)[1], "route false: no route has the path /elsewhere")
	assert.Regexp(t, `^\[admission true.* prompt true: Hello run true`, fmt.Sprint(s.way(s.do(`mutation { start_session(agent_id: 1, text: "Hello") { id } }`).Get("id").Int()+4)))
}

func TestSearchFindsAnyIDOrText(t *testing.T) {
	s := startStepped(t)
	s.hook(s.dryAgent(), vars{"filter": "ref = main"})
	s.send(`{"ref": "main", "job": 9007199254740993, "note": "100%% Done"}`)
	s.pass(time.Hour)
	s.post(s.door, "?tag=nightly", `{"ref": "a_b"}`, "Idempotency-Key", "d-ab", "X-Runner", "hal")
	for arguments, found := range map[string][]string{
		`search: "9007199254740993"`: {"1"}, `search: "0% done"`: {"1"}, `search: "%"`: {"1"}, `search: "a_b", outcome: FILTERED`: {"2"},
		`search: " d-ab "`: {"2"}, `search: "hal"`: {"2"}, `search: "nightly"`: {"2"}, `search: "does not hold"`: {"2"}, `search: "m_in"`: nil,
		`from: "2030-01-07T09:00:00Z"`: {"2"}, `to: "2030-01-07T08:59:59Z", agent_id: 1`: {"1"},
	} {
		assert.Equal(t, found, texts(s.do(`{ events(%s) { items { id } } }`, arguments), "items.#.id"), arguments)
	}
}

func TestAReplaySkipsWhatHasRunUnlessForced(t *testing.T) {
	s := startStepped(t)
	agent := s.dryAgent()
	node := s.hook(agent, vars{"prompt": "{body.nmae} {headers.x-by}"})
	s.hook(agent, vars{"prompt": "other"})
	s.post(s.door, "", `{"name": "a"}`, "X-By", "hal", "Idempotency-Key", "d-1")
	s.post(s.door, "", `{"name": "b"}`, "X-By", "hal")
	s.post(s.door, "", `{}`, "X-Webhook-Secret", "wrong")
	s.do(`mutation { update_route(node_id: %s, input: {prompt: "{body.name} {headers.x-by}"}) { node_id } }`, node)

	assert.Equal(t, counts{"STARTED": 2, "DUPLICATE": 2}, s.replay("connector_id: 1", false))
	s.restart()
	assert.Equal(t, counts{"DUPLICATE": 4}, s.replay("ids: [1, 5]", false), "event 5 is the replay of 2")
	assert.Equal(t, []string{"DUPLICATE", "DUPLICATE"}, outcomes(s.event(s.post(s.door, "", `{"name": "a"}`, "X-By", "hal", "Idempotency-Key", "d-1"))))
	assert.Equal(t, counts{"STARTED": 1}, s.replay("ids: [1], node_id: "+node, true))
	assert.Equal(t, []string{"other", "other", "a hal", "b hal", "a hal"}, s.prompts())
	assert.Equal(t, "signature true: a replay of event 2", s.way(5)[0])

	s.wake(agent, "Go")
	for selection, says := range map[string]string{
		``: "would replay every event", `ids: [3]`: "a refused request cannot", `ids: [10]`: "not a webhook", `ids: [1], outcome: HELD`: "goes only with",
	} {
		assert.Contains(t, s.fail(invalid, `mutation { replay_events(selection: {%s}) { unreadable } }`, selection), says)
	}
}

func (h *harness) audit(arguments string) gjson.Result {
	return h.do(`{ audit_log(limit: 500, %s) { items { token_name operation arguments changed } } }`, arguments).Get("items|@reverse")
}

func TestTheAuditLogTellsWhichTokenChangedWhat(t *testing.T) {
	h := start(t)
	h.costlyModel()
	token := h.do(`mutation { create_token(name: "Ops", role: OPERATOR) { id token } }`)
	operator := h.as(token.Get("token").String())
	operator.Agent("Scout", nil)
	operator.Fail(invalid, fmt.Sprintf(setBudget, "1", "tokens_per_day: -1"), nil)
	operator.Do(fmt.Sprintf(setBudget, "1", "tokens_per_day: 5"), nil)
	operator.Fail(forbidden, `{ audit_log { total } }`, nil)
	assert.JSONEq(t, `[
		{"token_name": "Ops", "operation": "create_blank_agent", "arguments": {"input": {"name": "Scout"}}, "changed": ["created agent 1"]},
		{"token_name": "Ops", "operation": "activate_agent", "arguments": {"id": "1"}, "changed": ["changed agent 1"]},
		{"token_name": "Ops", "operation": "set_agent_budget", "arguments": {"agent_id": 1, "input": {"tokens_per_day": 5}}, "changed": ["changed agent 1"]}
	]`, h.audit("token_id: "+token.Get("id").String()).Raw)
	h.tools().do("manage_agent", `{"action": "deactivate", "agent_id": 1}`)
	h.tools().do("manage_agent", `{"action": "get", "agent_id": 1}`)
	assert.Equal(t, `["deactivate_agent",{"agent_id":"1"},["changed agent 1"]]`, h.audit("").Get("@reverse|0|[operation,arguments,changed]").Raw)
	assert.Equal(t, "create_provider", h.audit("").Get("0.operation").String())
	assert.NotContains(t, h.audit("").Raw, modelKey)
}

func TestFigures(t *testing.T) {
	s := startStepped(t)
	s.costlyModel()
	s.do(`mutation { set_model_price(model: "small", input_per_million: 500, output_per_million: 100) { model } }`)
	agent := s.spender("tokens_per_day: 5000")
	s.hook(agent, vars{"filter": "id exists", "group_by": "id"})
	s.post(s.door, "/elsewhere", `{}`)
	for _, body := range []string{`{}`, `{"id": 1}`, `{"id": 1}`, `{"id": 2}`} {
		s.send("%s", body)
	}
	s.pass(time.Hour)
	s.log.Await(t, 1, "run held")
	s.log.Await(t, 1, "run ended")
	assert.JSONEq(t, `[
		["2030-01-07T08:00:00Z", null, [["NO_ROUTE", 1]], [], 0, 0, 0],
		["2030-01-07T08:00:00Z", "1", [["FILTERED", 1], ["GROUPED", 1], ["HELD", 1], ["STARTED", 1]], [], 0, 0, 0],
		["2030-01-07T09:00:00Z", "1", [], [["COMPLETED", 1]], 500, 2500, 0.5]
	]`, s.do(`{ figures { hour agent_id events { outcome count } runs { status count } input_tokens output_tokens cost } }`).
		Get("#.[hour,agent_id,events.#.[outcome,count],runs.#.[status,count],input_tokens,output_tokens,cost]").Raw)
	assert.Len(t, s.do(`{ figures(agent_id: 1, to: "2030-01-07T08:30:00Z") { hour } }`).Array(), 1)
}

func TestQueuesAndComingTicks(t *testing.T) {
	s := startStepped(t)
	s.heldModel()
	agent := s.Agent("Busy", vars{"max_concurrent_runs": 1})
	for range 3 {
		s.wake(agent, "Go")
		s.pass(5 * time.Second)
	}
	queue := s.do(`{ queues { agent_id age_seconds runs { status count } } }`)
	assert.Equal(t, []string{"1", "10", "2", "1"}, texts(queue, `0.[agent_id,age_seconds,runs.#(status=="QUEUED").count,runs.#(status=="RUNNING").count]`))

	s.Trigger(agent, "schedule-ref", vars{"cron": "*/20 * * * *"})
	s.do(`mutation { pause_trigger(node_id: %s) { paused } }`, s.Trigger(s.dryAgent(), "once-ref", vars{"at": "2030-01-07T08:30:00Z"}))
	assert.Equal(t, `[["2030-01-07T08:20:00Z","1",true],["2030-01-07T08:30:00Z","2",false],["2030-01-07T08:40:00Z","1",true]]`,
		s.do(`{ upcoming_ticks(limit: 3) { at agent_id will_fire } }`).Get("#.[at,agent_id,will_fire]").Raw)
	assert.Len(t, s.do(`{ upcoming_ticks(agent_id: 1, until: "2030-01-07T10:00:00Z") { at } }`).Array(), 6)
}
