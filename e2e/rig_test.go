package e2e

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

var soak = flag.Bool("soak", false, "run the long form of the fault tests")

// form gives the short form's value, or the long one's.
func form[T any](short, long T) T {
	if *soak {
		return long
	}
	return short
}

func hasPostgres() bool { return os.Getenv("ROUSE_TEST_POSTGRES") != "" }

func needPostgres(t *testing.T) {
	if !hasPostgres() {
		t.Skip("ROUSE_TEST_POSTGRES names no server")
	}
}

// placeOf says where a program keeps its database.
func placeOf(program apitest.Program) (place store.Options) {
	for _, entry := range program.Env {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "ROUSE_DATA":
			place.Dir = value
		case "ROUSE_DATABASE_URL":
			place.URL = value
		}
	}
	return place
}

// until waits for a state that no one process reports. Its limit only ends a test that would hang.
func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	limit := time.After(form(80*time.Second, 5*time.Minute))
	for look := time.Tick(20 * time.Millisecond); !holds(); {
		select {
		case <-look:
		case <-limit:
			require.FailNow(t, "waited in vain until "+what)
		}
	}
}

// rig is one or more servers on a database, with an agent that a route wakes.
type rig struct {
	t       *testing.T
	servers []*apitest.Process
	db      *sql.DB
	shared  bool
	agent   string
	door    apitest.Connector
	// stuck is at work on the first server, whatever the timing of a fault.
	stuck *stuckRun
}

func startRig(t *testing.T, program apitest.Program, servers int) *rig {
	program = program.With(withToken, "ROUSE_SHUTDOWN_TIMEOUT=200ms")
	s := program.Start(t, "serve")
	r := &rig{t: t, servers: []*apitest.Process{s}, db: storetest.Connect(t, placeOf(program)), door: s.Connector("TOKEN")}
	r.shared = placeOf(program).URL != ""
	// A connection that is kept would not outlive a restart of the database.
	r.db.SetMaxIdleConns(0)
	r.agent = s.Agent("Busy", apitest.Vars{"runs_per_hour": 0, "max_concurrent_runs": 128})
	s.Do(`mutation($id: ID!) { set_agent_budget(agent_id: $id, input: {tokens_per_day: 0}) { __typename } }`, apitest.Vars{"id": r.agent})
	r.stuck = startStuckRun(t, s, r.agent)
	s.Trigger(r.agent, "webhook-ref", apitest.Vars{"connector_id": r.door.ID, "path": "/", "prompt": "{body.job}"})
	for range servers - 1 {
		r.servers = append(r.servers, program.Start(t, "serve"))
	}
	return r
}

// last is a server that is up whenever a test asks it something.
func (r *rig) last() *apitest.Process { return r.servers[len(r.servers)-1] }

func (r *rig) schedule(cron string) {
	r.last().Trigger(r.agent, "schedule-ref", apitest.Vars{"cron": cron, "overlap": "allow"})
}

// count gives the number of rows in a table, which may be followed by a WHERE clause.
func (r *rig) count(rows string) (n int) {
	require.NoError(r.t, r.db.QueryRow("SELECT count(*) FROM "+rows).Scan(&n))
	return n
}

func (r *rig) exec(statement string, args ...any) {
	_, err := r.db.Exec(statement, args...)
	require.NoError(r.t, err)
}

// settle stops the schedules, and waits until no run is left unfinished.
func (r *rig) settle() {
	r.stuck.answer.Store(true)
	for _, node := range r.last().Do(`query($id: ID!) { agent_active_triggers(agent_id: $id) { node_id next_fire_at } }`, apitest.Vars{"id": r.agent}).Array() {
		if node.Get("next_fire_at").String() != "" {
			r.last().Do(`mutation($id: ID!) { pause_trigger(node_id: $id) { paused } }`, apitest.Vars{"id": node.Get("node_id").String()})
		}
	}
	// The short form does not sit out the leases of dead processes. A live one renews its own.
	if !*soak && r.shared {
		r.exec("UPDATE runs SET lease_until = 1 WHERE id IN (SELECT id FROM runs WHERE lease_until > 0 FOR UPDATE SKIP LOCKED)")
	}
	until(r.t, "no run is unfinished", func() bool { return r.count("runs WHERE completed_at IS NULL") == 0 })
}

