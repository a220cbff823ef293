package trigger_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/match"
	"rouse/internal/trigger"
)

// compile takes fields, written as JSON, the way that add_trigger_to_agent does.
func compile(t *testing.T, kind, text string) (*trigger.Compiled, error) {
	var given map[string]any
	require.NoError(t, json.Unmarshal([]byte(text), &given))
	fields, err := trigger.Lookup(kind).Merge(nil, given)
	if err != nil {
		return nil, err
	}
	return trigger.Compile(&core.Trigger{Type: kind, Fields: fields})
}

func TestTimetables(t *testing.T) {
	monday := time.Date(2030, 1, 7, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ kind, fields, next, summary string }{
		{trigger.Schedule, `{" Cron ": " @daily ", "timezone": null}`, "2030-01-08T00:00:00Z", "cron=@daily"},
		{trigger.Schedule, `{"schedule": {"type": "Daily", "hour": 0}}`, "2030-01-08T00:00:00Z", "type=Daily, hour=0"},
		{trigger.Schedule, `{"schedule": {"type": "weekly", "hour": "9", "minute": 30, "days": [0, 6]}}`, "2030-01-12T09:30:00Z", "type=weekly, hour=9, minute=30, days=0/6"},
		{trigger.Schedule, `{"schedule": {"value": {"type": "Monthly", "hour": 1, "days": [31]}, "label": "End"}}`, "2030-01-31T01:00:00Z", "type=Monthly, hour=1, days=31"},
		{trigger.Schedule, `{"schedule": "{\"type\": \"Daily\", \"hour\": 14}", "timezone": "Europe/Warsaw"}`, "2030-01-07T13:00:00Z", "type=Daily, hour=14, timezone=Europe/Warsaw"},
		{trigger.Once, `{"at": "2030-06-01 09:00", "timezone": "Europe/Warsaw"}`, "2030-06-01T07:00:00Z", "at=2030-06-01 09:00, timezone=Europe/Warsaw"},
	} {
		compiled, err := compile(t, c.kind, c.fields)
		require.NoError(t, err, c.fields)
		next := compiled.Ticks.Next(monday)
		assert.Equal(t, c.next, core.At(next).String())
		assert.Equal(t, c.summary, trigger.Summary(compiled.Trigger))
		count, last := compiled.Ticks.Span(monday, next)
		assert.True(t, count == 1 && last.Equal(next), c.fields)
	}
}

func TestAWrongFieldIsNamed(t *testing.T) {
	for _, c := range []struct{ kind, fields, want string }{
		{trigger.Schedule, `{"cron": " "}`, "^cron: is missing"},
		{trigger.Schedule, `{"cron": "@daily", "CRON": "@hourly"}`, "^cron: is given twice"},
		{trigger.Schedule, `{"cron": ["@daily"]}`, "^cron: must be a string"},
		{trigger.Schedule, `{"cron": {"label": "Daily"}}`, "^cron: must be a string"},
		{trigger.Schedule, `{"cron": "@daily", "schedule": {"type": "Daily", "hour": 9}}`, "^schedule: .*only one"},
		{trigger.Schedule, `{"cron": "@daily", "overlap": true}`, "^overlap: must be skip or allow"},
		{trigger.Schedule, `{"cron": "@daily", "catch_up": 30}`, "^catch_up: .*unit"},
		{trigger.Schedule, `{"cron": "@daily", "prompt": "{body}"}`, "^prompt: "},
		{trigger.Schedule, `{"schedule": {"type": "Hourly", "hour": 9}}`, "^schedule: type must be"},
		{trigger.Schedule, `{"schedule": {"type": "Daily"}}`, "^schedule: needs an hour"},
		{trigger.Schedule, `{"schedule": {"type": "Daily", "hour": 24}}`, "^schedule: needs an hour"},
		{trigger.Schedule, `{"schedule": {"type": "Daily", "hour": 9, "minute": 1.5}}`, "^schedule: needs a minute"},
		{trigger.Schedule, `{"schedule": {"type": "Daily", "hour": 9, "days": [1]}}`, "^schedule: .*no days"},
		{trigger.Schedule, `{"schedule": {"type": "Weekly", "hour": 9}}`, "^schedule: needs days"},
		{trigger.Schedule, `{"schedule": {"type": "Monthly", "hour": 9, "days": [1, 0]}}`, "^schedule: needs days"},
		{trigger.Schedule, `{"schedule": {"type": "Daily", "hours": 9}}`, "^schedule: .*hours"},
		{trigger.Schedule, `{"schedule": "{\"type\": \"Daily\", \"hour\": 9}, {\"type\": \"Daily\", \"hour\": 17}"}`, "^schedule: .*one object"},
		{trigger.Once, `{"at": "tomorrow"}`, "^at: "},
		{trigger.Once, `{"at": "2030-06-01 09:00", "timezone": "Mars/Base"}`, "^timezone: "},
		{trigger.Webhook, `{"connector_id": 1}`, "^path: is missing"},
		{trigger.Webhook, `{"connector_id": 1, "path": "https://rouse.example/hooks/1/ci"}`, "^path: "},
		{trigger.Webhook, `{"connector_id": 1, "path": "/ci?x=1"}`, "^path: "},
		{trigger.Webhook, `{"connector_id": 1, "path": "/ci/*"}`, "^path: "},
		{trigger.Webhook, `{"connector_id": 1, "path": "/ci/../cd"}`, "^path: "},
		{trigger.ItemCreated, `{"board_id": 4.2}`, "^board_id: "},
		{trigger.ItemCreated, `{"boardId": 42}`, "^boardId: .*did you mean board_id"},
	} {
		_, err := compile(t, c.kind, c.fields)
		var mistake *core.Error
		require.ErrorAs(t, err, &mistake, c.fields)
		assert.Regexp(t, c.want, mistake.Error())
	}
}

