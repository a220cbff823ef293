package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"rouse/internal/core"
)

// Waits between attempts double from firstBackOff. This is the only layer that retries.
const (
	maxAttempts  = 5
	firstBackOff = time.Second
)

// persist calls attempt until it succeeds or fails for good. Each attempt has a step, which it fills in.
// prepare, unless nil, goes before each. A *core.ModelError that is not passing comes back as it is.
func (w *worker) persist(ctx context.Context, who string, prepare func() error, attempt func(*core.Step) error) (*core.Step, error) {
	for count := 1; ; count++ {
		if prepare != nil {
			if err := prepare(); err != nil {
				return nil, err
			}
		}
		step := &core.Step{Kind: core.StepAnswered}
		err := attempt(step)
		if err == nil {
			return step, nil
		}
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		step.Kind, step.Data = core.StepFailed, core.StepData{Reason: err.Error()}
		w.record(step)
		fault, ok := errors.AsType[*core.ModelError](err)
		switch {
		case !ok || !fault.Passing:
			return step, err
		case count == maxAttempts:
			return step, fail("%s failed %d times; the last: %s", who, count, fault.Message)
		case fault.RetryAfter > w.deadline.Sub(w.Clock.Now()):
			return step, fail("%s asks for a wait of %s, longer than the run may take: %s", who, fault.RetryAfter, fault.Message)
		}
		// Runs that failed together should not come back together.
		backOff := firstBackOff << (count - 1)
		pause := max(fault.RetryAfter, backOff-rand.N(backOff/4))
		step.Kind, step.Data.Reason = core.StepRetry, fmt.Sprintf("%s; trying again in %s", fault.Message, pause.Round(100*time.Millisecond))
		if err := w.save(ctx); err != nil {
			return step, err
		}
		if err := w.wait(ctx, pause); err != nil {
			return step, err
		}
	}
}

// ask gets one reply from the model, and records it.
func (w *worker) ask(ctx context.Context, req *core.ModelRequest) (reply core.ModelReply, step *core.Step, err error) {
	step, err = w.persist(ctx, "provider "+w.provider.Name, func() error { return w.reserve(ctx, req) }, func(step *core.Step) (err error) {
		draft := w.Store.Feed.StartDraft(w.session.ID, w.id, w.lastStep)
		defer draft.End()
		reply, err = w.complete(ctx, w.provider, req, draft.Write)
		w.run.Model = cmp.Or(reply.Model, req.Model)
		step.Model, step.InputTokens, step.OutputTokens = w.run.Model, reply.Usage.Input, reply.Usage.Output
		// Without the database the cost is unknown, which must not lose the answer.
		price, _ := w.budgets.Price(w.Store.Read(context.WithoutCancel(ctx)), reply.Model, req.Model)
		step.Cost = price.Cost(reply.Usage)
		return err
	})
	if err == nil {
		w.run.ModelCalls++
		step.Data = core.StepData{Text: reply.Text, Calls: reply.Calls, Native: reply.Native}
		w.record(step)
	}
	return reply, step, err
}

// complete makes one call, and ends it if the model falls silent.
func (r *Runner) complete(ctx context.Context, provider *core.Provider, req *core.ModelRequest, progress func(string)) (core.ModelReply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := r.Clock.AfterFunc(r.Silence, func() {
		cancel(&core.ModelError{Message: fmt.Sprintf("timed out: the model sent nothing for %s (--model-timeout)", r.Silence), Passing: true})
	})
	defer silence.Stop()
	reply, err := r.Models[provider.Kind].Complete(ctx, req, func(text string) {
		silence.Reset(r.Silence)
		progress(text)
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

// AskOnce puts one question to a provider outside any run, with no retry. An empty model is the provider's.
func (r *Runner) AskOnce(ctx context.Context, provider *core.Provider, model, system, question string, maxOutputTokens int) (core.ModelReply, error) {
	req := request(provider, model, maxOutputTokens)
	if req.Model == "" {
		return core.ModelReply{}, &core.ModelError{Message: "no model is named; set model with update_provider"}
	}
	req.System, req.Turns = system, []core.Turn{{Role: core.FromUser, Text: question}}
	return r.complete(ctx, provider, req, func(string) {})
}
