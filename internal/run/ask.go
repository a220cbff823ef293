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

// ask gets one reply from the model, trying again after passing faults. Every attempt becomes a step.
func (w *worker) ask(ctx context.Context, req *core.ModelRequest) (core.ModelReply, error) {
	for attempt := 1; ; attempt++ {
		reply, err := w.attempt(ctx, req)
		w.run.Model = cmp.Or(reply.Model, req.Model)
		step := &core.Step{Kind: core.StepFailed, InputTokens: reply.Usage.Input, OutputTokens: reply.Usage.Output, Model: w.run.Model}
		w.record(step)
		if err == nil {
			w.run.ModelCalls++
			step.Kind, step.Data.Text = core.StepAnswered, reply.Text
			return reply, nil
		}
		step.Data.Reason = err.Error()
		fault, ok := errors.AsType[*core.ModelError](err)
		switch {
		case !ok:
			return reply, err
		case !fault.Passing:
			return reply, fail("provider %s: %s", w.provider.Name, fault.Message)
		case attempt == maxAttempts:
			return reply, fail("provider %s failed %d times; the last: %s", w.provider.Name, attempt, fault.Message)
		}
		// Runs that failed together should not come back together.
		backOff := firstBackOff << (attempt - 1)
		pause := max(fault.RetryAfter, backOff-rand.N(backOff/4))
		if limit := time.Duration(w.agent.MaxRunSeconds) * time.Second; fault.RetryAfter > limit {
			return reply, fail("provider %s asks for a wait of %s, longer than a run may take: %s", w.provider.Name, fault.RetryAfter, fault.Message)
		}
		step.Kind, step.Data.Reason = core.StepRetry, fmt.Sprintf("%s; trying again in %s", fault.Message, pause.Round(100*time.Millisecond))
		if err := w.save(ctx); err != nil {
			return reply, err
		}
		if err := w.wait(ctx, pause); err != nil {
			return reply, err
		}
	}
}

func (w *worker) attempt(ctx context.Context, req *core.ModelRequest) (core.ModelReply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := w.Clock.AfterFunc(w.Silence, func() {
		cancel(&core.ModelError{Message: fmt.Sprintf("timed out: the model sent nothing for %s (--model-timeout)", w.Silence), Passing: true})
	})
	defer silence.Stop()
	reply, err := w.Models[w.provider.Kind].Complete(ctx, req, func(string) { silence.Reset(w.Silence) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}