func TestMergeLeavesTheOldFieldsAlone(t *testing.T) {
	old := map[string]string{"schedule": `{"type":"Daily","hour":9}`, "timezone": "UTC", "overlap": "allow"}
	merged, err := trigger.Lookup(trigger.Schedule).Merge(old, map[string]any{"cron": "@daily", "timezone": nil, "prompt": " Go\n"})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"cron": "@daily", "overlap": "allow", "prompt": " Go\n"}, merged)
	assert.Equal(t, map[string]string{"schedule": `{"type":"Daily","hour":9}`, "timezone": "UTC", "overlap": "allow"}, old)
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "90s": 90 * time.Second, "1H 30M": 90 * time.Minute, "2d": 48 * time.Hour, "1d12h": 36 * time.Hour} {
		got, err := trigger.ParseDuration("wait", text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "5", "-1h", "1d-1h", "1w", "9999d2562047h"} {
		_, err := trigger.ParseDuration("wait", text)
		assert.ErrorContains(t, err, "wait: ", text)
	}
}

func TestCleanPath(t *testing.T) {
	for path, want := range map[string]string{"": "/", "//": "/", "ci": "/ci", "/ci//jobs/": "/ci/jobs"} {
		assert.Equal(t, want, trigger.CleanPath(path))
	}
}

func TestBoardEvents(t *testing.T) {
	const change, done = `"type":"update_column_value","columnId":"stage",`, `"value":{"label":{"text":"Done"}}`
	for _, c := range []struct{ kind, fields, event, reason string }{
		{trigger.StatusChange, ``, change + `"columnType":"color","value":null`, ""},
		{trigger.StatusChange, `,"status":"done","column_id":"stage"`, change + `"columnType":"status",` + done, ""},
		{trigger.StatusChange, ``, change + done, ""},
		{trigger.StatusChange, `,"status":"Stuck"`, change + done, `body.event.value.label.text must be "Stuck", but it is "Done"`},
		{trigger.StatusChange, ``, change + `"columnType":"date"`, `body.event.columnType must be "color", but it is "date"`},
		{trigger.StatusChange, ``, change + `"value":{"date":"2030-01-01"}`, `body.event.columnType must be "color", but it is absent`},
		{trigger.ColumnChange, ``, change + `"columnType":"date"`, ""},
		{trigger.ColumnChange, `,"column_id":"due"`, change + done, `body.event.columnId must be "due", but it is "stage"`},
		{trigger.ItemCreated, ``, `"type":"create_pulse"`, ""},
		{trigger.UpdateCreated, ``, `"type":"create_pulse"`, `body.event.type must be "create_update", but it is "create_pulse"`},
	} {
		compiled, err := compile(t, c.kind, `{"board_id":"042"`+c.fields+`}`)
		require.NoError(t, err)
		in := &match.Input{Body: `{"event":{"boardId":42,` + c.event + `}}`, JSON: true}
		assert.Equal(t, compiled.BoardID, trigger.BoardOf(in))
		ok, reason := compiled.Match(in)
		assert.Equal(t, []any{c.reason == "", c.reason}, []any{ok, reason}, c)
	}
}
