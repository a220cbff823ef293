package main

import (
	"crypto/rand"
	"database/sql"
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
)

// silentModel makes the default provider one that begins to answer, and never goes on.
func (t *trial) silentModel(s *apitest.Process) *modeltest.Server {
	silent := modeltest.New(modeltest.Sequence(modeltest.Answer{Text: "Let me look.", Hold: make(chan struct{})}))
	t.Cleanup(silent.Close)
	s.Provider(apitest.Vars{"name": "Silent", "kind": "OPENAI", "base_url": silent.URL + "/v1", "model": "test"})
	return silent
}

// onPostgres runs a side in a schema of its own.
func onPostgres(run side) side {
	return func(t *trial) float64 {
		admin, err := sql.Open("pgx", t.Postgres)
		require.NoError(t, err)
		schema := "bench_" + strings.ToLower(rand.Text())
		_, err = admin.Exec("CREATE SCHEMA " + schema)
		require.NoError(t, err)
		t.Cleanup(func() {
			_, _ = admin.Exec("DROP SCHEMA " + schema + " CASCADE")
			_ = admin.Close()
		})
		address, err := url.Parse(t.Postgres)
		require.NoError(t, err)
		query := address.Query()
		query.Set("search_path", schema)
		address.RawQuery = query.Encode()
		t.database = address.String()
		t.flags = []string{"--database-url", t.database}
		return run(t)
	}
}

// rouseIntake sends jobs of one status to a route that wants the failed ones, and expects one outcome for all.
func rouseIntake(status, outcome string) side {
	return func(t *trial) float64 {
		s := t.startRouse()
		t.silentModel(s)
		door := doctor(s, apitest.Vars{})

		sent := t.flood(jobEvent(t, door.URL+hookPath, door.Secret, status))

		s.Kill()
		stored := s.Restart().Try(`query($outcome: Outcome) { events(outcome: $outcome) { total } sessions { total } }`, apitest.Vars{"outcome": outcome})
		require.EqualValues(t, sent.acknowledged, stored.Get("data.events.total").Int(), "%s events: %s", outcome, stored.Body)
		var sessions int64
		if outcome == "STARTED" {
			sessions = sent.acknowledged
		}
		require.Equal(t, sessions, stored.Get("data.sessions.total").Int(), "sessions")
		return sent.perSecond()
	}
}

func diskPerEvent(t *trial) float64 {
	s := t.startRouse()
	t.silentModel(s)
	door := doctor(s, apitest.Vars{})
	sent := t.flood(jobEvent(t, door.URL+hookPath, door.Secret, "failed"))
	s.Kill()
	// A clean stop moves the log into the file.
	t.flags = []string{"--shutdown-timeout", "0s"}
	t.startRouse().Stop()
	return t.diskBytes() / float64(sent.acknowledged)
}

func baselineIntake(t *trial) float64 {
	s := t.startBaseline()
	sent := t.flood(jobEvent(t, s.URL+hookPath, baselineSecret, "failed"))

	s.Kill()
	require.Equal(t, sent.acknowledged, s.Restart().Send(http.MethodGet, s.URL+"/jobs", "").Int(), "stored jobs")
	return sent.perSecond()
}
