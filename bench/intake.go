package main

import (
	"net/http"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
)

// rouseIntake sends jobs of one status to a route that wants the failed ones, and expects one outcome for all.
func rouseIntake(status, outcome string) side {
	return func(t *trial) float64 {
		silent := modeltest.New(modeltest.Sequence(modeltest.Answer{Text: "Let me look.", Hold: make(chan struct{})}))
		t.Cleanup(silent.Close)
		s := t.startRouse()
		s.Provider(apitest.Vars{"name": "Silent", "kind": "OPENAI", "base_url": silent.URL + "/v1", "model": "test"})
		door := s.Connector("GITLAB")
		s.Trigger(s.Agent("CI doctor", apitest.Vars{"runs_per_hour": 0}), "webhook-ref",
			apitest.Vars{"connector_id": door.ID, "path": hookPath, "filter": "build_status = failed"})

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

func baselineIntake(t *trial) float64 {
	s := t.startBaseline()
	sent := t.flood(jobEvent(t, s.URL+hookPath, baselineSecret, "failed"))

	s.Kill()
	require.Equal(t, sent.acknowledged, s.Restart().Send(http.MethodGet, s.URL+"/jobs", "").Int(), "stored jobs")
	return sent.perSecond()
}
