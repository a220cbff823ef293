package run

import (
	"context"
	"maps"
	"math"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

// fewRuns is how many a replica starts without asking the others, so that light work pays for no job.
const fewRuns = 4

// takeSlot is River's work: this replica has been given one of an agent's slots.
func (r *Runner) takeSlot(ctx context.Context, slot store.Slot) error {
	return r.Store.Write(ctx, func(tx *store.Tx) error {
		tx.WakeSlot(slot.AgentID)
		return nil
	})
}

func (r *Runner) fillSlots(tx *store.Tx, woken map[core.ID]int) error {
	if r.replicas.Load() <= 1 {
		return r.fill(tx, woken, math.MaxInt)
	}
	r.mu.Lock()
	spare := max(0, fewRuns-len(r.working))
	r.mu.Unlock()
	return r.fill(tx, woken, spare)
}

// fill gives the agents' waiting runs to their free slots. This process has so many slots of each agent, and opens
// up to spare more. The rest become River jobs.
func (r *Runner) fill(tx *store.Tx, slots map[core.ID]int, spare int) error {
	agents := slices.Sorted(maps.Keys(slots))
	running, err := tx.Running(agents)
	if err != nil {
		return err
	}
	settings, err := r.budgets.Settings(tx.Reader)
	if err != nil {
		return err
	}
	draining, offers := r.draining.Load(), map[core.ID]int{}
	for _, id := range agents {
		agent, err := r.agents.Get(tx.Reader, id)
		if err != nil {
			return err
		}
		if more, err := r.clearQueue(tx, agent, settings); err != nil {
			return err
		} else if more {
			continue
		}
		free := agent.MaxConcurrentRuns - running[id]
		if free <= 0 || settings.Paused {
			continue
		}
		here := min(free, slots[id]+min(free, spare))
		if draining {
			here = 0
		}
		claimed, err := r.claim(tx, agent, here)
		if err != nil {
			return err
		}
		spare -= max(0, claimed-slots[id])
		if claimed < here || claimed == free || !r.Store.Shared() {
			continue
		}
		if left, err := tx.CountNextRuns(id, free-claimed); err != nil {
			return err
		} else if left > 0 {
			offers[id] = left
		}
	}
	return tx.OfferSlots(r.Jobs, offers)
}

func (r *Runner) claim(tx *store.Tx, agent *core.Agent, count int) (int, error) {
	if count == 0 {
		return 0, nil
	}
	runs, err := tx.NextRuns(agent.ID, count)
	if err != nil || len(runs) == 0 {
		return 0, err
	}
	provider, err := r.budgets.Provider(tx.Reader, agent)
	if err != nil {
		return 0, err
	}
	ids := make([]core.ID, len(runs))
	for i, run := range runs {
		ids[i] = run.SessionID
	}
	sessions, err := tx.SessionsByID(ids)
	if err != nil {
		return 0, err
	}
	for _, run := range runs {
		w := &worker{Runner: r, agent: agent, provider: provider, session: sessions[run.SessionID][0]}
		w.fresh = run.StartedAt == 0 && run.Prompt == "" && (run.Source == core.SourceAutomation || run.Source == core.SourceSchedule || run.Source == core.SourceAPI)
		started := &core.Step{Kind: core.StepRunStarted, Data: core.StepData{Reason: run.Reason}}
		if run.StartedAt == 0 {
			run.StartedAt = tx.Now
		}
		run.Status, run.Owner, run.Reason = core.RunRunning, r.owner, ""
		if _, err := tx.SaveRun(run, started); err != nil {
			return 0, err
		}
		w.id, w.run, w.lastStep = run.ID, *run, started.ID
		tx.AfterCommit(func() { r.start(w) })
	}
	return len(runs), nil
}
