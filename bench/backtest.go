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

// Every event passes these drafts, and so meets all that they have.
var (
	plainDraft   = apitest.Vars{"filter": "build_status = success"}
	guardedDraft = apitest.Vars{
		"filter": "build_status = success", "condition": `body.runner.tags.exists(tag, tag == "docker")`, "ignore_senders": "ci-doctor",
		"group_by": "pipeline_id", "rate_limit": "1000/1h",
	}
)

func (h history) backtest(draft apitest.Vars) {
	result := h.Do(`query($id: ID, $fields: JSON) { backtest(draft: {node_id: $id, field_values: $fields}) { events difference_count } }`,
		apitest.Vars{"id": h.route, "fields": draft})
	require.EqualValues(h.T, pastEvents, result.Get("events").Int(), "events tried")
	require.EqualValues(h.T, pastEvents, result.Get("difference_count").Int(), "events that would have reached a run")
}

func backtestTime(draft apitest.Vars) side {
	return func(t *trial) float64 {
		h := t.history()
		start := time.Now()
		h.backtest(draft)
		return time.Since(start).Seconds()
	}
}

func backtestMemory(t *trial) float64 {
	h := t.history()
	h.backtest(guardedDraft)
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
				h.backtest(guardedDraft)
			}
		}()
		defer func() { <-done }()
		return t.flood(h.job()).perSecond()
	}
}
