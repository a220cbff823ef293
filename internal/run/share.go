package run

import (
	"context"
	"maps"
	"math"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

const (
	// ShareEvery is how soon a replica takes up what another has left for it, and hears of a stop.
	ShareEvery = 250 * time.Millisecond
	// slack is how far past an even share a replica may go, so that light work never waits for another.
	slack = 4
)

// fairRoom is how many more runs this replica should start. What it leaves stays queued for the others.
func (r *Runner) fairRoom(tx *store.Tx) (int, error) {
	others := int(r.replicas.Load()) - 1
	if others < 1 {
		return math.MaxInt, nil
	}
	all, own, err := tx.Load(r.owner)
	// It may lead the others' average by a half, so that between them they can soon reach any number.
	return (all-own)*3/(2*others) + slack - own, err
}

// Share takes up queued runs, and drops those that another replica has stopped or taken over.
func (r *Runner) Share(ctx context.Context) error {
	mine := r.snapshot()
	reader := r.Store.Read(ctx)
	if len(mine) > 0 {
		held, err := reader.OwnedRuns(r.owner)
		if err != nil {
			return err
		}
		dropLost(mine, held)
	}
	replicas, err := reader.Replicas(r.Store.Now())
	if err != nil {
		return err
	}
	r.replicas.Store(int64(replicas))
	waiting, err := reader.AgentsWithQueue()
	if len(waiting) == 0 {
		return err
	}
	return r.Store.Write(ctx, func(tx *store.Tx) error {
		for _, agent := range waiting {
			tx.Wake(agent)
		}
		return nil
	})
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
