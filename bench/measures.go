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
}

var measures = []measure{
	{"matching", "events stored a second", rouseIntake("failed", "STARTED"), baselineIntake, 2.5},
	// The baseline would drop a filtered event, and Rouse stores it, so the yardstick is again a stored one.
	{"filtered", "events stored a second", rouseIntake("success", "FILTERED"), baselineIntake, 0},
}

func (m measure) verdict(ratio float64) string {
	switch {
	case m.target == 0:
		return "none"
	case ratio < m.target:
		return fmt.Sprintf("%g, missed", m.target)
	default:
		return fmt.Sprintf("%g, met", m.target)
	}
}
