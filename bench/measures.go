package main

import "fmt"

// side starts a server, loads it, checks what it stored and gives its figure.
type side func(*trial) float64

// measure is one row of the report.
type measure struct {
	name, unit      string
	rouse, baseline side
	// target is the least ratio of Rouse's figure to the baseline's, or 0 for none.
	target float64
	// ceiling is what the figure must stay under, in a measure with no baseline.
	ceiling float64
}

var measures = []measure{
	{"matching", "events stored a second", rouseIntake("failed", "STARTED"), baselineIntake, 2.5, 0},
	// The baseline would drop a filtered event, and Rouse stores it, so the yardstick is again a stored one.
	{"filtered", "events stored a second", rouseIntake("success", "FILTERED"), baselineIntake, 0, 0},
	{name: "streaming", unit: "MB at peak, 1,000 runs", rouse: streaming(false), ceiling: 200},
	{name: "watched", unit: "MB at peak, 1,000 runs and clients", rouse: streaming(true)},
}

// row gives the columns from Rouse's figure on.
func (m measure) row(ours, theirs float64) string {
	if m.baseline == nil {
		return fmt.Sprintf("%.0f\t\t\t%s", ours, verdict("under ", m.ceiling, ours < m.ceiling))
	}
	return fmt.Sprintf("%.0f\t%.0f\t%.2f\t%s", ours, theirs, ours/theirs, verdict("", m.target, ours/theirs >= m.target))
}

func verdict(bound string, target float64, met bool) string {
	switch {
	case target == 0:
		return "none"
	case met:
		return fmt.Sprintf("%s%g, met", bound, target)
	default:
		return fmt.Sprintf("%s%g, missed", bound, target)
	}
}
