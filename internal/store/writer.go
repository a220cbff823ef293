package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"rouse/internal/core"
)

// Bounds on what one transaction takes. A single larger write goes alone.
const (
	maxRoundWrites = 1024
	maxRoundBytes  = 16 << 20
)

// applier does all the writes of one kind in a transaction.
type applier interface {
	applyAll(tx *Tx, writes []*write) error
}

type write struct {
	ctx   context.Context
	kind  applier
	item  any
	bytes int
	done  chan error
}

// Batch is a kind of write whose items are applied together.
type Batch[T any] struct {
	store *Store
	apply func(*Tx, []T) error
}

// NewBatch makes a kind of write. If a transaction fails, apply is called again with fewer items,
// so it must set its results afresh each time and leave side effects to Tx.AfterCommit.
func NewBatch[T any](s *Store, apply func(tx *Tx, items []T) error) *Batch[T] {
	return &Batch[T]{s, apply}
}

func (b *Batch[T]) applyAll(tx *Tx, writes []*write) error {
	items := make([]T, len(writes))
	for i, w := range writes {
		items[i] = w.item.(T)
	}
	return b.apply(tx, items)
}

// Write returns once item is committed and synced. Any error but a *core.Error or the context's
// is core.ErrUnavailable. bytes is roughly how much the item stores.
func (b *Batch[T]) Write(ctx context.Context, item T, bytes int) error {
	w := &write{ctx, b, item, bytes, make(chan error, 1)}
	if !b.store.writer.enqueue(w) {
		return fmt.Errorf("%w: the server is stopping", core.ErrUnavailable)
	}
	return <-w.done
}

// Write commits what fn does, or nothing if it fails. The rules of NewBatch hold for fn.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return NewBatch(s, func(tx *Tx, _ []struct{}) error { return fn(tx) }).Write(ctx, struct{}{}, 0)
}

// writer commits whatever waited during the previous commit as one transaction.
type writer struct {
	store   *Store
	mu      sync.Mutex
	more    *sync.Cond
	waiting []*write
	closed  bool
	stopped chan struct{}
}

func startWriter(s *Store) *writer {
	w := &writer{store: s, stopped: make(chan struct{})}
	w.more = sync.NewCond(&w.mu)
	go func() {
		defer close(w.stopped)
		for round := w.take(); round != nil; round = w.take() {
			s.vitals.busySince.Store(new(time.Now()))
			w.commit(round)
			s.vitals.busySince.Store(nil)
		}
	}()
	return w
}

func (w *writer) enqueue(next *write) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.waiting = append(w.waiting, next)
		w.more.Signal()
	}
	return !w.closed
}

func (w *writer) stop() {
	w.mu.Lock()
	w.closed = true
	w.more.Signal()
	w.mu.Unlock()
	<-w.stopped
}

// take waits for the next round. It gives nil once the writer is closed and drained.
func (w *writer) take() []*write {
	w.mu.Lock()
	defer w.mu.Unlock()
	var round []*write
	for bytes := 0; len(round) < maxRoundWrites && bytes < maxRoundBytes; {
		if len(w.waiting) == 0 {
			if round != nil || w.closed {
				break
			}
			w.more.Wait()
			continue
		}
		next := w.waiting[0]
		w.waiting[0], w.waiting = nil, w.waiting[1:]
		if err := next.ctx.Err(); err != nil {
			next.done <- err
			continue
		}
		round, bytes = append(round, next), bytes+next.bytes
	}
	return round
}

// commit stores a round. When a write fails it halves the round, until the one at fault is alone.
func (w *writer) commit(round []*write) {
	blameless := true
	err := w.store.transact(func(tx *Tx) error {
		err := applyRound(tx, round)
		blameless = err == nil
		return err
	})
	if !blameless && len(round) > 1 {
		w.commit(round[:len(round)/2])
		w.commit(round[len(round)/2:])
		return
	}
	if _, mistake := errors.AsType[*core.Error](err); err != nil && !mistake {
		err = fmt.Errorf("%w: %w", core.ErrUnavailable, err)
		w.store.noteFailure(blameless)
	}
	for _, each := range round {
		each.done <- err
	}
}

func applyRound(tx *Tx, round []*write) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a write: %v\n%s", cause, debug.Stack())
		}
	}()
	var kinds []applier
	byKind := map[applier][]*write{}
	for _, w := range round {
		if byKind[w.kind] == nil {
			kinds = append(kinds, w.kind)
		}
		byKind[w.kind] = append(byKind[w.kind], w)
	}
	for _, kind := range kinds {
		if err := kind.applyAll(tx, byKind[kind]); err != nil {
			return err
		}
	}
	return tx.finish()
}
