package server_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
	"rouse/server"
)

func (h *harness) scrape(token string) apitest.Response {
	return h.Send(http.MethodGet, h.URL+"/metrics", "", "Authorization", "Bearer "+token)
}

func (h *harness) assertMetrics(lines ...string) {
	h.t.Helper()
	body := h.scrape(adminToken).Body
	for _, line := range lines {
		assert.Contains(h.t, body, "\n"+line+"\n")
	}
}

func (h *harness) readiness() apitest.Response { return h.Send(http.MethodGet, h.URL+"/readyz", "") }

func TestMetricsNeedATokenThatSeesEveryAgent(t *testing.T) {
	h := start(t)
	reader := h.do(`mutation { create_token(name: "Prometheus", role: READER) { token } }`).Get("token").String()
	outsider := h.do(`mutation { connect_external_agent_sync(input: {custom: {name: "O", callback_url: %q}}) { api_token } }`, h.URL).Get("api_token").String()
	for token, status := range map[string]int{"": 401, "wrong": 401, outsider: 403, reader: 200} {
		assert.Equal(t, status, h.scrape(token).Status, token)
	}
}

func TestMetricsCountWhatHappened(t *testing.T) {
	clock, hold, called := newClock(), make(chan struct{}), make(chan struct{}, 2)
	h := start(t, clock.use)
	h.model(func(modeltest.Call) modeltest.Answer {
		called <- struct{}{}
		return modeltest.Answer{Text: "Done.", Usage: core.Usage{Input: 100, Output: 7}, Hold: hold}
	})
	agent, door := h.Agent("Worker", vars{"max_concurrent_runs": 1}), h.Connector("TOKEN")
	h.route(door, agent, vars{"filter": "go = true"})
	for _, body := range []string{`{"go": true}`, `{"go": true}`, `{}`} {
		h.event(h.post(door, "", body))
	}
	h.post(apitest.Connector{ID: door.ID, Secret: "wrong"}, "", `{}`)
	<-called
	clock.Advance(3 * time.Second)
	h.assertMetrics(`rouse_events_total{outcome="STARTED"} 2`, `rouse_events_total{outcome="FILTERED"} 1`, `rouse_events_total{outcome="HELD"} 0`,
		`rouse_webhook_refusals_total{code="401"} 1`, `rouse_open_runs{agent_id="1",status="QUEUED"} 1`, `rouse_queue_age_seconds 3`)

	close(hold)
	h.ended("2")
	h.assertMetrics(`rouse_runs_total{status="COMPLETED"} 2`, `rouse_run_duration_seconds_sum 3`, `rouse_queue_age_seconds 0`,
		`rouse_tokens_total{agent_id="1",direction="input"} 200`, `rouse_tokens_total{agent_id="1",direction="output"} 14`)

	// A tick is decided as soon as a server starts.
	h.Trigger(h.dryAgent(), "once-ref", vars{"at": "2030-01-07T08:01:00Z"})
	h.stop()
	clock.Advance(97 * time.Second)
	h.restart()
	h.ended("3")
	h.assertMetrics(`rouse_tick_lateness_seconds_sum 40`, `rouse_tick_lateness_seconds_count 1`)
}

func TestNotReadyWhileWritesFail(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	door, db := h.Connector("TOKEN"), storetest.Connect(t, h.place())
	fault, cure := `CREATE TRIGGER jam BEFORE UPDATE ON meta BEGIN SELECT RAISE(ABORT, 'jammed'); END`, `DROP TRIGGER jam`
	if h.config.DatabaseURL != "" {
		fault, cure = `ALTER TABLE meta ADD CONSTRAINT jam CHECK (false) NOT VALID`, `ALTER TABLE meta DROP CONSTRAINT jam`
	}
	_, err := db.Exec(fault)
	require.NoError(t, err)
	require.Equal(t, http.StatusServiceUnavailable, h.post(door, "", `{}`).Status)
	h.assertMetrics(`rouse_events_total{outcome="NO_ROUTE"} 0`, `rouse_webhook_refusals_total{code="503"} 1`)
	for range 2 {
		res := h.readiness()
		assert.Equal(t, http.StatusServiceUnavailable, res.Status)
		assert.Equal(t, "the database does not take writes\n", res.Body)
		clock.Advance(store.Recovery)
	}
	assert.Equal(t, http.StatusOK, h.Send(http.MethodGet, h.URL+"/healthz", "").Status)

	_, err = db.Exec(cure)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, h.readiness().Status, "it recovers with no traffic")
}

func TestNotReadyButStillServingWhileDraining(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use, func(c *server.Config) { c.DrainDelay = 7 * time.Second })
	door := h.Connector("TOKEN")
	ctx, terminate := context.WithCancel(t.Context())
	running, stopped := h.server, make(chan error, 1)
	h.server = nil
	terminate()
	go func() { stopped <- running.Wait(ctx) }()
	for <-clock.pauses != h.config.DrainDelay {
		continue
	}
	assert.Equal(t, "the server is stopping\n", h.readiness().Body)
	assert.Equal(t, http.StatusOK, h.post(door, "", `{}`).Status)
	clock.Advance(h.config.DrainDelay)
	require.NoError(t, <-stopped)
}
