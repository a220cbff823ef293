package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pages follows the cursor through a list, two items at a time, and gives all the ids.
func (h *harness) pages(list, arguments string) string {
	var ids []string
	for cursor := "null"; ; {
		page := h.do(`{ %s(limit: 2, cursor: %s, %s) { items { id } cursor total } }`, list, cursor, arguments)
		require.True(h.t, cursor == "null" || page.Get("items.0").Exists(), "a cursor led to an empty page")
		ids = append(ids, texts(page, "items.#.id")...)
		if cursor = page.Get("cursor").Raw; cursor == "null" {
			assert.Len(h.t, ids, int(page.Get("total").Int()), arguments)
			return strings.Join(ids, " ")
		}
	}
}

func TestEventLog(t *testing.T) {
	h := start(t)
	first, second, door, other := h.dryAgent(), h.dryAgent(), h.Connector("TOKEN"), h.Connector("TOKEN")
	h.route(door, first, vars{"filter": "n = 1"})
	h.route(door, first, vars{"filter": "n = 1"})
	h.route(door, second, vars{"filter": "n = 2"})
	h.post(door, "", `{"n":1,"text":"100% Sure"}`)
	h.post(door, "", `{"n":2,"text":"snake_case"}`, "X-Trace", "a<b>")
	h.post(door, "?ref=main", `{"n":3,"text":"back\\slash"}`, "Idempotency-Key", "d-77")
	h.post(other, "/lost", `{"n":1}`)
	h.wake(second, "Go")

	for arguments, want := range map[string]string{
		``:                                   "5 4 3 2 1",
		`connector_id: 1`:                    "3 2 1",
		`connector_id: 9`:                    "",
		`agent_id: 1`:                        "3 2 1",
		`node_id: 3, outcome: FILTERED`:      "3 1",
		`outcome: STARTED`:                   "5 2 1",
		`outcome: STARTED, agent_id: 1`:      "1",
		`outcome: STARTED, connector_id: 1`:  "2 1",
		`search: " sure "`:                   "1",
		`search: "%"`:                        "1",
		`search: "e_c"`:                      "2",
		`search: "n_:"`:                      "",
		`search: "\\\\slash"`:                "3",
		`search: "a<b>"`:                     "2",
		`search: "main"`:                     "3",
		`search: "d-77"`:                     "3",
		`search: "/lost"`:                    "4",
		`search: "has no routes"`:            "4",
		`search: "' OR 1=1 -- \u0000 @text"`: "",
		`search: "text", outcome: STARTED`:   "2 1",
	} {
		assert.Equal(t, want, h.pages("events", arguments), arguments)
	}
	assert.Equal(t, "4 3 2 1", h.pages("sessions", ""))
	assert.Equal(t, "4 3", h.pages("sessions", "agent_id: 2"))

	for _, arguments := range []string{`limit: 0`, `limit: 501`, `cursor: "next"`, `connector_id: "GitLab"`} {
		field, _, _ := strings.Cut(arguments, " ")
		assert.Regexp(t, "^"+field, h.fail(invalid, `{ events(%s) { total } }`, arguments))
	}
	h.fail(notFound, `{ events(agent_id: 9) { total } }`)
}

func TestAPageCostsAFixedNumberOfQueries(t *testing.T) {
	// The clock stands still, so only the start's own look for ticks can add to the first count.
	h := start(t, newClock().use)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	h.route(door, agent, vars{})
	const page = `{
		sessions { total items { prompt messages { text } runs { status events { data } } } }
		events { total items { body decisions { outcome } } }
		agent_runs(agent_id: 1) { events { event_type } }
		agent_active_triggers(agent_id: 1) { description }
		routes { description }
		providers { is_default }
	}`
	var costs []int64
	runs := 0
	for _, size := range []int{1, 20} {
		for ; runs < size; runs++ {
			h.post(door, "", `{}`)
			h.Trigger(agent, "item-created-ref", vars{"board_id": 1})
			h.route(door, h.dryAgent(), vars{"path": fmt.Sprint(runs)})
		}
		h.log.Await(t, runs, "run ended")
		h.Do(page, nil) // Fills the caches.
		before := h.server.Reads()
		require.Len(t, h.Do(page, nil).Get("items.#.runs.0.events.2").Array(), size)
		costs = append(costs, h.server.Reads()-before)
	}
	assert.Positive(t, costs[0])
	assert.LessOrEqual(t, costs[1], costs[0])
}
