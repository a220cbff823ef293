package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/jonboulle/clockwork"

	"rouse/internal/core"
	"rouse/internal/store"
)

// worker carries out one run. It keeps the agent and provider that the run was claimed with.
type worker struct {
	*Runner
	id       core.ID
	cancel   context.CancelCauseFunc
	agent    *core.Agent
	provider *core.Provider
	session  *core.Session
	// fresh is set when the session can hold nothing but the text of its first prompt.
	fresh bool

	run core.Run
	// steps are all of this run's; the last few may be unsaved.
	steps    []*core.Step
	unsaved  []*core.Step
	lastStep core.ID
	// timeLimit ends the run at deadline.
	timeLimit clockwork.Timer
	deadline  time.Time
}

// ending is why a worker lets go of a run that it has not completed.
type ending struct {
	status core.RunStatus
	reason string
}

func (e *ending) Error() string { return e.reason }

func fail(format string, args ...any) error {
	return &ending{core.RunFailed, fmt.Sprintf(format, args...)}
}

func halt(format string, args ...any) error {
	return &ending{core.RunStoppedBySystem, fmt.Sprintf(format, args...)}
}

func (w *worker) work(ctx context.Context) {
	limit := time.Duration(w.agent.MaxRunSeconds) * time.Second
	limited, cancel := context.WithCancelCause(ctx)
	w.deadline, w.timeLimit = w.Clock.Now().Add(limit), w.Clock.AfterFunc(limit, func() { cancel(errTooLong) })
	err := w.guarded(limited)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
	}
	w.timeLimit.Stop()
	cancel(nil)

	switch end, ended := errors.AsType[*ending](err); {
	case err == nil:
		w.run.Status = core.RunCompleted
	case ended:
		w.run.Status, w.run.Reason = end.status, end.reason
	case errors.Is(err, errLost):
		// The save cannot change the run, but it charges what was spent.
		if len(w.unsaved) > 0 && w.run.InputTokens > 0 {
			w.run.Epoch = -1
			_ = w.save(ctx)
		}
		return
	case errors.Is(err, errShutdown) && w.agent.Kind == core.AgentExternal:
		w.run.Status, w.run.Reason = core.RunFailed, "a restart"+cutOffOutside
	case errors.Is(err, errShutdown):
		w.run.Status, w.run.Reason = core.RunQueued, "continuing after a restart of the server"
	case errors.Is(err, errTooLong):
		w.run.Status, w.run.Reason = core.RunStoppedBySystem, fmt.Sprintf("the run reached its limit of %s (max_run_seconds)", limit)
	default:
		w.Log.Error("run broke down", "run", w.id, "error", err)
		w.run.Status, w.run.Reason = core.RunFailed, "a fault in Rouse ended the run; the server's log has the cause"
	}
	w.run.Owner = ""
	switch {
	case w.save(ctx) != nil:
	case w.run.CompletedAt != 0:
		w.logEnd(&w.run)
	case w.run.Status == core.RunNeedsConfirmation:
		w.logWait()
	case w.run.Status == core.RunQueued:
		w.logSetback(slog.LevelInfo, "run interrupted", &w.run)
	case w.run.Status == core.RunHeld:
		w.logSetback(slog.LevelWarn, "run held", &w.run)
	}
}

func (w *worker) guarded(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if w.agent.Kind == core.AgentExternal {
		return w.delegate(ctx)
	}
	return w.converse(ctx)
}

// record notes a step, which the next save stores.
func (w *worker) record(step *core.Step) {
	// One call of unknown price makes the whole cost unknown.
	if first := w.run.InputTokens+w.run.OutputTokens == 0; step.InputTokens+step.OutputTokens > 0 {
		switch {
		case first || step.Cost == nil:
			w.run.Cost = step.Cost
		case w.run.Cost != nil:
			w.run.Cost = new(*w.run.Cost + *step.Cost)
		}
	}
	w.run.InputTokens += step.InputTokens
	w.run.OutputTokens += step.OutputTokens
	w.steps, w.unsaved = append(w.steps, step), append(w.unsaved, step)
}

type save struct {
	worker *worker
	stored core.Run
	saved  bool
	// reserve, if set, is asked for once the run is saved.
	reserve *reservation
}

func (r *Runner) applySaves(tx *store.Tx, saves []*save) (err error) {
	for _, s := range saves {
		s.stored = s.worker.run
		if s.saved, err = tx.SaveRun(&s.stored, s.worker.unsaved...); err == nil && s.saved && s.stored.CompletedAt != 0 {
			err = r.ended(tx, &s.stored)
		} else if err == nil && s.saved && s.stored.Status == core.RunHeld && s.stored.ModelCalls == 0 {
			err = tx.HoldDecision(&s.stored)
		}
		if err != nil {
			return err
		}
		if s.saved && s.stored.Owner == "" {
			tx.WakeSlot(s.stored.AgentID)
		}
	}
	return r.applyReservations(tx, saves)
}

// save stores the run's progress. It tries once even if ctx has ended: what a model said is paid for.
func (w *worker) save(ctx context.Context) error { return w.saveAndReserve(ctx, nil) }

func (w *worker) saveAndReserve(ctx context.Context, reserve *reservation) error {
	s, bytes := &save{worker: w, reserve: reserve}, len(w.run.Answer)
	for _, step := range w.unsaved {
		bytes += len(step.Data.Text)
		for _, image := range step.Images {
			bytes += len(image.Data)
		}
	}
	err := w.patiently(ctx, func() error { return w.saves.Write(context.WithoutCancel(ctx), s, bytes) })
	if err != nil {
		return err
	}
	if !s.saved {
		// They are charged all the same, and must not be again.
		w.unsaved = nil
		return errLost
	}
	if len(w.unsaved) > 0 {
		w.lastStep = w.unsaved[len(w.unsaved)-1].ID
	}
	w.run, w.unsaved = s.stored, nil
	return nil
}

// read runs a query patiently.
func read[T any](ctx context.Context, w *worker, query func(store.Reader) (T, error)) (result T, err error) {
	err = w.patiently(ctx, func() (err error) {
		result, err = query(w.Store.Read(ctx))
		return err
	})
	return result, err
}

// patiently outwaits a database that is away.
func (w *worker) patiently(ctx context.Context, use func() error) error {
	for tries := 0; ; tries++ {
		err := use()
		if err == nil {
			return nil
		}
		if tries == 0 && ctx.Err() == nil {
			w.Log.Error("run waits for the database", "run", w.id, "error", err)
		}
		if err := w.wait(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (w *worker) wait(ctx context.Context, d time.Duration) error {
	timer := w.Clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.Chan():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
