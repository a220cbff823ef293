package server_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/source/slack/slacktest"
)

func TestAGroupSharesOneRunAcrossARestart(t *testing.T) {
	s := startStepped(t)
	s.hook(s.dryAgent(), vars{"group_by": "body.pipeline_id", "group_quiet": "30s", "group_max_wait": "5m", "prompt": "Pipeline {body.pipeline_id}: {events}"})
	for job := range 12 {
		assert.Equal(t, "GROUPED", s.outcome(`{"pipeline_id": 7, "job": %d}`, job))
		if s.pass(time.Second); job == 5 {
			s.restart()
		}
	}
	s.send(`{"pipeline_id": 8, "job": 9007199254740993}`)
	s.pass(28 * time.Second)
	assert.Empty(t, s.prompts())
	s.pass(2 * time.Second)

	prompts := s.prompts()
	require.Len(t, prompts, 2)
	assert.Equal(t, "[0,1,2,3,4,5,6,7,8,9,10,11]", gjson.Get(strings.TrimPrefix(prompts[0], "Pipeline 7: "), "#.job").Raw)
	assert.Equal(t, `Pipeline 8: [{"pipeline_id":8,"job":9007199254740993}]`, prompts[1])
	decisions := s.decisions("")
	assert.Equal(t, counts{"STARTED": 2, "GROUPED": 11}, countEach(texts(decisions, "#.outcome")))
	assert.Equal(t, counts{"1": 12, "2": 1}, countEach(texts(decisions, "#.run_id")))
}

func TestAGroupClosesAtItsLongestWait(t *testing.T) {
	s := startStepped(t)
	s.hook(s.dryAgent(), vars{"group_quiet": "30s", "group_max_wait": "1m"})
	for i := range 4 {
		s.send(`%d`, i)
		s.pass(20 * time.Second)
	}
	assert.Equal(t, []string{"[0,\n1,\n2]"}, s.prompts())
}

func TestAGroupsPromptNamesEveryEventWhateverTheyHold(t *testing.T) {
	s := startStepped(t)
	s.hook(s.dryAgent(), vars{"group_by": "key", "prompt": "{events}"})
	for i := range 20 {
		s.send(`{"key": "\u0000%s", "log": "%s {events}", "job": %d}`, strings.Repeat("ü", 300), strings.Repeat("x", 70_000), i)
	}
	s.pass(time.Minute)
	prompts := s.prompts()
	require.Len(t, prompts, 1)
	assert.LessOrEqual(t, len(prompts[0]), 256<<10)
	assert.True(t, gjson.Valid(prompts[0]))
	assert.Len(t, gjson.Get(prompts[0], "#.job").Array(), 20)
}

func TestAGroupThatCannotRunIsAccountedFor(t *testing.T) {
	s := startStepped(t)
	node := s.hook(s.dryAgent(), vars{"group_by": "id"})
	for _, delivery := range []string{"a", "b", "b"} {
		s.post(s.door, "", `{"id": 1}`, "Idempotency-Key", delivery)
	}
	assert.Contains(t, s.send(`{}`).Get("decisions.0.reason").String(), "group_by: ")
	s.do(`mutation { pause_trigger(node_id: %s) { paused } }`, node)
	s.pass(time.Minute)
	assert.Equal(t, []string{"PAUSED", "PAUSED", "DUPLICATE", "TEMPLATE_ERROR"}, texts(s.decisions(""), "#.outcome"))

	s.do(`mutation { resume_trigger(node_id: %s) { paused } }`, node)
	assert.Equal(t, counts{"GROUPED": 2}, s.replay("outcome: PAUSED", false))
	s.do(`mutation { delete_route(node_id: %s) { success } }`, node)
	s.pass(time.Minute)
	assert.Len(t, s.decisions("outcome: NO_ROUTE").Array(), 2)
	assert.Empty(t, s.prompts())
}

func TestARateLimitCountsByKey(t *testing.T) {
	s := startStepped(t)
	s.hook(s.dryAgent(), vars{"rate_limit": "5 an hour", "rate_key": "body.issue"})
	for i := range 30 {
		s.send(`{"issue": 7}`)
		if s.pass(time.Second); i == 10 {
			s.restart()
		}
	}
	assert.Equal(t, "STARTED", s.outcome(`{"issue": 8}`))
	assert.Equal(t, counts{"STARTED": 6, "RATE_LIMITED": 25}, countEach(texts(s.decisions(""), "#.outcome")))
	assert.Equal(t, []string{"RATE_LIMIT"}, s.alerts())

	s.pass(time.Hour)
	assert.Equal(t, []string{"RATE_LIMIT over"}, s.alerts())
	assert.Equal(t, counts{"STARTED": 5, "RATE_LIMITED": 20}, s.replay("outcome: RATE_LIMITED", false))
}

func TestIgnoredSendersWakeNobody(t *testing.T) {
	s := startStepped(t)
	node := s.hook(s.dryAgent(), vars{"ignore_senders": " @CI-Doctor , 4711,"})
	for _, body := range []string{`{"user": {"username": "ci-doctor"}}`, `{"sender": {"login": "CI-Doctor"}}`, `{"event": {"userId": 4711}}`} {
		assert.Regexp(t, `FILTERED.*is in ignore_senders`, s.send("%s", body).Get("decisions").Raw, body)
	}
	assert.Empty(t, s.prompts())
	assert.Equal(t, "STARTED", s.outcome(`{"user": {"username": "ada"}, "text": "ci-doctor"}`))

	s.do(`mutation { update_trigger(node_id: %s, field_values: {sender_field: "by.name"}) { node_id } }`, node)
	assert.Equal(t, "FILTERED", s.outcome(`{"by": {"name": "ci-doctor"}}`))
	assert.Equal(t, "STARTED", s.outcome(`{"user": {"username": "ci-doctor"}}`))
}

