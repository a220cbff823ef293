package store

import (
	"time"

	"rouse/internal/core"
)

// Activity is what one transaction did, summed up for metrics.
type Activity struct {
	Outcomes map[core.Outcome]int
	Ended    []Ending
	// Lateness holds how long after its instant each tick was decided.
	Lateness []time.Duration
	Charges  []Charge
	// Crashes counts the runs that were found without their process.
	Crashes int
}

// Ending is a run's end. Took is negative if the run never started.
type Ending struct {
	Status core.RunStatus
	Took   time.Duration
}

// Charge is what one model call used.
type Charge struct {
	AgentID core.ID
	core.Usage
	Cost float64
}

// OnCommit sets who learns of each committed transaction. All writers wait for fn. Call it before any concurrent use.
func (s *Store) OnCommit(fn func(*Activity)) { s.onCommit = fn }

// NoteTick records that the tick of an instant is being decided.
func (tx *Tx) NoteTick(at core.Time) {
	tx.activity.Lateness = append(tx.activity.Lateness, max(0, tx.Now.Sub(at)))
}

// NoteCrash records that a run has lost its process.
func (tx *Tx) NoteCrash() { tx.activity.Crashes++ }

func (tx *Tx) noteEnd(run *core.Run) {
	ending := Ending{run.Status, -1}
	if run.StartedAt != 0 {
		ending.Took = max(0, tx.Now.Sub(run.StartedAt))
	}
	tx.activity.Ended = append(tx.activity.Ended, ending)
}
