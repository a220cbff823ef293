package deliver

import (
	"context"
	"sync"
	"time"
)

const (
	// laneWidth is how many attempts may go to one target at once, so that one which hangs cannot take all of River's workers.
	laneWidth = 32
	// patience is how long a full lane may stand still before it turns replies away.
	patience = 500 * time.Millisecond
	// Those that it turns away come back at this pace, so that a long backlog costs little.
	returnEvery = 50 * time.Millisecond
	lastReturn  = 5 * time.Minute
)

type lane struct {
	places chan struct{}
	// users counts the replies that hold a place or wait for one.
	users int
	// moved is when a place was last taken, and queued when the last reply that was turned away comes back.
	moved, queued time.Time
}

// lanes are this process's attempts by target. They go by the real clock, as River does.
type lanes struct {
	mu sync.Mutex
	to map[string]*lane
}

// enter gives the way to leave target's lane, or else how long to stay away.
func (ls *lanes) enter(ctx context.Context, target string) (leave func(), wait time.Duration) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.to[target]
	if l == nil {
		l = &lane{places: make(chan struct{}, laneWidth)}
		ls.to[target] = l
	}
	l.users++
	for !l.take(ctx, &ls.mu) {
		if now := time.Now(); now.Sub(l.moved) >= patience || ctx.Err() != nil {
			ls.quit(target, l)
			wait = min(max(l.queued.Sub(now), patience)+returnEvery, lastReturn)
			l.queued = now.Add(wait)
			return nil, wait
		}
	}
	l.moved = time.Now()
	return func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		<-l.places
		ls.quit(target, l)
	}, 0
}

// take gets a place if one comes free while the lane's patience lasts. It lets go of mu meanwhile.
func (l *lane) take(ctx context.Context, mu *sync.Mutex) bool {
	select {
	case l.places <- struct{}{}:
		return true
	default:
	}
	ctx, cancel := context.WithDeadline(ctx, l.moved.Add(patience))
	defer cancel()
	mu.Unlock()
	defer mu.Lock()
	select {
	case l.places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (ls *lanes) quit(target string, l *lane) {
	if l.users--; l.users == 0 {
		delete(ls.to, target)
	}
}
