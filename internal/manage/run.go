package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

// StopRun ends a run that has not finished.
func (s *Service) StopRun(ctx context.Context, runID string) error {
	return s.change(ctx, core.Operator, func(tx *store.Tx) error {
		run, err := require[core.Run](tx.Reader, "run_id", "run", runID)
		if err != nil {
			return err
		}
		if run.CompletedAt != 0 {
			return core.Invalid("run_id", "run %s has already ended as %s", run.ID, run.Status)
		}
		return s.opts.Runner.End(tx, run, core.RunStopped, fmt.Sprintf("stopped with the token %q", caller(ctx).Name))
	})
}

// RetryRun queues a failed or stopped run again, under the same id.
func (s *Service) RetryRun(ctx context.Context, runID string) (*core.Run, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Run, error) {
		run, err := require[core.Run](tx.Reader, "run_id", "run", runID)
		if err != nil {
			return nil, err
		}
		if run.CompletedAt == 0 || run.Status == core.RunCompleted {
			return nil, core.Invalid("run_id", "run %s is %s; only a failed or stopped run can be retried", run.ID, run.Status)
		}
		findAgent := activeAgent
		if run.Source == core.SourceChat {
			findAgent = liveAgent
		}
		if _, err := findAgent(tx.Reader, "run_id", run.AgentID.String()); err != nil {
			return nil, err
		}
		if last, err := tx.LastRun(run.SessionID); err != nil {
			return nil, err
		} else if last.ID != run.ID {
			return nil, core.Invalid("run_id", "its session has gone on to run %s; ask again with send_message", last.ID)
		}
		run.Crashes, run.Answer, run.HeldFor, run.Verdict = 0, "", "", ""
		return run, s.requeue(ctx, tx, run, "retried", true)
	})
}

// requeue queues a run again. One that is picked out may stand behind a held run, which its reason then names.
func (s *Service) requeue(ctx context.Context, tx *store.Tx, run *core.Run, how string, picked bool) error {
	if err := s.needRunning(tx); err != nil {
		return err
	}
	run.Status, run.Reason = core.RunQueued, fmt.Sprintf("%s with the token %q", how, caller(ctx).Name)
	if picked {
		if held, err := tx.HeldBefore(run); err != nil {
			return err
		} else if held != nil {
			run.Reason += fmt.Sprintf("; it follows run %s in its session, which was left held, and starts after release_runs or drop_runs of that", held.ID)
		}
	}
	_, err := tx.SaveRun(run)
	return err
}

// ReleaseRuns queues held runs, past the limit or budget that held them, and counts them. Nil ids mean all.
func (s *Service) ReleaseRuns(ctx context.Context, agentID string, runIDs []string) (int, error) {
	return s.eachHeldRun(ctx, activeAgent, agentID, runIDs, func(tx *store.Tx, run *core.Run) error {
		// The server's budget is an admin's to set, and so to waive.
		if run.HeldFor == core.HoldServerBudget && need(ctx, core.Admin) != nil {
			run.HeldFor = core.HoldBudget
		}
		return s.requeue(ctx, tx, run, "released", runIDs != nil)
	})
}

// DropRuns ends held runs without running them, and counts them. Nil ids mean all.
func (s *Service) DropRuns(ctx context.Context, agentID string, runIDs []string) (int, error) {
	return s.eachHeldRun(ctx, liveAgent, agentID, runIDs, func(tx *store.Tx, run *core.Run) error {
		return s.opts.Runner.End(tx, run, core.RunStopped, fmt.Sprintf("held, then dropped with the token %q", caller(ctx).Name))
	})
}

// eachHeldRun visits the runs that are held when it begins, a page to a transaction, so that intake goes on.
func (s *Service) eachHeldRun(ctx context.Context, findAgent func(store.Reader, string, string) (*core.Agent, error),
	agentID string, runIDs []string, act func(*store.Tx, *core.Run) error,
) (count int, err error) {
	newest, err := store.Newest[core.Run](s.Read(ctx))
	for after, more := core.ID(0), true; more && err == nil; {
		var runs []*core.Run
		runs, err = write(ctx, s, core.Operator, func(tx *store.Tx) (runs []*core.Run, err error) {
			agent, err := findAgent(tx.Reader, "agent_id", agentID)
			if err != nil {
				return nil, err
			}
			if runIDs == nil {
				runs, err = tx.HeldRuns(agent.ID, after, newest, MaxPage)
			} else {
				runs, err = listedHeldRuns(tx, agent, runIDs)
			}
			for _, run := range runs {
				if err == nil {
					err = act(tx, run)
				}
			}
			return runs, err
		})
		if count, more = count+len(runs), runIDs == nil && len(runs) == MaxPage; more {
			after = runs[len(runs)-1].ID
		}
	}
	return count, err
}

// listedHeldRuns passes over runs that are no longer held, so asking twice does nothing twice.
func listedHeldRuns(tx *store.Tx, agent *core.Agent, runIDs []string) (held []*core.Run, err error) {
	if len(runIDs) > MaxPage {
		return nil, core.Invalid("run_ids", "lists %d ids; the limit is %d. Leave it out to mean every held run", len(runIDs), MaxPage)
	}
	for _, id := range runIDs {
		run, err := Lookup[core.Run](tx.Reader, id)
		switch {
		case err != nil:
			return nil, err
		case run == nil || run.AgentID != agent.ID:
			return nil, core.NotFound("run_ids", "%s has no run %q", agent.Label(), core.Clip(id, 80))
		case run.Status == core.RunHeld && !slices.ContainsFunc(held, func(other *core.Run) bool { return other.ID == run.ID }):
			held = append(held, run)
		}
	}
	slices.SortFunc(held, func(a, b *core.Run) int { return cmp.Compare(a.ID, b.ID) })
	return held, nil
}

// endWork ends the runs of an agent that are at work, or wait for approval.
func (s *Service) endWork(tx *store.Tx, agent core.ID, status core.RunStatus, reason string) error {
	for {
		runs, err := tx.OpenRuns(agent, MaxPage, core.RunRunning, core.RunNeedsConfirmation)
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, run := range runs {
			if err := s.opts.Runner.End(tx, run, status, reason); err != nil {
				return err
			}
		}
	}
}
