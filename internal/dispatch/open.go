package dispatch

import (
	"fmt"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

const titleLength = 80

// open gives a run to each bid that took its work, in a new session unless it names one.
func (d *Dispatcher) open(tx *store.Tx, bids []*bid) error {
	bids = slices.DeleteFunc(bids, func(b *bid) bool { return b.Outcome != core.Started && b.Outcome != core.Held })
	if err := d.replaceHeldTicks(tx, bids); err != nil {
		return err
	}
	for _, b := range bids {
		last, err := joinSession(tx, b)
		if err != nil {
			return err
		}
		run := &core.Run{
			ID: store.NewID[core.Run](tx), AgentID: b.AgentID, NodeID: b.NodeID, EventID: b.EventID, Source: b.source,
			Status: core.RunQueued, CreatedAt: tx.Now, Title: core.Headline(b.Prompt, titleLength),
		}
		if b.Outcome == core.Held {
			run.Status, run.HeldFor, run.Reason = core.RunHeld, b.heldFor, b.Reason
		}
		if b.SessionID != 0 {
			run.Prompt, run.Behind = b.Prompt, last != nil && last.CompletedAt == 0
		} else {
			b.SessionID = store.NewID[core.Session](tx)
			b.opened = &core.Session{
				ID: b.SessionID, AgentID: b.AgentID, Source: b.source, NodeID: b.NodeID, EventID: b.EventID,
				ScheduledAt: b.ScheduledAt, CreatedAt: tx.Now, Prompt: b.Prompt, JobID: b.jobID(),
			}
			tx.AddSession(b.opened)
			tx.AfterCommit(func() {
				d.log.Info("session opened", "session", b.SessionID, "agent", b.AgentID, "name", b.agent.Profile.Name, "source", b.source,
					"outcome", b.Outcome, "event", b.EventID, "run", b.RunID)
			})
		}
		run.SessionID, b.RunID = b.SessionID, run.ID
		tx.AddRun(run)
		tx.AddImages(run.ID, 0, b.Images)
		if b.Thread != "" {
			if err := tx.SaveThread(b.NodeID, b.Thread, b.SessionID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bid) jobID() core.ID {
	if b.job == nil {
		return 0
	}
	return b.job.ID
}

// joinSession gives the last run of the session that a bid names, or that its thread continues, and points the bid at it.
// Runs keep their order, so a thread's bid is held if that run is.
func joinSession(tx *store.Tx, b *bid) (*core.Run, error) {
	if b.SessionID != 0 {
		return tx.LastRun(b.SessionID)
	}
	if b.Thread == "" {
		return nil, nil
	}
	thread, err := tx.Thread(b.NodeID, b.Thread)
	if thread == nil || b.ThreadLife > 0 && tx.Now.Sub(thread.UsedAt) > b.ThreadLife {
		return nil, err
	}
	last, err := tx.LastRun(thread.SessionID)
	if last == nil {
		return nil, err
	}
	b.SessionID = thread.SessionID
	if last.Status == core.RunHeld && b.Outcome != core.Held {
		b.hold(core.HoldSession, "it follows run %s in its session, which is held; use release_runs or drop_runs", last.ID)
	}
	return last, nil
}

// replaceHeldTicks leaves each schedule with one held tick at most: its newest.
func (d *Dispatcher) replaceHeldTicks(tx *store.Tx, bids []*bid) error {
	var schedules []core.ID
	for _, b := range bids {
		if b.source == core.SourceSchedule {
			schedules = append(schedules, b.NodeID)
		}
	}
	held, err := tx.OpenTicks(schedules, core.RunHeld)
	if err != nil {
		return err
	}
	for _, b := range bids {
		for _, run := range held[b.NodeID] {
			run.Status, run.Reason = core.RunStoppedBySystem, fmt.Sprintf("it was held until the tick of %s replaced it", b.ScheduledAt)
			if _, err := tx.SaveRun(run); err != nil {
				return err
			}
			tx.AfterCommit(func() {
				d.log.Info("run ended", "run", run.ID, "session", run.SessionID, "agent", run.AgentID, "status", run.Status, "event", run.EventID, "reason", run.Reason)
			})
		}
	}
	return nil
}
