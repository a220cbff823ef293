package run

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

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
	// fresh is set when the session holds nothing but its first prompt.
	fresh bool

	run     core.Run
	unsaved []*core.Step
}

// ending is a final status other than COMPLETED.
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
	timer := w.Clock.AfterFunc(limit, func() { cancel(errTooLong) })
	err := w.guarded(limited)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
	}
	timer.Stop()
	cancel(nil)

	switch end, ended := errors.AsType[*ending](err); {
	case err == nil:
		w.run.Status = core.RunCompleted
	case ended:
		w.run.Status, w.run.Reason = end.status, end.reason
	case errors.Is(err, errLost):
		return
	case errors.Is(err, errShutdown):
		w.run.Status, w.run.Reason = core.RunQueued, "continuing after a restart of the server"
	case errors.Is(err, errTooLong):
		w.run.Status, w.run.Reason = core.RunStoppedBySystem, fmt.Sprintf("the run reached its limit of %s (max_run_seconds)", limit)
	default:
		w.Log.Error("run broke down", "run", w.id, "error", err)
		w.run.Status, w.run.Reason = core.RunFailed, "a fault in Rouse ended the run; the server's log has the cause"
	}
	if w.save(ctx) == nil && w.run.CompletedAt != 0 {
		w.logEnd(&w.run)
	}
}

func (w *worker) guarded(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.converse(ctx)
}

// record notes a step, which the next save stores.
func (w *worker) record(step *core.Step) {
	w.run.InputTokens += step.InputTokens
	w.run.OutputTokens += step.OutputTokens
	w.unsaved = append(w.unsaved, step)
}

type save struct {
	worker *worker
	stored core.Run
	saved  bool
}

func applySaves(tx *store.Tx, saves []*save) (err error) {
	for _, s := range saves {
		s.stored = s.worker.run
		if s.saved, err = tx.SaveRun(&s.stored, s.worker.unsaved...); err != nil {
			return err
		}
	}
	return nil
}

// save stores the run's progress. It tries once even if ctx has ended: what a model said is paid for.
func (w *worker) save(ctx context.Context) error {
	s, bytes := &save{worker: w}, len(w.run.Answer)
	for _, step := range w.unsaved {
		bytes += len(step.Data.Text)
	}
	err := w.patiently(ctx, func() error { return w.saves.Write(context.WithoutCancel(ctx), s, bytes) })
	if err != nil {
		return err
	}
	if !s.saved {
		return errLost
	}
	w.run, w.unsaved = s.stored, nil
	return nil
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
