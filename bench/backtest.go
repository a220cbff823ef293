package main

import (
	"net/http"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
)

const pastEvents = 100_000

// history is a server that has just started on at least pastEvents filtered jobs.
type history struct {
	*apitest.Process
	route string
	job   func() *http.Request
}

func (t *trial) history() history {
	s := t.startRouse()
	door := s.Connector("GITLAB")
	h := history{job: func() *http.Request { return jobEvent(t, door.URL+hookPath, door.Secret, "success") }}
	h.route = s.Trigger(s.Agent("CI doctor", nil), "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": hookPath, "filter": "build_status = failed"})
	for stored := int64(0); stored < pastEvents; {
		stored += t.flood(h.job()).acknowledged
	}
	s.Stop()
	h.Process = s.Restart()
	return h
}

// backtest tries a draft that every event passes, so that each meets all of its guards.
func (h history) backtest() {
	result := h.Do(`query($id: ID, $fields: JSON) { backtest(draft: {node_id: $id, field_values: $fields}) { events difference_count } }`,
		apitest.Vars{"id": h.route, "fields": apitest.Vars{
			"filter": "build_status = success", "condition": `body.runner.tags.exists(tag, tag == "docker")`, "ignore_senders": "ci-doctor",
			"group_by": "pipeline_id", "rate_limit": "1000/1h",
		}})
	require.EqualValues(h.T, pastEvents, result.Get("events").Int(), "events tried")
	require.EqualValues(h.T, pastEvents, result.Get("difference_count").Int(), "events that would have reached a run")
}

func backtestTime(t *trial) float64 {
	h := t.history()
	start := time.Now()
	h.backtest()
	return float64(time.Since(start).Milliseconds())
}

func backtestMemory(t *trial) float64 {
	h := t.history()
	h.backtest()
	return t.peakMB(h.Process)
}

// intakeBeside gives the rate of intake, with or without one backtest after another beside it.
func intakeBeside(backtests bool) side {
	return func(t *trial) float64 {
		h, done := t.history(), make(chan struct{})
		until := time.Now().Add(t.Duration)
		go func() {
			defer close(done)
			for backtests && time.Now().Before(until) {
				h.backtest()
			}
		}()
		defer func() { <-done }()
		return t.flood(h.job()).perSecond()
	}
}
