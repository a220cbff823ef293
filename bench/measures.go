package main

import (
	"fmt"
	"strconv"
)

// side starts a server, loads it, checks what it stored and gives its figure.
type side func(*trial) float64

// measure is one row of the report.
type measure struct {
	name, unit      string
	rouse, baseline side
	// target is the least ratio of Rouse's figure to the baseline's, or 0 for none.
	target float64
	// ceiling is the most that the ratio may be or, with no baseline, the figure.
	ceiling float64
	// once is for a figure that is slow to take and hardly varies.
	once bool
	// postgres is for a measure that runs on PostgreSQL.
	postgres bool
}

const stored = "events stored a second"

var measures = []measure{
	{name: "matching", unit: stored, rouse: rouseIntake("failed", "STARTED"), baseline: baselineIntake, target: 4},
	{name: "postgres", unit: stored, rouse: rouseIntake("failed", "STARTED"), baseline: baselineIntake, target: 1.5, postgres: true},
	// The baseline would drop a filtered event, and Rouse stores it, so the yardstick is again a stored one.
	{name: "filtered", unit: stored, rouse: rouseIntake("success", "FILTERED"), baseline: baselineIntake, target: 5},
	{name: "finished", unit: "runs finished a second", rouse: rouseFinished, baseline: baselineFinished, target: 2},
	{name: "latency", unit: "µs from POST to model", rouse: rouseLatency, baseline: baselineLatency, ceiling: 0.5},
	{name: "burst", unit: "ms for 10,000 ticks", rouse: rouseBurst, baseline: baselineBurst, ceiling: 0.2},
	{name: "triggers", unit: "lists a second", rouse: rouseTriggerList, baseline: baselineTriggerList, target: 0.75},
	{name: "disk", unit: "bytes for an event and its queued run", rouse: diskPerEvent, once: true},
	{name: "spread", unit: "ms for 600 runs on 3 replicas", rouse: spread(false), postgres: true},
	{name: "share", unit: "% of them on the busiest", rouse: spread(true), postgres: true},
	{name: "handover", unit: "µs from POST to model, by River", rouse: handOver, postgres: true},
	{name: "idle", unit: "MB at peak", rouse: installed(idleMemory(0, "VmHWM")), ceiling: 50, once: true},
	// Resident memory includes as much of the program's file as the kernel chooses to map.
	{name: "linked", unit: "MB idle, as the linker left the file", rouse: idleMemory(0, "VmHWM"), once: true},
	{name: "private", unit: "MB idle, without the program's file", rouse: idleMemory(0, "RssAnon"), once: true},
	{name: "schedules", unit: "MB, 100,000 schedules", rouse: installed(idleMemory(100_000, "VmHWM")), ceiling: 100, once: true},
	{name: "cpu", unit: "% of a core, idle", rouse: idleCPU, ceiling: 1},
	{name: "streaming", unit: "MB at peak, 1,000 runs", rouse: installed(streaming(false)), ceiling: 200},
	{name: "watched", unit: "MB at peak, 1,000 runs and clients", rouse: installed(streaming(true))},
	{name: "backtest", unit: "seconds, 100,000 events", rouse: backtestTime(plainDraft), ceiling: 10, once: true},
	{name: "backtest-guarded", unit: "seconds, 100,000 events", rouse: backtestTime(guardedDraft), ceiling: 10, once: true},
	{name: "backtest-memory", unit: "MB at peak", rouse: installed(backtestMemory), ceiling: 200, once: true},
	// Here the yardstick is Rouse itself, with no backtest.
	{name: "backtest-intake", unit: stored, rouse: intakeBeside(true), baseline: intakeBeside(false), once: true},
}

// row gives the columns from Rouse's figure on.
func (m measure) row(ours, theirs float64) string {
	if m.baseline == nil {
		return fmt.Sprintf("%s\t\t\t%s", figure(ours), m.verdict(ours))
	}
	return fmt.Sprintf("%s\t%s\t%.2f\t%s", figure(ours), figure(theirs), ours/theirs, m.verdict(ours/theirs))
}

// figure shows decimals only for a small number.
func figure(n float64) string {
	if n < 10 {
		return strconv.FormatFloat(n, 'f', 2, 64)
	}
	return strconv.FormatFloat(n, 'f', 0, 64)
}

func (m measure) verdict(n float64) string {
	result := map[bool]string{true: "met", false: "missed"}
	switch {
	case m.target != 0:
		return fmt.Sprintf("at least %g, %s", m.target, result[n >= m.target])
	case m.ceiling != 0:
		return fmt.Sprintf("at most %g, %s", m.ceiling, result[n <= m.ceiling])
	default:
		return "none"
	}
}
