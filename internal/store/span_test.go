package store_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

// Times go back and forth here, and runs start hours after they were made.
func TestListsBetweenTwoTimesMissNothing(t *testing.T) {
	clock, dice := clockwork.NewFakeClock(), rand.New(rand.NewPCG(3, 4))
	place, began := storetest.Place(t, clock), core.At(clock.Now())
	someTime := func() core.Time { return began.Add(time.Duration(dice.IntN(12*60)) * time.Minute) }
	s := storetest.OpenAt(t, place)
	agent := storetest.Agent(t, s, "Scout").ID
	events, runs := map[core.ID]core.Time{}, map[core.ID]*core.Run{}
	for round := range 40 {
		if round == 20 {
			require.NoError(t, s.Close())
			s = storetest.OpenAt(t, place)
		}
		clock.Advance(someTime().Std().Sub(clock.Now()))
		require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
			for range 1 + dice.IntN(100) {
				id := store.NewID[core.Event](tx)
				events[id], runs[id] = tx.Now, &core.Run{ID: id, SessionID: id, AgentID: agent, Status: core.RunQueued, CreatedAt: tx.Now}
				tx.AddEvent(&core.Event{ID: id, ReceivedAt: tx.Now})
				tx.AddSession(&core.Session{ID: id, AgentID: agent, CreatedAt: tx.Now})
				tx.AddRun(runs[id])
			}
			late := runs[core.ID(1+dice.IntN(len(runs)))]
			late.StartedAt = tx.Now
			_, err := tx.SaveRun(late)
			return err
		}))
	}

	for range 50 {
		from, to := someTime()*core.Time(dice.IntN(2)), someTime()*core.Time(dice.IntN(2))
		window := store.Window{Limit: 30, Before: core.ID(dice.IntN(len(events)) * dice.IntN(2))}
		expected := func(timeOf func(core.ID) core.Time) (ids []core.ID, total int) {
			for id := core.ID(len(events)); id > 0; id-- {
				if at := timeOf(id); at >= from && (to == 0 || at <= to) {
					if total++; len(ids) < window.Limit && (window.Before == 0 || id < window.Before) {
						ids = append(ids, id)
					}
				}
			}
			return ids, total
		}
		page, err := s.Read(t.Context()).Events(store.EventFilter{From: from, To: to}, window)
		require.NoError(t, err)
		total, err := page.Total()
		require.NoError(t, err)
		want, wantTotal := expected(func(id core.ID) core.Time { return events[id] })
		require.Equal(t, wantTotal, total)
		require.True(t, slices.EqualFunc(want, page.Items, func(id core.ID, e *core.Event) bool { return id == e.ID }), "events from %s to %s", from, to)

		listed, err := s.Read(t.Context()).Runs(store.RunFilter{AgentID: agent, From: from, To: to, Window: window})
		require.NoError(t, err)
		want, _ = expected(func(id core.ID) core.Time { return cmp.Or(runs[id].StartedAt, runs[id].CreatedAt) })
		require.True(t, slices.EqualFunc(want, listed, func(id core.ID, r *core.Run) bool { return id == r.ID }), "runs from %s to %s", from, to)
	}
}
