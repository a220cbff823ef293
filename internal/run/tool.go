package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

const unknownOutcome = "Whether it took effect is unknown, and Rouse has not repeated it. Check before you call it again."

var errToolTooLong = errors.New("the tool took too long")

// openCalls gives the calls of the model's latest answer that have no result yet.
func (w *worker) openCalls() []core.ToolCall {
	answer, _ := w.sinceAnswer()
	if answer == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(answer.Data.Calls), func(call core.ToolCall) bool {
		return w.stepAbout(call, core.StepToolAnswered, core.StepToolFailed) != nil
	})
}

// stepAbout finds a step about a call of the latest answer. Models reuse ids from one answer to the next.
func (w *worker) stepAbout(call core.ToolCall, kinds ...core.StepKind) *core.Step {
	_, steps := w.sinceAnswer()
	for _, step := range steps {
		if step.Data.CallID == call.ID && slices.Contains(kinds, step.Kind) {
			return step
		}
	}
	return nil
}

// useTool records a call's result as the newest step, or gives an error.
func (w *worker) useTool(ctx context.Context, tools *toolset, call core.ToolCall) error {
	tool, known := tools.byName[call.Name]
	about := core.StepData{CallID: call.ID, Tool: call.Name}
	if known {
		about.Tool = tool.String()
	}
	refuse := func(format string, args ...any) error {
		w.recordResult(about, core.ToolResult{Text: fmt.Sprintf(format, args...), Failed: true})
		return nil
	}
	// What an operator has changed since the run began binds this call.
	agent, err := read(ctx, w, func(r store.Reader) (*core.Agent, error) { return w.agents.Get(r, w.agent.ID) })
	if err != nil {
		return err
	}
	arguments := cmp.Or(strings.TrimSpace(call.Arguments), "{}")
	decision := w.stepAbout(call, core.StepApprovalGiven)
	switch {
	case w.stepAbout(call, core.StepToolCalled) != nil:
		return refuse("The run was interrupted during this call. %s", unknownOutcome)
	case !known:
		return refuse("There is no tool %q. The tools are: %s.", call.Name, cmp.Or(strings.Join(slices.Sorted(maps.Keys(tools.byName)), ", "), "none"))
	case !agent.Tools.Covers(tool.server, tool.tool) && (tool.server != core.MemoryServer || !agent.Memory):
		return refuse("This tool has been taken from you, and was not called.")
	case arguments[0] != '{' || core.TooDeep(arguments) || !json.Valid([]byte(arguments)):
		return refuse("The tool was not called: its arguments must be one valid JSON object, not %s", core.Clip(arguments, 200))
	case decision != nil && !*decision.Data.Approved:
		return refuse("The tool was not called: %s", decision.Data.Reason)
	case decision == nil && agent.Gated.Covers(tool.server, tool.tool):
		return &ending{core.RunNeedsConfirmation, w.askApproval(call.ID, about.Tool, arguments)}
	}
	var server *core.ToolServer
	if tool.server != core.MemoryServer {
		if server, err = w.toolServer(ctx, tool.server); err != nil {
			return err
		}
	}
	// The intent is stored first, so that after a crash the call is known to have been made.
	w.recordCall(call.ID, about.Tool, arguments)
	if err := w.save(ctx); err != nil {
		return err
	}
	limited, cancel := w.toolDeadline(ctx)
	defer cancel()
	var result core.ToolResult
	if server == nil {
		result, err = w.useMemory(limited, tool.tool, arguments)
	} else {
		result, err = w.Toolbox.Call(limited, server, tool.tool, json.RawMessage(arguments))
	}
	switch {
	case err == nil:
		w.recordResult(about, result)
		return nil
	case errors.Is(err, core.ErrNotSent):
		return refuse("The tool was not called: %v", err)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case limited.Err() != nil:
		return refuse("The tool gave no answer within %d seconds (max_tool_seconds). %s", w.agent.MaxToolSeconds, unknownOutcome)
	default:
		return refuse("The call broke off: %v. %s", err, unknownOutcome)
	}
}

func (w *worker) toolDeadline(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := w.Clock.AfterFunc(time.Duration(w.agent.MaxToolSeconds)*time.Second, func() { cancel(errToolTooLong) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

func (w *worker) recordCall(id, tool, arguments string) {
	w.run.ToolCalls++
	w.record(&core.Step{Kind: core.StepToolCalled, Data: core.StepData{CallID: id, Tool: tool, Arguments: arguments}})
}

func (w *worker) recordResult(about core.StepData, result core.ToolResult) {
	step := &core.Step{Kind: core.StepToolAnswered, Data: about, Images: result.Images}
	if result.Failed {
		step.Kind = core.StepToolFailed
	}
	// The memory has a bound of its own, and a note must not go missing from it.
	if step.Data.Text = core.CleanText(result.Text); about.Tool != core.MemoryServer+"/read" {
		step.Data.Text = abridge(step.Data.Text, w.agent.MaxToolResultKB<<10)
	}
	w.record(step)
}
