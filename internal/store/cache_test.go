package store_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

func rename(agent core.Agent, name string) func(*store.Tx) error {
	agent.Profile.Name = name
	return func(tx *store.Tx) error { return tx.Save(&agent) }
}

func TestCacheFollowsTheConfiguration(t *testing.T) {
	place := storetest.Place(t, clockwork.NewFakeClock())
	s := storetest.OpenAt(t, place)
	agent, loads := *storetest.Agent(t, s, "First"), 0
	cache := store.NewCache(func(r store.Reader, id core.ID) (*core.Agent, error) {
		loads++
		return store.Get[core.Agent](r, id)
	})
	name := func(r store.Reader) string {
		cached, err := cache.Get(r, agent.ID)
		if !assert.NoError(t, err) {
			return ""
		}
		return cached.Profile.Name
	}
	assert.Equal(t, "First", name(s.Read(t.Context())))
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
		addEvent(tx, name(tx.Reader))
		return nil
	}))
	assert.Equal(t, "First", name(s.Read(t.Context())))
	assert.Equal(t, 1, loads, "an event is no change of configuration")

	require.Error(t, s.Write(t.Context(), func(tx *store.Tx) error {
		for _, draft := range []string{"Draft", "Second draft"} {
			assert.NoError(t, rename(agent, draft)(tx))
			assert.Equal(t, draft, name(tx.Reader))
		}
		return core.Invalid("name", "is only a draft")
	}))
	assert.Equal(t, "First", name(s.Read(t.Context())), "what was rolled back is never cached")

	require.NoError(t, s.Write(t.Context(), rename(agent, "Second")))
	assert.Equal(t, "Second", name(s.Read(t.Context())))

	place.Guest = true
	other := storetest.OpenAt(t, place)
	require.NoError(t, other.Write(t.Context(), rename(agent, "Third")))
	require.NoError(t, s.Refresh(t.Context()))
	assert.Equal(t, "Third", name(s.Read(t.Context())))

	require.NoError(t, other.Write(t.Context(), rename(agent, "Fourth")))
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
		assert.Equal(t, "Fourth", name(tx.Reader), "a transaction needs no refresh")
		return nil
	}))
}

func TestAnEventIsPlannedAgainOnlyIfTheConfigurationMoved(t *testing.T) {
	s := open(t)
	agent := *storetest.Agent(t, s, "Old")
	dispatcher := dispatch.New(s, slog.New(slog.DiscardHandler))
	var plans []string
	in := &dispatch.Intake{}
	submit := func() error {
		return dispatcher.Submit(t.Context(), in, func(r store.Reader) ([]dispatch.Candidate, error) {
			seen, err := store.Get[core.Agent](r, agent.ID)
			if err != nil {
				return nil, err
			}
			plans = append(plans, seen.Profile.Name)
			return []dispatch.Candidate{dispatch.Decided(nil, core.Filtered, seen.Profile.Name)}, nil
		})
	}
	require.NoError(t, submit())
	assert.Equal(t, []string{"Old"}, plans)

	assert.Equal(t, []error{nil, nil}, together(t, s, func() error { return s.Write(t.Context(), rename(agent, "New")) }, submit))
	assert.Equal(t, []string{"Old", "Old", "New"}, plans)
	decisions, err := s.Read(t.Context()).DecisionsOf([]core.ID{in.Event.ID})
	require.NoError(t, err)
	assert.Equal(t, []*core.Decision{{EventID: 2, Outcome: core.Filtered, Reason: "New"}}, decisions[2])
}

func TestRequestsThatMissTogetherShareOneLoad(t *testing.T) {
	s := storetest.Open(t, clockwork.NewFakeClock())
	synctest.Test(t, func(t *testing.T) {
		var loads atomic.Int64
		finish := make(chan struct{})
		cache := store.NewCache(func(r store.Reader, _ core.ID) (*int64, error) {
			n := loads.Add(1)
			<-finish
			return &n, r.Context().Err()
		})
		first, hangUp := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{first, t.Context(), t.Context()} {
			go func() {
				value, err := cache.Get(s.Read(ctx), 1)
				assert.NoError(t, err)
				assert.Equal(t, new(int64(1)), value)
			}()
			synctest.Wait()
		}
		hangUp()
		close(finish)
		synctest.Wait()
		assert.EqualValues(t, 1, loads.Load())
	})
}