// redo ends the stuck run's call where no crash has, and has the run made again.
func (r *rig) redo() {
	r.stuck.answer.Store(true)
	r.last().Try(`mutation($id: ID!) { stop_run(run_id: $id) { success } retry_run(run_id: $id) { run_id } }`, apitest.Vars{"id": r.stuck.id})
}

// audit is what a database holds after a fault.
type audit struct{ deliveries, ticks, continued, givenUp int }

// verify ends the load, and checks the promises through the API: nothing lost, doubled, stuck or failed.
// Only a run that five crashes have hit may fail, and audit counts those.
func (r *rig) verify(load *senders) (found audit) {
	load.stop()
	r.settle()
	deliveries, ticks := map[string]int{}, map[string]int{}
	for _, session := range everyItem(r.last(), "sessions", "source node_id prompt scheduled_at runs { status summary outcome_reason } messages { role }") {
		require.Len(r.t, session.Get("runs").Array(), 1, session.Raw)
		if run := session.Get("runs.0"); strings.HasPrefix(run.Get("outcome_reason").String(), "5 crashes") {
			found.givenUp++
		} else {
			require.Equal(r.t, `["COMPLETED","Done."]`, run.Get("[status,summary]").Raw, session.Raw)
			require.Equal(r.t, `["USER","ASSISTANT"]`, session.Get("messages.#.role").Raw, session.Raw)
		}
		switch session.Get("source").String() {
		case "AUTOMATION":
			deliveries[session.Get("prompt").String()]++
		case "SCHEDULE":
			ticks[session.Get("[node_id,scheduled_at]").Raw]++
		}
	}
	requireStored(r.last(), load.receipts())
	for id := range load.receipts() {
		require.Equal(r.t, 1, deliveries[id], "sessions of delivery %s", id)
	}
	assert.Equal(r.t, len(load.receipts()), len(deliveries))
	for tick, sessions := range ticks {
		assert.Equal(r.t, 1, sessions, "sessions of the tick %s", tick)
	}
	found.deliveries, found.ticks, found.continued = len(deliveries), len(ticks), r.count("runs WHERE crashes > 0")-found.givenUp
	r.t.Logf("%+v; %d sent again, %d of them after a 503", found, load.retries.Load(), load.refusals.Load())
	return found
}

// requireStored checks that each receipt names the event of its delivery.
func requireStored(s *apitest.Process, receipts map[string]string) {
	stored := map[string]string{}
	for _, event := range everyItem(s, "events", "id delivery_id") {
		stored[event.Get("id").String()] = event.Get("delivery_id").String()
	}
	for id, event := range receipts {
		require.Equal(s.T, id, stored[event], "event %s", event)
	}
}

// everyItem reads all the pages of a list.
func everyItem(s *apitest.Process, list, fields string) (items []gjson.Result) {
	query := fmt.Sprintf(`query($cursor: String) { %s(limit: 500, cursor: $cursor) { cursor items { %s } } }`, list, fields)
	for cursor := ""; ; {
		page := s.Do(query, apitest.Vars{"cursor": cursor})
		items = append(items, page.Get("items").Array()...)
		if cursor = page.Get("cursor").String(); cursor == "" {
			return items
		}
	}
}

func awaitIdle(s *apitest.Process, agent string) {
	for {
		open := s.Do(`query($id: ID!) { agent_runs(agent_id: $id, status: [QUEUED, RUNNING], limit: 1) { run_id } }`, apitest.Vars{"id": agent})
		if len(open.Array()) == 0 {
			return
		}
		s.Log.AwaitRun(s.T, open.Get("0.run_id").String())
	}
}

func outcomeOf(s *apitest.Process, event string) string {
	return s.Do(`query($id: ID!) { event(id: $id) { decisions { outcome } } }`, apitest.Vars{"id": event}).Get("decisions.0.outcome").String()
}
