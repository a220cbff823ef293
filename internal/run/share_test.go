package run_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/run"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

func TestReplicasShareABurstThatOneOfThemTookIn(t *testing.T) {
	const burst = 60
	r, _ := newRig(t)
	if !r.Store.Shared() {
		t.Skip("only PostgreSQL carries replicas")
	}
	replicas := []*run.Runner{r.Runner}
	for range 2 {
		r.boot()
		replicas = append(replicas, r.Runner)
	}
	for _, replica := range replicas {
		require.NoError(t, replica.Resume(t.Context()))
	}
	agent := storetest.Get[core.Agent](t, r.Store, 1)
	agent.MaxConcurrentRuns, agent.TokensPerDay = burst, 0
	r.write(func(tx *store.Tx) error { return tx.Save(agent) })
	for range burst + 10 {
		r.queue()
	}
	for range 10 {
		for _, replica := range replicas {
			require.NoError(t, replica.Share(t.Context()))
		}
	}

	shares := map[string]int{}
	for _, run := range storetest.All[core.Run](t, r.Store) {
		shares[run.Owner]++
	}
	assert.Equal(t, 11, shares[""], "the agent's slots bind all replicas together")
	delete(shares, "")
	require.Len(t, shares, 3)
	for _, share := range shares {
		assert.InDelta(t, burst/3, share, burst/6)
	}
}
