package main

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
)

// until polls for a condition, and gives the time at which it held.
func (t *trial) until(what string, every time.Duration, holds func() bool) time.Time {
	for deadline := time.Now().Add(30 * time.Minute); !holds(); time.Sleep(every) {
		require.True(t, time.Now().Before(deadline), "still waiting for %s", what)
	}
	return time.Now()
}

// doctor sets up the route that takes failed jobs, and gives its connector.
func doctor(s *apitest.Process, settings apitest.Vars) apitest.Connector {
	settings["runs_per_hour"] = 0
	agent, door := s.Agent("CI doctor", settings), s.Connector("GITLAB")
	s.Trigger(agent, "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": hookPath, "filter": "build_status = failed"})
	return door
}

func (t *trial) untilIdle(s *apitest.Process) time.Time {
	return t.until("the runs to end", 50*time.Millisecond, func() bool { return len(s.Do(`{ queues { agent_id } }`, nil).Array()) == 0 })
}

func rouseFinished(t *trial) float64 {
	s := t.startRouse()
	door := doctor(s, apitest.Vars{"max_concurrent_runs": 64, "provider_id": s.Provider(apitest.Vars{"name": "Dry", "kind": "DRY_RUN"})})
	start := time.Now()
	sent := t.flood(jobEvent(t, door.URL+hookPath, door.Secret, "failed"))
	sent.took = t.untilIdle(s).Sub(start)

	var completed int64
	for _, count := range s.Do(`{ figures { runs { status count } } }`, nil).Get(`#.runs.#(status=="COMPLETED").count`).Array() {
		completed += count.Int()
	}
	require.Equal(t, sent.acknowledged, completed, "completed runs")
	return sent.perSecond()
}

func baselineFinished(t *trial) float64 {
	s := t.startBaseline("--workers")
	start := time.Now()
	sent := t.flood(jobEvent(t, s.URL+hookPath, baselineSecret, "failed"))
	sent.took = t.until("the jobs to end", 50*time.Millisecond, func() bool { return s.Send(http.MethodGet, s.URL+"/unfinished", "").Body == "0" }).Sub(start)
	return sent.perSecond()
}

// stopwatch is a model that tells when each request reaches it.
func (t *trial) stopwatch() (url string, arrivals chan time.Time) {
	arrivals = make(chan time.Time, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrivals <- time.Now()
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write([]byte(`data: {"choices":[{"delta":{"content":"Done."},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"))
	}))
	t.Cleanup(model.Close)
	return model.URL, arrivals
}

// wakeTime is the median time from a POST to the model's request, in microseconds.
func (t *trial) wakeTime(s *apitest.Process, url, secret string, arrivals chan time.Time) float64 {
	var times []float64
	for end := time.Now().Add(t.Duration); time.Now().Before(end); {
		// The pause lets the server fall idle, and keeps the posts out of step with any polling.
		time.Sleep(20*time.Millisecond + rand.N(20*time.Millisecond))
		start := time.Now()
		res := s.Send(http.MethodPost, url, failedJob, "X-Gitlab-Token", secret, "Idempotency-Key", start.String())
		require.Equal(t, http.StatusOK, res.Status, res.Body)
		select {
		case arrival := <-arrivals:
			times = append(times, float64(arrival.Sub(start).Microseconds()))
		case <-time.After(lastAnswer):
			require.FailNow(t, "the model was not called")
		}
	}
	return median(times)
}

func rouseLatency(t *trial) float64 {
	model, arrivals := t.stopwatch()
	s := t.startRouse()
	s.Provider(apitest.Vars{"name": "Quick", "kind": "OPENAI", "base_url": model + "/v1", "model": "test"})
	door := doctor(s, apitest.Vars{})
	return t.wakeTime(s, door.URL+hookPath, door.Secret, arrivals)
}

func baselineLatency(t *trial) float64 {
	model, arrivals := t.stopwatch()
	s := t.startBaseline("--workers", "--model", model)
	return t.wakeTime(s, s.URL+hookPath, baselineSecret, arrivals)
}
