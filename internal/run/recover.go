package run

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

const (
	// SweepEvery leaves room for three missed sweeps within a lease.
	SweepEvery = store.Lease / 4
	maxCrashes = 5
)

// Resume takes up the work that was left when the server last stopped.
func (r *Runner) Resume(ctx context.Context) error {
	if r.Store.Shared() {
		return r.Sweep(ctx)
	}
	// No other server can hold a lease on a SQLite file.
	return r.sweep(ctx, math.MaxInt64)
}

// Sweep renews this process's leases, requeues the runs of dead processes, and fills free slots.
func (r *Runner) Sweep(ctx context.Context) error { return r.sweep(ctx, core.At(r.Clock.Now())) }

func (r *Runner) sweep(ctx context.Context, expiry core.Time) error {
	if err := r.denyOverdue(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	mine := maps.Clone(r.working)
	r.mu.Unlock()
	reader := r.Store.Read(ctx)
	waiting, err := reader.AgentsWithQueue()
	if err != nil {
		return err
	}
	if expired, err := reader.ExpiredRuns(expiry); err != nil || len(expired)+len(waiting)+len(mine) == 0 {
		return err
	}
	var held []core.ID
	err = r.Store.Write(ctx, func(tx *store.Tx) (err error) {
		// Renewing comes first: after a long stall, this process's own runs are not dead.
		if held, err = tx.RenewLeases(r.owner, slices.Collect(maps.Keys(mine))); err != nil {
			return err
		}
		for _, agent := range waiting {
			tx.Wake(agent)
		}
		return r.requeueExpired(tx, expiry)
	})
	if err != nil {
		return err
	}
	for _, id := range held {
		delete(mine, id)
	}
	for _, w := range mine {
		w.cancel(errLost)
	}
	return nil
}

func (r *Runner) requeueExpired(tx *store.Tx, expiry core.Time) error {
	expired, err := tx.ExpiredRuns(expiry)
	if err != nil {
		return err
	}
	for _, run := range expired {
		agent, err := r.agents.Get(tx.Reader, run.AgentID)
		if err != nil {
			return err
		}
		if run.Crashes++; agent.Kind == core.AgentExternal {
			err = r.End(tx, run, core.RunFailed, "a crash"+cutOffOutside)
		} else if run.Crashes >= maxCrashes {
			err = r.End(tx, run, core.RunFailed, fmt.Sprintf("%d crashes of the server interrupted this run; start it again with retry_run", run.Crashes))
		} else {
			run.Status, run.Reason = core.RunQueued, "continuing after a crash of the server"
			_, err = tx.SaveRun(run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
