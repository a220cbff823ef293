// Package run carries out queued runs.
//
// A waiting run is only a row. Whichever transaction queues a run or ends one also fills the agent's
// free slots, so no wake-up can be lost; each run that it claims gets a goroutine after the commit.
// Among replicas it inserts a River job for a new slot, and the replica that gets the job claims the run.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"rouse/internal/budget"
	"rouse/internal/core"
	"rouse/internal/program"
	"rouse/internal/store"
)

// Options are what a runner works with.
type Options struct {
	Store   *store.Store
	Jobs    *store.Jobs
	Models  map[core.ProviderKind]core.Model
	Toolbox core.Toolbox
	// Programs are the local tool servers and agents that may be started.
	Programs program.Catalog
	// Callbacks and Local reach outside agents. Each local one works in a folder below WorkDir.
	Callbacks, Local core.OutsideAgent
	WorkDir          string
	// Ended are called in the transaction that gives a run its final status.
	Ended []func(*store.Tx, *core.Run) error
	Clock clockwork.Clock
	Log   *slog.Logger
	// Silence is how long a model may send nothing before its call counts as failed.
	Silence time.Duration
}

// Runner owns this process's running runs.
type Runner struct {
	Options
	owner   string
	agents  *store.Cache[core.ID, core.Agent]
	budgets *budget.Keeper
	// settled wakes a worker that waits for room in a budget.
	settled chan struct{}
	skills  *store.Cache[core.ID, core.Skill]
	jobs    *store.Cache[core.ID, core.Job]
	servers *store.Cache[string, core.ToolServer]
	saves   *store.Batch[*save]

	// replicas counts the servers that are alive, this one included.
	replicas atomic.Int64
	draining atomic.Bool

	mu      sync.Mutex
	working map[core.ID]*worker
	workers sync.WaitGroup
}

// Why a worker's context ends.
var (
	errShutdown = errors.New("the server stopped")
	errLost     = errors.New("the run is no longer this worker's")
	errTooLong  = errors.New("the run took too long")
)

// New makes a runner, which from now on starts the runs that any write to the store queues.
func New(opts Options) *Runner {
	r := &Runner{Options: opts, owner: rand.Text()[:12], working: map[core.ID]*worker{}}
	r.agents = store.NewCache(store.Get[core.Agent])
	r.skills = store.NewCache(store.Get[core.Skill])
	r.jobs = store.NewCache(store.Get[core.Job])
	r.servers = store.NewCache(store.Reader.ToolServerNamed)
	r.budgets, r.settled = budget.New(), make(chan struct{}, 64)
	r.saves = store.NewBatch(opts.Store, r.applySaves)
	opts.Store.OnWake(r.fillSlots)
	store.Work(opts.Jobs, r.takeSlot)
	return r
}

func (r *Runner) start(w *worker) {
	var ctx context.Context
	ctx, w.cancel = context.WithCancelCause(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier := r.working[w.id]; earlier != nil {
		earlier.cancel(errLost)
	}
	r.working[w.id] = w
	r.workers.Go(func() {
		w.work(ctx)
		w.cancel(nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.working[w.id] == w {
			delete(r.working, w.id)
		}
	})
}

// End gives an unfinished run a final status from outside, and stops the work on it.
func (r *Runner) End(tx *store.Tx, run *core.Run, status core.RunStatus, reason string) error {
	run.Status, run.Reason = status, reason
	if _, err := tx.SaveRun(run); err != nil {
		return err
	}
	if err := r.ended(tx, run); err != nil {
		return err
	}
	tx.AfterCommit(func() {
		r.logEnd(run)
		r.mu.Lock()
		defer r.mu.Unlock()
		if w := r.working[run.ID]; w != nil {
			w.cancel(errLost)
		}
	})
	return nil
}

func (r *Runner) ended(tx *store.Tx, run *core.Run) error {
	for _, follow := range r.Ended {
		if err := follow(tx, run); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) logEnd(run *core.Run) {
	level, attrs := slog.LevelInfo, []any{"run", run.ID, "session", run.SessionID, "agent", run.AgentID, "status", run.Status, "event", run.EventID}
	if run.StartedAt != 0 {
		attrs = append(attrs, "took", run.CompletedAt.Sub(run.StartedAt).Round(time.Millisecond), "tokens", run.InputTokens+run.OutputTokens)
	}
	if run.Reason != "" {
		attrs = append(attrs, "reason", run.Reason)
	}
	if run.Status == core.RunFailed {
		level = slog.LevelWarn
	}
	r.Log.Log(context.Background(), level, "run ended", attrs...)
}

// logSetback says why a run was let go unfinished.
func (r *Runner) logSetback(level slog.Level, message string, run *core.Run) {
	r.Log.Log(context.Background(), level, message, "run", run.ID, "session", run.SessionID, "agent", run.AgentID, "reason", run.Reason, "event", run.EventID)
}

// Drain starts no more runs, and lets those at work finish until ctx ends. The rest go back to the queue.
func (r *Runner) Drain(ctx context.Context) {
	if !r.draining.Swap(true) && r.Store.Shared() {
		// If this is cut short, the slots that are still at hand go back as new jobs.
		_ = r.Jobs.RefuseSlots(ctx)
	}
	// Workers that an earlier transaction claimed have all started once this one commits.
	_ = r.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
		if r.Store.Shared() {
			_, err = tx.Attend(r.owner, tx.Now)
		}
		return err
	})
	defer context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, w := range r.working {
			w.cancel(errShutdown)
		}
	})()
	r.workers.Wait()
}
