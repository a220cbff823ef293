package run_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/run"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

// twoReplicas gives a rig whose runner has run 1, and another runner. Neither works River's jobs yet, nor sweeps.
func twoReplicas(t *testing.T, slots int) (r *rig, first call, other *run.Runner) {
	r, first = newRig(t)
	if !r.Store.Shared() {
		t.Skip("only PostgreSQL carries replicas")
	}
	agent := storetest.Get[core.Agent](t, r.Store, 1)
	agent.MaxConcurrentRuns, agent.TokensPerDay = slots, 0
	r.write(func(tx *store.Tx) error { return tx.Save(agent) })
	own := r.Runner
	r.boot()
	other, r.Runner = r.Runner, own
	require.NoError(t, other.Resume(t.Context()))
	require.NoError(t, own.Resume(t.Context()))
	return r, first, other
}

func workJobs(t *testing.T, replica *run.Runner) {
	require.NoError(t, replica.Jobs.Start())
	t.Cleanup(func() { require.NoError(t, replica.Jobs.Stop(context.Background())) })
}

// busy queues runs, and waits for the model calls of those that start.
func (r *rig) busy(queued, started int) (calls []call) {
	for range queued {
		r.queue()
	}
	for range started {
		calls = append(calls, <-r.calls)
	}
	return calls
}

// shares counts the unfinished runs that are with the owner of run 1, with another replica, and with none.
func (r *rig) shares() (counts [3]int) {
	owner := r.run().Owner
	for _, run := range storetest.All[core.Run](r.t, r.Store) {
		switch {
		case run.CompletedAt != 0:
		case run.Owner == "":
			counts[2]++
		case run.Owner == owner:
			counts[0]++
		default:
			counts[1]++
		}
	}
	return counts
}

func (r *rig) slotJobs() (count int) {
	require.NoError(r.t, storetest.Connect(r.t, r.place).QueryRow("SELECT count(*) FROM river_job WHERE kind = 'slot'").Scan(&count))
	return count
}

func TestRiverSpreadsABurstThatOneReplicaTookIn(t *testing.T) {
	r, _, other := twoReplicas(t, 60)
	r.busy(69, 3)
	assert.Equal(t, 56, r.slotJobs(), "one job for each free slot, however many runs wait")

	workJobs(t, other)
	r.busy(0, 56)
	assert.Equal(t, [3]int{4, 56, 10}, r.shares(), "the agent's slots bind all replicas together")
}

func TestASlotGoesOnToTheNextRunWithNoNewJob(t *testing.T) {
	r, _, other := twoReplicas(t, 12)
	r.busy(19, 3)
	workJobs(t, other)
	elsewhere := r.busy(0, 8)
	jobs := r.slotJobs()
	for _, call := range elsewhere {
		call.say <- "Done"
		<-r.calls
	}
	assert.Equal(t, [3]int{4, 8, 0}, r.shares())
	assert.Equal(t, jobs, r.slotJobs())
}

func TestASweepFillsSlotsWhoseJobsNobodyWorks(t *testing.T) {
	r, _, _ := twoReplicas(t, 10)
	r.busy(11, 3)
	assert.Equal(t, [3]int{4, 0, 8}, r.shares())
	require.NoError(t, r.Sweep(t.Context()))
	assert.Equal(t, [3]int{10, 0, 2}, r.shares())
}

func TestAStoppingReplicaHandsItsRunsOverWithNoSweep(t *testing.T) {
	r, first, other := twoReplicas(t, 1)
	workJobs(t, r.Runner)
	workJobs(t, other)
	owner := r.run().Owner
	over, cancel := context.WithCancel(t.Context())
	cancel()
	r.Drain(over)
	<-first.ctx.Done()
	<-r.calls
	assert.Equal(t, core.RunRunning, r.run().Status)
	assert.NotEqual(t, owner, r.run().Owner)
	assert.Zero(t, r.run().Crashes)
}
