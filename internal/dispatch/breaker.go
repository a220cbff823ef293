package dispatch

import (
	"fmt"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

// A trigger trips after BreakerFailures failed runs in a row. It then lets one run through after
// each wait, which doubles from firstTrialWait, until one completes.
const (
	BreakerFailures = 3
	firstTrialWait  = 5 * time.Minute
	lastTrialWait   = 6 * time.Hour
)

// BreakerReason says why a tripped trigger does not fire.
func BreakerReason(t *core.Trigger) string {
	return fmt.Sprintf("trigger %s paused itself after %d failed runs in a row (%s); it tries one run again from %s, or at once with resume_trigger",
		t.ID, BreakerFailures, core.Headline(t.TripReason, 300), t.RetryAt.Std().Format(time.RFC3339))
}

func trip(tx *store.Tx, t *core.Trigger) error {
	t.RetryAt = tx.Now.Add(min(firstTrialWait<<min(t.Trials, 10), lastTrialWait))
	t.Trials++
	return tx.Save(t)
}

// RunEnded keeps a trigger's record, in the transaction that ends one of its runs.
func (d *Dispatcher) RunEnded(tx *store.Tx, run *core.Run) error {
	if run.NodeID == 0 {
		return nil
	}
	known, err := d.triggers.Get(tx.Reader, run.NodeID)
	if known == nil {
		return err
	}
	if run.Status == core.RunCompleted {
		var nextBy core.Time
		if known.ExpectRun > 0 {
			nextBy = tx.Now.Add(known.ExpectRun)
		}
		if err := tx.CountSuccess(run.NodeID, nextBy); err != nil || known.RetryAt == 0 {
			return err
		}
		t, err := store.Get[core.Trigger](tx.Reader, run.NodeID)
		if err != nil {
			return err
		}
		t.ResetBreaker()
		return tx.Save(t)
	}
	// A run that a limit stopped has spent as much as it could, for no result.
	if run.Status == core.RunStopped || run.StartedAt == 0 {
		return nil
	}
	// An impossible task must not silence the trigger for the next. Whoever mentions a bot is told of
	// the failure, and a mention cannot be replayed.
	t, err := tx.CountFailure(run.NodeID, run.Reason, run.Verdict != core.VerdictDeclined && run.Source != core.SourceMention)
	if t == nil || t.Failures < BreakerFailures || t.RetryAt != 0 {
		return err
	}
	t.TripReason = run.Reason
	if err := trip(tx, t); err != nil {
		return err
	}
	return tx.HoldTriggerQueue(t, BreakerReason(t)+"; then use release_runs")
}

// refuseTripped lets one bid through as the trial once the wait is over.
func refuseTripped(d *desk, bids []*bid) error {
	onTrial := map[core.ID]bool{}
	for _, b := range bids {
		switch {
		case b.Trigger == nil || b.Trigger.RetryAt == 0 || b.ByHand:
		case d.now >= b.Trigger.RetryAt && !onTrial[b.NodeID]:
			onTrial[b.NodeID] = true
		default:
			b.decide(core.Paused, "%s; replay_events runs what came meanwhile", BreakerReason(b.Trigger.Trigger))
		}
	}
	return nil
}

// startTrials begins the next wait of each tripped trigger whose trial has got this far.
func startTrials(d *desk, bids []*bid) error {
	for _, b := range bids {
		if b.Trigger == nil || b.Trigger.RetryAt == 0 || b.ByHand {
			continue
		}
		t, err := store.Get[core.Trigger](d.tx.Reader, b.NodeID)
		if err != nil {
			return err
		}
		if err := trip(d.tx, t); err != nil {
			return err
		}
		b.Reason += "; it is the trial run of a trigger that had paused itself"
	}
	return nil
}
