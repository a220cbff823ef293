// Package metrics counts what the server does, for Prometheus.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/store"
	"rouse/internal/version"
)

const queueTimeout = 5 * time.Second

// Metrics holds this process's counts, and serves them.
type Metrics struct {
	service  *manage.Service
	handler  http.Handler
	events   *prometheus.CounterVec
	refusals *prometheus.CounterVec
	runs     *prometheus.CounterVec
	tokens   *prometheus.CounterVec
	cost     *prometheus.CounterVec
	crashes  prometheus.Counter
	runTime  prometheus.Histogram
	lateness prometheus.Histogram
}

// New makes the metrics. Each outcome starts at 0, so that its first event shows as a rise.
func New(service *manage.Service, log *slog.Logger) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), queues{service})
	made := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return made.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return made.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	made.NewGauge(prometheus.GaugeOpts{Name: "rouse_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.Number()}}).Set(1)
	m := &Metrics{
		service: service,
		// The counters matter most while the database is away, and the queues cannot be read.
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn)}),
		events:   counter("rouse_events_total", "Stored events and ticks, once for each trigger that they met.", "outcome"),
		refusals: counter("rouse_webhook_refusals_total", "Webhooks that were not answered with 200.", "code"),
		runs:     counter("rouse_runs_total", "Runs that have ended.", "status"),
		tokens:   counter("rouse_tokens_total", "Tokens of model calls.", "agent_id", "direction"),
		cost:     counter("rouse_cost_total", "Cost of the model calls that have a price.", "agent_id"),
		crashes:  counter("rouse_run_crashes_total", "Runs that were found cut off by a crashed or frozen server.").WithLabelValues(),
		runTime:  histogram("rouse_run_duration_seconds", "Time from a run's start to its end.", 0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800),
		lateness: histogram("rouse_tick_lateness_seconds", "Time from a tick's instant to its decision.", 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 600, 3600),
	}
	for _, outcome := range core.Outcomes {
		m.events.WithLabelValues(string(outcome))
	}
	for _, status := range []core.RunStatus{core.RunCompleted, core.RunFailed, core.RunStopped, core.RunStoppedBySystem} {
		m.runs.WithLabelValues(string(status))
	}
	m.refusals.WithLabelValues("401")
	m.refusals.WithLabelValues("503")
	return m
}

// Committed counts what a transaction did.
func (m *Metrics) Committed(did *store.Activity) {
	for outcome, count := range did.Outcomes {
		m.events.WithLabelValues(string(outcome)).Add(float64(count))
	}
	for _, ending := range did.Ended {
		if m.runs.WithLabelValues(string(ending.Status)).Inc(); ending.Took >= 0 {
			m.runTime.Observe(ending.Took.Seconds())
		}
	}
	m.crashes.Add(float64(did.Crashes))
	for _, late := range did.Lateness {
		m.lateness.Observe(late.Seconds())
	}
	// A counter panics on a negative amount, which a provider could report.
	for _, charge := range did.Charges {
		agent := charge.AgentID.String()
		m.tokens.WithLabelValues(agent, "input").Add(float64(max(0, charge.Input)))
		m.tokens.WithLabelValues(agent, "output").Add(float64(max(0, charge.Output)))
		m.cost.WithLabelValues(agent).Add(max(0, charge.Cost))
	}
}

// Refused counts a webhook that got this status.
func (m *Metrics) Refused(status int) { m.refusals.WithLabelValues(strconv.Itoa(status)).Inc() }

func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch token, err := m.service.Authenticate(r.Context(), r.Header.Get("Authorization")); {
	case err != nil:
		http.Error(w, "the database is not available just now, so the token cannot be checked", http.StatusServiceUnavailable)
	case token == nil:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "put a valid token in the Authorization header; the role READER will do", http.StatusUnauthorized)
	case token.AgentID != 0:
		http.Error(w, "this token reaches only one agent, and metrics cover them all", http.StatusForbidden)
	default:
		m.handler.ServeHTTP(w, r)
	}
}

// queues reads the unfinished runs at each scrape, so every replica reports the same.
type queues struct{ service *manage.Service }

var (
	openRuns = prometheus.NewDesc("rouse_open_runs", "Unfinished runs on all replicas.", []string{"agent_id", "status"}, nil)
	queueAge = prometheus.NewDesc("rouse_queue_age_seconds", "How long the oldest queued run has waited, on all replicas; 0 if none waits.", nil, nil)
)

func (queues) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- openRuns
	descriptions <- queueAge
}

func (q queues) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), queueTimeout)
	defer cancel()
	all, err := q.service.Queues(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(queueAge, err)
		return
	}
	oldest := 0.0
	for _, queue := range all {
		oldest = max(oldest, queue.AgeSeconds)
		for _, runs := range queue.Runs {
			out <- prometheus.MustNewConstMetric(openRuns, prometheus.GaugeValue, float64(runs.Count), queue.AgentID.String(), string(runs.Status))
		}
	}
	out <- prometheus.MustNewConstMetric(queueAge, prometheus.GaugeValue, oldest)
}
