package main

import (
	"database/sql"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/run"
)

const spreadRuns = 600

// replicas starts three servers, and gives the first once it knows of the others.
func (t *trial) replicas() *apitest.Process {
	t.startRouse()
	t.startRouse()
	s := t.startRouse()
	// Their sweeps must not come into the time that is taken.
	time.Sleep(run.SweepEvery + 100*time.Millisecond)
	return s
}

// spread sends a burst of long runs to one of three replicas. It gives the milliseconds until all are at work,
// or the percentage of them that the busiest replica has.
func spread(share bool) side {
	return func(t *trial) float64 {
		s := t.replicas()
		model := t.silentModel(s)
		door := doctor(s, apitest.Vars{"max_concurrent_runs": spreadRuns})
		s.Do(`mutation { set_agent_budget(agent_id: 1, input: {tokens_per_day: 0}) { tokens_per_day } }`, nil)
		t.most = spreadRuns
		start := time.Now()
		t.flood(jobEvent(t, door.URL+hookPath, door.Secret, "failed"))
		took := t.until("the model calls", 5*time.Millisecond, func() bool { return len(model.Calls()) == spreadRuns }).Sub(start)
		if !share {
			return float64(took.Milliseconds())
		}
		var most float64
		t.scan("SELECT count(*) FROM runs WHERE owner <> '' GROUP BY owner ORDER BY 1 DESC LIMIT 1", &most)
		return 100 * most / spreadRuns
	}
}

// scan reads one value from the trial's PostgreSQL schema.
func (t *trial) scan(query string, value any) {
	db, err := sql.Open("pgx", t.database)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.QueryRow(query).Scan(value))
}

// handOver is the time from a POST to the model's request, on a replica that is busy enough to offer its slots.
func handOver(t *trial) float64 {
	s := t.replicas()
	t.silentModel(s)
	url, arrivals := t.stopwatch()
	door := doctor(s, apitest.Vars{"provider_id": s.Provider(apitest.Vars{"name": "Quick", "kind": "OPENAI", "base_url": url + "/v1", "model": "test"})})
	busy := s.Agent("Busy", nil)
	inBulk(s, 4, func(int) string { return `run_agent(id: ` + busy + `) { trigger_uuid }` })
	return t.wakeTime(s, door.URL+hookPath, door.Secret, arrivals)
}
