package store_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T) *store.Store { return storetest.Open(t, clockwork.NewFakeClock()) }

// together lines writes up, in order, behind a transaction that it holds open. So they share the next.
func together(t *testing.T, s *store.Store, writes ...func() error) []error {
	var all sync.WaitGroup
	held, release := make(chan struct{}), make(chan struct{})
	all.Go(func() {
		assert.NoError(t, s.Write(t.Context(), func(*store.Tx) error {
			close(held)
			<-release
			return nil
		}))
	})
	<-held
	errs := make([]error, len(writes))
	for i, write := range writes {
		all.Go(func() { errs[i] = write() })
		for s.Waiting() <= i {
			runtime.Gosched()
		}
	}
	close(release)
	all.Wait()
	return errs
}

func addEvent(tx *store.Tx, path string) {
	tx.AddEvent(&core.Event{ID: store.NewID[core.Event](tx), ReceivedAt: tx.Now, Path: path})
}

func paths(t *testing.T, s *store.Store) (stored []string) {
	for _, event := range storetest.All[core.Event](t, s) {
		stored = append(stored, event.Path)
	}
	return stored
}

func TestWaitingWritesShareACommitOfBoundedSize(t *testing.T) {
	s := open(t)
	var commits [][]int
	batch := store.NewBatch(s, func(_ *store.Tx, megabytes []int) error {
		commits = append(commits, megabytes)
		return nil
	})
	var writes []func() error
	for _, megabytes := range []int{1, 2, 3, 10, 25, 4, 5} {
		writes = append(writes, func() error { return batch.Write(t.Context(), megabytes, megabytes<<20) })
	}
	require.NoError(t, errors.Join(together(t, s, writes...)...))
	assert.Equal(t, [][]int{{1, 2, 3, 10}, {25}, {4, 5}}, commits)
}

func TestABadWriteSparesItsNeighbours(t *testing.T) {
	mistake := core.Invalid("name", "is wrong")
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	for name, c := range map[string]struct {
		ctx   context.Context
		fault func(*store.Tx) error
		want  error
	}{
		"a mistake":   {t.Context(), func(*store.Tx) error { return mistake }, mistake},
		"a panic":     {t.Context(), func(*store.Tx) error { panic("boom") }, core.ErrUnavailable},
		"a hang-up":   {gone, func(*store.Tx) error { return nil }, context.Canceled},
		"failing SQL": {t.Context(), func(tx *store.Tx) error { return tx.Create(&core.Trigger{ID: 1, AgentID: 99}) }, core.ErrUnavailable},
		"a buffered row that fails later": {t.Context(), func(tx *store.Tx) error {
			tx.AddDecision(&core.Decision{EventID: 99})
			return nil
		}, core.ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			var announced []string
			var writes []func() error
			for _, path := range []string{"a", "bad", "b", "c", "bad", "d"} {
				ctx, then := t.Context(), func(*store.Tx) error { return nil }
				if path == "bad" {
					ctx, then = c.ctx, c.fault
				}
				writes = append(writes, func() error {
					return s.Write(ctx, func(tx *store.Tx) error {
						addEvent(tx, path)
						tx.AfterCommit(func() { announced = append(announced, path) })
						return then(tx)
					})
				})
			}
			errs := together(t, s, writes...)
			for i, want := range []error{nil, c.want, nil, nil, c.want, nil} {
				assert.ErrorIs(t, errs[i], want)
			}
			assert.Equal(t, []string{"a", "b", "c", "d"}, paths(t, s))
			assert.Equal(t, paths(t, s), announced)
		})
	}
}

func TestAHangUpInsideTheTransactionChangesNothing(t *testing.T) {
	s := open(t)
	ctx, hangUp := context.WithCancel(t.Context())
	require.NoError(t, s.Write(ctx, func(tx *store.Tx) error {
		hangUp()
		addEvent(tx, "a")
		return nil
	}))
	assert.Equal(t, []string{"a"}, paths(t, s))
}

func TestBufferedRowsAreSeenInsideTheTransactionOnly(t *testing.T) {
	const rows = 2*128 + 64 + 3
	s := open(t)
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
		for range rows {
			addEvent(tx, "nul \x00, bad \xff")
		}
		inside, err := store.All[core.Event](tx.Reader)
		assert.Equal(t, rows, len(inside))
		assert.Empty(t, paths(t, s))
		return err
	}))
	assert.Equal(t, "nul \uFFFD, bad \uFFFD", paths(t, s)[rows-1])
}

func TestAKeyBelongsToItsFirstClaim(t *testing.T) {
	s := open(t)
	holders := func(claims ...*store.Claim) (events []core.ID) {
		require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.Claim(claims) }))
		for _, claim := range claims {
			events = append(events, claim.EventID)
		}
		return events
	}
	claim := func(node core.ID, key string, event core.ID) *store.Claim {
		return &store.Claim{NodeID: node, Key: key, EventID: event}
	}
	assert.Equal(t, []core.ID{1, 1, 2, 3}, holders(claim(1, "a", 1), claim(1, "a", 2), claim(2, "a", 2), claim(1, "A", 3)))
	assert.Equal(t, []core.ID{2, 5}, holders(claim(2, "a", 4), claim(2, "b", 5)))
}

func TestAClosedStoreIsUnavailable(t *testing.T) {
	s := open(t)
	require.NoError(t, s.Close())
	assert.ErrorIs(t, s.Write(t.Context(), func(*store.Tx) error { return nil }), core.ErrUnavailable)
}
