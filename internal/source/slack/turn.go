package slack

import (
	"context"
	"slices"
	"sync"

	"rouse/internal/core"
)

// turns stores a thread's mentions in the order of their arrival, however long each one's fetching takes.
type turns struct {
	mu sync.Mutex
	// lines hold a channel for each unfinished turn. That of the first is closed.
	lines map[core.Place][]chan struct{}
}

type turn struct {
	all    *turns
	thread core.Place
	come   chan struct{}
}

func (t *turns) take(thread core.Place) turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[core.Place][]chan struct{}{}
	}
	come := make(chan struct{})
	if t.lines[thread] = append(t.lines[thread], come); len(t.lines[thread]) == 1 {
		close(come)
	}
	return turn{t, thread, come}
}

func (t turn) wait(ctx context.Context) error {
	select {
	case <-t.come:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// end leaves the line, whether or not the turn has come.
func (t turn) end() {
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	line := t.all.lines[t.thread]
	at := slices.Index(line, t.come)
	if line = slices.Delete(line, at, at+1); len(line) == 0 {
		delete(t.all.lines, t.thread)
		return
	}
	if t.all.lines[t.thread] = line; at == 0 {
		close(line[0])
	}
}
