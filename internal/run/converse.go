package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rouse/internal/core"
)

// converse is the agent loop. All that it knows is in the stored steps, so it can go on from any of them.
func (w *worker) converse(ctx context.Context) error {
	switch {
	case w.provider == nil:
		return fail("%s has no provider; add one with create_provider, then use retry_run", w.agent.Label())
	case w.provider.Kind == core.ProviderDryRun:
		w.run.Answer, w.run.Verdict = cmp.Or(w.run.Prompt, w.session.Prompt), core.VerdictDryRun
		w.run.Reason = "dry run: the provider is DRY_RUN, so no model was called and the answer is the prompt"
		w.record(&core.Step{Kind: core.StepAnswered, Data: core.StepData{Text: w.run.Answer}})
		return nil
	}
	req := request(w.provider, w.agent.Model, w.agent.MaxOutputTokens)
	if req.Model == "" {
		return fail("no model is named; set model with update_provider or configure_agent, then use retry_run")
	}
	talk, err := w.recall(ctx, req.Model)
	if err != nil {
		return err
	}
	if req.System, err = w.systemPrompt(ctx); err != nil {
		return err
	}
	tools, err := w.gatherTools(ctx)
	if err != nil {
		return err
	}
	req.Tools = tools.specs
	for {
		for _, call := range w.openCalls() {
			if err := w.useTool(ctx, tools, call); err != nil {
				return err
			}
			talk.add(w.steps[len(w.steps)-1])
		}
		if w.answersSinceRetry() >= w.agent.MaxSteps {
			return halt("the run reached its limit of %d model calls (max_steps) with no final answer", w.agent.MaxSteps)
		}
		reply, step, err := w.askFitted(ctx, *req, talk)
		if err != nil {
			return err
		}
		if len(reply.Calls) == 0 {
			return w.conclude(reply, step)
		}
		talk.add(step)
	}
}

func request(provider *core.Provider, model string, maxOutputTokens int) *core.ModelRequest {
	return &core.ModelRequest{BaseURL: provider.BaseURL, APIKey: provider.APIKey, Model: cmp.Or(model, provider.Model), MaxOutputTokens: maxOutputTokens}
}

// askFitted asks with as much of the conversation as the model takes, which only its refusals reveal.
func (w *worker) askFitted(ctx context.Context, req core.ModelRequest, talk *conversation) (core.ModelReply, *core.Step, error) {
	system := req.System
	for {
		var loss string
		if req.Turns, loss = talk.fit(); loss != "" {
			req.System = system + "\n\nThis conversation is longer than you can read: " + loss + "."
		}
		if loss != talk.loss {
			talk.loss = loss
			w.record(&core.Step{Kind: core.StepTrimmed, Model: req.Model, Data: core.StepData{Reason: "to fit the model's context, " + loss, Room: talk.room}})
		}
		reply, step, err := w.ask(ctx, &req)
		fault, _ := errors.AsType[*core.ModelError](err)
		if fault == nil {
			return reply, step, err
		}
		if !fault.ContextFull || !talk.shrink(req.Turns) {
			return reply, step, fail("provider %s: %s", w.provider.Name, fault.Message)
		}
		step.Kind = core.StepRetry
	}
}

// sinceAnswer gives this run's latest answer from the model, and the steps after it.
func (w *worker) sinceAnswer() (*core.Step, []*core.Step) {
	for i, step := range slices.Backward(w.steps) {
		if step.Kind == core.StepAnswered {
			return step, w.steps[i+1:]
		}
	}
	return nil, nil
}

// answersSinceRetry counts toward max_steps. A person's retry starts the count afresh.
func (w *worker) answersSinceRetry() (count int) {
	for _, step := range w.steps {
		if step.Kind == core.StepAnswered {
			count++
		} else if step.Closes() {
			count = 0
		}
	}
	return count
}

// conclude judges a final reply. One that is no answer stays out of the conversation, so a retry asks anew.
func (w *worker) conclude(reply core.ModelReply, step *core.Step) (err error) {
	reply.Text = withoutReasoning(reply.Text)
	w.run.Answer = reply.Text
	excuse, gaveUp := givesUp(reply.Text)
	switch {
	case reply.Stop == core.StopLength && w.agent.Kind == core.AgentExternal:
		err = halt("the outside agent stopped at one of its own limits")
	case reply.Stop == core.StopLength:
		err = halt("the answer was cut at the limit of %d output tokens (max_output_tokens)", w.agent.MaxOutputTokens)
	case reply.Stop == core.StopRefused:
		w.run.Verdict, err = core.VerdictDeclined, fail("the model refused the task: %s", core.Headline(reply.Text, 300))
	case gaveUp:
		w.run.Verdict, err = core.VerdictDeclined, fail("the agent could not do its task: %s", core.Headline(excuse, 300))
	case strings.TrimSpace(reply.Text) == "":
		err = fail("the model gave an empty answer")
	}
	if err != nil {
		step.Kind, step.Data.Reason = core.StepFailed, err.Error()
		return err
	}
	var notes []string
	w.run.Verdict = core.VerdictSuccess
	if failed := w.stepsOf(core.StepToolFailed); len(failed) > 0 {
		last := failed[len(failed)-1].Data
		w.run.Verdict = core.VerdictToolErrors
		notes = append(notes, fmt.Sprintf("%d of its tool calls did not succeed; the last, %s: %s", len(failed), last.Tool, core.Headline(last.Text, 200)))
	}
	if hasNothingToReport(reply.Text) {
		w.run.Verdict, notes = core.VerdictNothing, append(notes, "the agent had nothing to report")
	}
	if trims := w.stepsOf(core.StepTrimmed); len(trims) > 0 {
		notes = append(notes, trims[len(trims)-1].Data.Reason)
	}
	w.run.Reason = strings.Join(notes, "; ")
	return nil
}

func (w *worker) stepsOf(kind core.StepKind) []*core.Step {
	return slices.DeleteFunc(slices.Clone(w.steps), func(step *core.Step) bool { return step.Kind != kind })
}