func TestGuardsHoldForSlackMentions(t *testing.T) {
	w := startSlack(t, false)
	node := w.route(w.door, w.dryAgent(), vars{})
	w.Do(`mutation($id: ID!, $fields: JSON!) { update_trigger(node_id: $id, field_values: $fields) { node_id } }`,
		vars{"id": node, "fields": vars{"ignore_senders": "U0EVE", "rate_limit": "1/h", "rate_key": "user", "condition": `message.startsWith("go")`}})
	var got []string
	for _, m := range []slacktest.Message{{User: "U0EVE", Text: "go"}, {Text: "stop"}, {Text: "go"}, {Text: "go on"}} {
		_, event := w.mention(m)
		got = append(got, outcomes(event)...)
	}
	assert.Equal(t, []string{"FILTERED", "FILTERED", "STARTED", "RATE_LIMITED"}, got)
}

func TestASessionKeyContinuesOneSession(t *testing.T) {
	s := startStepped(t)
	model := s.costlyModel()
	s.hook(s.Agent("Reviewer", nil), vars{"session_key": "{body.project}!{body.mr}", "prompt": "{body.say}"})
	s.finish(`{"project": "a", "mr": 1, "say": "opened"}`)
	s.finish(`{"project": "b", "mr": 1, "say": "another"}`)
	s.restart()
	s.finish(`{"project": "a", "mr": 1, "say": "pushed"}`)
	assert.Equal(t, []string{"1", "2", "1"}, texts(s.decisions(""), "#.session_id"))
	assert.Len(t, lastCall(model).Turns, 3)
}

func TestConditions(t *testing.T) {
	s := startStepped(t)
	agent := s.dryAgent()
	s.hook(agent, vars{"condition": `body.id == 9007199254740993 || body.labels.exists(l, l.name == "bug" && headers["content-type"].endsWith("json"))`})
	for body, outcome := range map[string]string{
		`{"id": 9007199254740993}`:                              "STARTED",
		`{"id": 9007199254740992, "labels": []}`:                "FILTERED",
		`{"id": 1, "labels": [{"name": "a"}, {"name": "bug"}]}`: "STARTED",
	} {
		assert.Equal(t, outcome, s.outcome("%s", body), body)
	}
	held := s.send(`{"id": 1}`).Get("decisions.0")
	assert.Regexp(t, `HELD.*could not be judged: no such key: labels`, held.Raw)
	s.pass(0)
	assert.Equal(t, []string{"HELD_WORK"}, s.alerts())
	s.do(`mutation { release_runs(agent_id: %s) }`, agent)
	assert.Equal(t, "COMPLETED", s.ended(held.Get("run_id").String()).Get("status").String())

	s.hook(agent, vars{"path": "/costly", "condition": `body.all(a, body.all(b, body.all(c, a == c)))`})
	assert.Regexp(t, `HELD.*cost limit`, s.event(s.post(s.door, "/costly", "["+strings.Repeat("1,", 500)+"1]")).Get("decisions").Raw)
}

func TestWrongGuardsAreRefusedByName(t *testing.T) {
	s := startStepped(t)
	s.dryAgent()
	for says, wrong := range map[string]vars{
		"condition: .*line 1, column":                     {"condition": `body.a = 1`},
		"condition: .*undeclared reference to 'status'":   {"condition": `status == "failed"`},
		"condition: must be true or false":                {"condition": `1 + 1`},
		"condition: .*matches":                            {"condition": `path.matches("(")`},
		"rate_limit: .*such as 5/1h, not \"5\"":           {"rate_limit": "5"},
		"rate_limit: .*not \"0/1h\"":                      {"rate_limit": "0/1h"},
		"rate_limit: ":                                    {"rate_key": "id"},
		"group_by: .*not a field":                         {"group_by": "a and b"},
		"group_by: .*one event":                           {"group_by": "{events}"},
		"group_quiet: .*with its unit":                    {"group_quiet": "30"},
		"prompt: must use \\{events\\}":                   {"group_by": "id", "prompt": "{body}"},
		"prompt: uses \\{events\\}, which needs group_by": {"prompt": "{events}"},
		"ignore_senders: is missing":                      {"sender_field": "by"},
		"expect_event_every: must be at least 1s":         {"expect_event_every": "0s"},
	} {
		fields := vars{"connector_id": s.door.ID, "path": "/"}
		maps.Copy(fields, wrong)
		assert.Regexp(t, says, s.Fail(invalid, addTrigger, vars{"type": "webhook-ref", "fields": fields}))
	}
	for i, limit := range []string{"1/h", "1 / 1H", "1 per hour", "1 every 60m", "1 a day"} {
		path := fmt.Sprint("/", i)
		s.hook("1", vars{"path": path, "rate_limit": limit})
		s.post(s.door, path, `{}`)
		assert.Equal(t, []string{"RATE_LIMITED"}, outcomes(s.event(s.post(s.door, path, `{}`))), limit)
	}
}
