package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

const (
	// SweepEvery leaves room for three missed sweeps within a lease.
	SweepEvery = store.Lease / 4
	// WatchEvery is how soon a replica hears that another has stopped one of its runs.
	WatchEvery = 250 * time.Millisecond
	maxCrashes = 5
)

// Resume takes up the work that was left when the server last stopped.
func (r *Runner) Resume(ctx context.Context) error {
	if r.Store.Shared() {
		return r.Sweep(ctx)
	}
	// No other server can hold a lease on a SQLite file.
	return r.sweep(ctx, core.Never)
}

// Sweep renews this process's leases, requeues the runs of dead processes, and fills free slots.
func (r *Runner) Sweep(ctx context.Context) error { return r.sweep(ctx, core.At(r.Clock.Now())) }

func (r *Runner) sweep(ctx context.Context, expiry core.Time) error {
	if err := r.denyOverdue(ctx); err != nil {
		return err
	}
	mine := r.snapshot()
	reader := r.Store.Read(ctx)
	waiting, err := reader.AgentsWithQueue()
	if err != nil {
		return err
	}
	if expired, err := reader.ExpiredRuns(expiry); err != nil || len(expired)+len(waiting)+len(mine) == 0 && !r.Store.Shared() {
		return err
	}
	var held []core.ID
	err = r.Store.Write(ctx, func(tx *store.Tx) (err error) {
		// Renewing comes first: after a long stall, this process's own runs are not dead.
		if held, err = tx.RenewLeases(r.owner, slices.Collect(maps.Keys(mine))); err != nil {
			return err
		}
		if err := errors.Join(r.attend(tx), r.requeueExpired(tx, expiry)); err != nil {
			return err
		}
		// Slots that are still free are filled here, since their jobs may have gone to a replica that died.
		slots := map[core.ID]int{}
		for _, agent := range waiting {
			slots[agent] = 0
		}
		return r.fill(tx, slots, math.MaxInt)
	})
	if err == nil {
		dropLost(mine, held)
	}
	return err
}

// Watch drops the runs that another replica has stopped or taken over.
func (r *Runner) Watch(ctx context.Context) error {
	mine := r.snapshot()
	if len(mine) == 0 {
		return nil
	}
	held, err := r.Store.Read(ctx).OwnedRuns(r.owner)
	if err == nil {
		dropLost(mine, held)
	}
	return err
}

func (r *Runner) snapshot() map[core.ID]*worker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.working)
}

func dropLost(workers map[core.ID]*worker, held []core.ID) {
	for _, id := range held {
		delete(workers, id)
	}
	for _, w := range workers {
		w.cancel(errLost)
	}
}

// attend tells the other replicas that this one takes work, and counts them.
func (r *Runner) attend(tx *store.Tx) error {
	if r.draining.Load() || !r.Store.Shared() {
		return nil
	}
	replicas, err := tx.Attend(r.owner, tx.Now.Add(2*SweepEvery+time.Second))
	tx.AfterCommit(func() { r.replicas.Store(int64(replicas)) })
	return err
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
		tx.NoteCrash()
		if run.Crashes++; agent.Kind == core.AgentExternal {
			err = r.End(tx, run, core.RunFailed, "a crash"+cutOffOutside)
		} else if run.Crashes >= maxCrashes {
			err = r.End(tx, run, core.RunFailed, fmt.Sprintf("%d crashes of the server interrupted this run; start it again with retry_run", run.Crashes))
		} else {
			run.Status, run.Reason = core.RunQueued, "continuing after a crash of the server"
			_, err = tx.SaveRun(run)
			tx.AfterCommit(func() { r.logSetback(slog.LevelWarn, "run interrupted", run) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
