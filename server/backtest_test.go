package server_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const testTrigger = `query($draft: TriggerDraft!, $body: String!) {
	test_trigger(draft: $draft, body: $body, headers: {X_Kind: "job"}) { outcome reason prompt checks { rule found passed } } }`

func (h *harness) backtest(draft vars) gjson.Result {
	return h.Do(`query($draft: TriggerDraft!) { backtest(draft: $draft) { events unreadable runs actual_runs outcomes { outcome count }
		difference_count differences { event_id actual outcome } sample_prompts estimate { runs tokens } } }`, vars{"draft": draft})
}

func TestADraftIsTriedOnAPastedBody(t *testing.T) {
	s := startStepped(t)
	draft := vars{"field_values": vars{"connector_id": s.door.ID, "path": "/ci", "filter": "status = failed and headers.x_kind = job", "prompt": "Look at {body.job}"}}
	try := func(body string) gjson.Result { return s.Do(testTrigger, vars{"draft": draft, "body": body}) }
	assert.Equal(t, []string{"STARTED", "Look at 9007199254740993"}, texts(try(` {"status": "failed", "job": 9007199254740993}`), "[outcome,prompt]"))
	assert.Equal(t, "TEMPLATE_ERROR", try(`{"status": "failed"}`).Get("outcome").String())
	assert.Equal(t, `["FILTERED",[["absent",false],["\"job\"",true]]]`, try(`{}`).Get("[outcome,checks.#.[found,passed]]").Raw)
	assert.Contains(t, try(`{"status": "failed",}`).Get("reason").String(), "the body is not JSON")

	draft = vars{"block_reference_id": "item-created-ref", "field_values": vars{"board_id": 42, "group_by": "event.boardId"}}
	assert.Equal(t, `[{"event":{"boardId":42,"type":"create_pulse"}}]`, try(`{"event": {"boardId": 42, "type": "create_pulse"}}`).Get("prompt").String())
	assert.Contains(t, s.Fail(invalid, testTrigger, vars{"draft": vars{"block_reference_id": "schedule-ref"}, "body": ""}), "schedule_preview")
	assert.Empty(t, s.decisions("").Array())
}

func TestABacktestComparesADraftWithWhatHappened(t *testing.T) {
	s := startStepped(t)
	model := s.costlyModel()
	node := s.hook(s.Agent("Doctor", nil), vars{"filter": "n <= 3", "prompt": "Job {body.n}"})
	for n := range 6 {
		s.send(`{"n": %d}`, n+1)
	}
	s.post(s.door, "/elsewhere", `{"n": 9}`)
	s.post(s.door, "", `{"n": 9}`, "X-Webhook-Secret", "wrong")
	s.log.Await(t, 3, "run ended")
	for events, partial := range map[int]bool{7: true, 8: false} {
		assert.Equal(t, partial, s.do(`{ backtest(draft: {node_id: %s}, events: %d) { partial } }`, node, events).Get("partial").Bool(), events)
	}
	assert.JSONEq(t, `{
		"events": 6, "unreadable": 0, "runs": 2, "actual_runs": 3, "outcomes": [{"outcome": "FILTERED", "count": 4}, {"outcome": "STARTED", "count": 2}],
		"difference_count": 3, "sample_prompts": ["Job 3", "Job 4"], "estimate": {"runs": 2, "tokens": 6000}, "differences": [
			{"event_id": "1", "actual": "STARTED", "outcome": "FILTERED"}, {"event_id": "2", "actual": "STARTED", "outcome": "FILTERED"},
			{"event_id": "4", "actual": "FILTERED", "outcome": "STARTED"}]
	}`, s.backtest(vars{"node_id": node, "field_values": vars{"filter": "n in 3, 4"}}).Raw)
	assert.EqualValues(t, 1, s.backtest(vars{"field_values": vars{"connector_id": s.door.ID, "path": "Elsewhere/"}}).Get("runs").Int())
	assert.Equal(t, "n <= 3", s.do(`{ routes { filter } }`).Get("0.filter").String())
	assert.Len(t, s.decisions("").Array(), 8)
	assert.Len(t, model.Calls(), 3)
}

// randomGuards gives a route's fields, each guard with an even chance.
func randomGuards(random *rand.Rand) vars {
	fields := vars{}
	for _, guard := range []vars{
		{"filter": "n > 1"}, {"ignore_senders": "bot"}, {"condition": "body.a != 2 || body.n < 5"},
		{"rate_limit": fmt.Sprintf("%d/%ds", 1+random.IntN(3), 2+random.IntN(20)), "rate_key": []string{"", "a", "b"}[random.IntN(3)]},
		{"group_by": "b", "group_quiet": fmt.Sprint(1+random.IntN(5), "s"), "group_max_wait": fmt.Sprint(1+random.IntN(10), "s")},
	} {
		if random.IntN(2) == 0 {
			maps.Copy(fields, guard)
		}
	}
	return fields
}

func TestABacktestPredictsLiveAdmission(t *testing.T) {
	const routes, events = 24, 100
	s, random := startStepped(t), rand.New(rand.NewPCG(5, 5))
	agent := s.dryAgent()
	s.do(`mutation { configure_agent(id: %s, input: {runs_per_hour: 0, max_concurrent_runs: 64}) { id } }`, agent)
	drafts := map[string]vars{}
	for range routes {
		fields := randomGuards(random)
		drafts[s.hook(agent, fields)] = fields
	}
	for range events {
		// Some lack a field, and some repeat a delivery.
		body := fmt.Sprintf(`{"n": %d, "user": %q, %q: %d, %q: %d}`, random.IntN(10), []string{"bot", "ada", "bob"}[random.IntN(3)],
			[]string{"x", "a"}[min(1, random.IntN(10))], random.IntN(3), []string{"y", "b"}[min(1, random.IntN(10))], random.IntN(3))
		s.post(s.door, "", body, "Idempotency-Key", fmt.Sprint(random.IntN(2*events)))
		for range random.IntN(3) {
			s.pass(time.Second)
		}
	}
	for range 10 {
		s.pass(time.Second)
	}
	live, seen := s.do(`{ events(limit: 500) { items { decisions { node_id outcome } } } }`).Get("items.#.decisions|@flatten"), counts{}
	for node, fields := range drafts {
		happened := countEach(texts(live, `#(node_id=="`+node+`")#.outcome`))
		predicted := s.backtest(vars{"node_id": node})
		require.Equal(t, happened, countsIn(predicted), "%v", fields)
		require.Empty(t, predicted.Get("differences").Array(), "%v", fields)
		for outcome, count := range happened {
			seen[outcome] += count
		}
	}
	assert.Len(t, seen, 7, "the events should reach each of a trigger's own outcomes: %v", seen)
}
