package webhook

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"rouse/internal/core"
)

// Anyone can send a bad signature, so recording them must not be a way to fill the disk.
const (
	refusalBurst = 20
	refusalEvery = 10 * time.Second
)

type refusals struct {
	mu     sync.Mutex
	quotas map[refusalKind]*quota
}

type refusalKind struct {
	connector core.ID
	outcome   core.Outcome
}

type quota struct {
	*rate.Limiter
	unrecorded int
}

// allow reports whether to record a refusal, and how many went unrecorded before it.
func (r *refusals) allow(connector core.ID, outcome core.Outcome, now time.Time) (allowed bool, unrecorded int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.quotas == nil {
		r.quotas = map[refusalKind]*quota{}
	}
	kind := refusalKind{connector, outcome}
	if r.quotas[kind] == nil {
		r.quotas[kind] = &quota{Limiter: rate.NewLimiter(rate.Every(refusalEvery), refusalBurst)}
	}
	q := r.quotas[kind]
	if !q.AllowN(now, 1) {
		q.unrecorded++
		return false, 0
	}
	unrecorded, q.unrecorded = q.unrecorded, 0
	return true, unrecorded
}
