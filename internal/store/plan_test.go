package store

import (
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"rouse/internal/core"
)

// Each of these runs often, or on a table that grows without bound. SQLite plans them from the schema alone.
func TestHotAndListQueriesUseTheirIndexes(t *testing.T) {
	s, err := Open(t.Context(), Options{Dir: t.TempDir(), Clock: clockwork.NewRealClock()})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	pool, err := s.writes.DB()
	require.NoError(t, err)

	var plan []string
	explain := func(db *gorm.DB) {
		if db.DryRun {
			return // A subquery, which its parent's plan includes.
		}
		rows, err := pool.Query("EXPLAIN QUERY PLAN "+db.Statement.SQL.String(), db.Statement.Vars...)
		require.NoError(t, err)
		defer rows.Close()
		for rows.Next() {
			var detail string
			require.NoError(t, rows.Scan(new(int), new(int), new(int), &detail))
			plan = append(plan, detail)
		}
	}
	require.NoError(t, s.reads.Callback().Query().After("gorm:query").Register("explain", explain))
	require.NoError(t, s.reads.Callback().Row().After("gorm:row").Register("explain", explain))

	r, ids, page := s.Read(t.Context()), []core.ID{1, 2, 3}, Window{Limit: 50, Before: 1000}
	runs := func(statuses ...core.RunStatus) func() (any, error) {
		return func() (any, error) { return r.Runs(RunFilter{AgentID: 1, Statuses: statuses, Window: page}) }
	}
	events := func(filter EventFilter) func() (any, error) {
		return func() (any, error) { return r.Events(filter, page) }
	}
	for _, c := range []struct {
		name, index string
		query       func() (any, error)
	}{
		{"token", "sqlite_autoindex_tokens_1", func() (any, error) { return r.TokenByHash("x") }},
		{"an agent's triggers", "triggers_by_agent", func() (any, error) { return r.Triggers(TriggerFilter{AgentID: 1}) }},
		{"a connector's routes", "triggers_by_connector", func() (any, error) { return r.Triggers(TriggerFilter{ConnectorID: 1}) }},
		{"due ticks", "triggers_due", func() (any, error) { return r.DueTriggers(1, 10) }},
		{"troubled triggers", "triggers_failing", func() (any, error) { return r.TroubledTriggers(1) }},
		{"due groups", "event_groups_due", func() (any, error) { return r.DueGroups(1, 10) }},
		{"overlap", "runs_open_ticks", func() (any, error) { return r.OpenTicks(ids, core.Underway...) }},
		{"slots", "runs_open", func() (any, error) { return r.Running(ids) }},
		{"next runs", "runs_next", func() (any, error) { return r.NextRuns(1, 4) }},
		{"runs to release", "runs_open", func() (any, error) { return r.HeldRuns(1, 2, 900, 10) }},
		{"expired runs", "runs_open", func() (any, error) { return r.ExpiredRuns(1) }},
		{"waiting agents", "runs_open", func() (any, error) { return r.AgentsWithQueue() }},
		{"held work", "runs_open", func() (any, error) { return r.FirstWaiting(core.RunHeld, core.HoldBudget) }},
		{"approvals", "runs_open", func() (any, error) { return r.Approvals(0, 1, 10) }},
		{"runs", "runs_by_agent", runs()},
		{"held runs", "runs_open", runs(core.RunHeld)},
		{"failed runs", "runs_unsuccessful", runs(core.RunFailed, core.RunStopped)},
		{"failed or held runs", `(?s)runs_unsuccessful.*runs_open`, runs(core.RunFailed, core.RunHeld)},
		{"chats", "runs_by_source", func() (any, error) {
			return r.Runs(RunFilter{AgentID: 1, Sources: []core.RunSource{core.SourceChat}, Window: page})
		}},
		{"a day's runs", `runs_by_agent \(agent_id=\? AND id<`, func() (any, error) { return r.Runs(RunFilter{AgentID: 1, From: 1, To: 2, Window: page}) }},
		{"new runs", "runs_by_agent", func() (any, error) { return r.RunsAfter(1, 5, 10) }},
		{"an agent's new events", "decisions_by_agent", func() (any, error) { return r.EventsAfter(1, 0, 5, 10) }},
		{"a connector's new events", "events_by_connector", func() (any, error) { return r.EventsAfter(0, 1, 5, 10) }},
		{"a day's events", "INTEGER PRIMARY KEY", events(EventFilter{From: 1, To: 2})},
		{"an agent's replies", "replies_by_agent", func() (any, error) { return r.Replies(1, "", page) }},
		{"a session's runs", "runs_by_session", func() (any, error) { return r.RunsOf(ids) }},
		{"a session's last run", "runs_by_session", func() (any, error) { return r.LastRun(1) }},
		{"steps", "steps_by_run", func() (any, error) { return r.StepsOf(ids) }},
		{"new steps", "steps_by_run", func() (any, error) { return r.StepsAfter(1, 5, 10) }},
		{"sessions", "sessions_by_agent", func() (any, error) { return r.Sessions(1, page) }},
		{"events", "INTEGER PRIMARY KEY", events(EventFilter{})},
		{"a connector's events", "events_by_connector", events(EventFilter{ConnectorID: 1})},
		{"an agent's events", "decisions_by_agent", events(EventFilter{AgentID: 1})},
		{"events by outcome", "decisions_by_outcome", events(EventFilter{Outcome: core.Held})},
		{"decisions", "PRIMARY KEY", func() (any, error) { return r.DecisionsOf(ids) }},
		{"bodies", "INTEGER PRIMARY KEY", func() (any, error) { return r.BodiesOf(ids) }},
		{"refusals", "decisions_by_outcome", func() (any, error) { return r.RecentDecisions(core.BadSignature, 1, 10) }},
		{"replies in trouble", "replies_by_state", func() (any, error) { return r.TroubledReplies(1, 4) }},
		{"spending", "PRIMARY KEY", func() (any, error) { return r.SpendingAt(1, 1) }},
		{"figures", "PRIMARY KEY", func() (any, error) { return r.HourlyTallies(0, "", 1, 2, 10) }},
	} {
		plan = nil
		_, err := c.query()
		require.NoError(t, err, c.name)
		steps := strings.Join(plan, "\n") + "\n"
		assert.Regexp(t, c.index+`\W`, steps, c.name)
		assert.NotRegexp(t, `SCAN (events|decisions|bodies|claims|sessions|runs|steps|replies|tallies|triggers)\n`, steps, c.name)
	}
}
