package run

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"rouse/internal/core"
	"rouse/internal/feed"
	"rouse/internal/store"
)

const cutOffOutside = " of the server cut off the outside agent's work. Rouse does not repeat it, since it may have had effects; use retry_run if that is safe"

// delegate has an outside agent do the run.
func (w *worker) delegate(ctx context.Context) error {
	talk, err := w.recall(ctx, "")
	if err != nil {
		return err
	}
	task := &core.OutsideTask{
		AgentID: w.agent.ID, SessionID: w.session.ID, RunID: w.id, Source: w.run.Source,
		Turns:       slices.DeleteFunc(talk.turns[:talk.task+1], func(turn core.Turn) bool { return turn.Role == core.FromTool }),
		CallbackURL: w.agent.CallbackURL, SigningSecret: w.agent.SigningSecret,
	}
	if task.System, err = w.systemPrompt(ctx); err != nil {
		return err
	}
	outside := w.Callbacks
	if w.agent.Program != "" {
		outside, task.Program, task.WorkDir = w.Local, w.Programs.Agents[w.agent.Program], filepath.Join(w.WorkDir, w.agent.ID.String())
		if task.Program == nil {
			return fail("the configuration file no longer has the agent program %s", w.agent.Program)
		}
	}
	var reply core.ModelReply
	step, err := w.persist(ctx, "the outside agent", nil, func(*core.Step) (err error) {
		// Its text is one draft, whatever steps are stored meanwhile.
		h := &host{worker: w, ctx: ctx, draft: w.Store.Feed.StartDraft(w.session.ID, w.id, w.lastStep)}
		defer h.draft.End()
		reply, err = outside.Answer(ctx, task, h)
		return err
	})
	if fault, ok := errors.AsType[*core.ModelError](err); ok {
		return fail("the outside agent failed: %s", fault.Message)
	} else if err != nil {
		return err
	}
	w.run.ModelCalls++
	step.Data.Text, step.InputTokens, step.OutputTokens = reply.Text, reply.Usage.Input, reply.Usage.Output
	w.record(step)
	if reply.Text == "" && reply.Stop == core.StopDone {
		w.run.Verdict, w.run.Reason = core.VerdictNothing, "the outside agent took the task, and sent no answer"
		return nil
	}
	return w.conclude(reply, step)
}

// host lets an outside agent's goroutines use the worker, one at a time.
type host struct {
	*worker
	ctx   context.Context
	draft *feed.Draft
	turn  sync.Mutex
}

func (h *host) Progress(text string) { h.draft.Write(text) }

func (h *host) ToolStarted(call core.ToolCall) {
	h.note(func() { h.recordCall(call.ID, call.Name, abridge(call.Arguments, h.agent.MaxToolResultKB<<10)) })
}

func (h *host) ToolEnded(call core.ToolCall, result core.ToolResult) {
	h.note(func() { h.recordResult(core.StepData{CallID: call.ID, Tool: call.Name}, result) })
}

func (h *host) note(record func()) {
	h.turn.Lock()
	defer h.turn.Unlock()
	record()
	if err := h.save(h.ctx); err != nil {
		h.cancel(err)
	}
}

// Permit keeps the run's slot and lease, since its program stays alive. The wait is not run time.
func (h *host) Permit(ctx context.Context, call core.ToolCall) (bool, error) {
	h.turn.Lock()
	defer h.turn.Unlock()
	left := h.deadline.Sub(h.Clock.Now())
	h.timeLimit.Stop()
	defer func() {
		h.deadline = h.Clock.Now().Add(left)
		h.timeLimit.Reset(left)
	}()
	news, stop := h.Store.Feed.Watch(feed.Session(h.session.ID))
	defer stop()
	h.run.Status, h.run.Reason = core.RunNeedsConfirmation, h.askApproval(call.ID, call.Name, call.Arguments)
	if err := h.save(ctx); err != nil {
		return false, err
	}
	h.logWait()
	for {
		select {
		case <-ctx.Done():
			h.run.Status, h.run.Reason = core.RunRunning, ""
			return false, context.Cause(ctx)
		case <-news.Stored:
		}
		decision, err := read(ctx, h.worker, func(r store.Reader) (*core.Step, error) {
			run, err := store.Get[core.Run](r, h.id)
			if err != nil || run.Status != core.RunRunning || run.Epoch != h.run.Epoch+1 {
				return nil, err
			}
			decision, err := r.LastStep(h.id, core.StepApprovalGiven)
			if err == nil {
				h.run = *run
			}
			return decision, err
		})
		if decision != nil || err != nil {
			return err == nil && *decision.Data.Approved, err
		}
	}
}
