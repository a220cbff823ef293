package view

import (
	"encoding/json"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

// AgentRun is a run.
type AgentRun struct {
	*core.Run

	// These mean nothing in Rouse.
	CapabilitiesUsed                                              []int
	FeedbackRating                                                *string
	FeedbackCount                                                 *int
	TriggeredByUserID, OwnerUserID, AgentUserID, ExecutedAsUserID core.ID

	*related
}

// related loads what belongs to a list of runs.
type related struct {
	steps       func() (map[core.ID][]*core.Step, error)
	attachments func() (map[core.ID][]*core.Attachment, error)
	replies     func() (map[core.ID][]*core.Reply, error)
}

// Runs makes the views of runs.
var Runs List[core.Run, AgentRun] = func(r store.Reader, runs []*core.Run) []*AgentRun {
	ids := each(runs, func(run *core.Run) core.ID { return run.ID })
	shared := &related{lazily(r.StepsOf, ids), lazily(r.AttachmentsOf, ids), lazily(r.RepliesOf, ids)}
	return each(runs, func(run *core.Run) *AgentRun { return &AgentRun{Run: run, related: shared} })
}

// TotalCost is what the run cost, if that is known.
func (r *AgentRun) TotalCost() *float64 { return r.Cost }

// ToolCallsCount counts the calls that went to a tool.
func (r *AgentRun) ToolCallsCount() int { return r.ToolCalls }

// McpServersUsed names the tool servers that were called.
func (r *AgentRun) McpServersUsed() ([]string, error) {
	// An outside agent, which has no model here, names its tools in free text.
	if r.ToolCalls == 0 || r.Model == "" {
		return []string{}, nil
	}
	steps, err := r.steps()
	var called core.ToolSet
	for _, step := range steps[r.ID] {
		if step.Kind == core.StepToolCalled && !strings.HasPrefix(step.Data.Tool, core.MemoryServer+"/") {
			called = append(called, step.Data.Tool)
		}
	}
	return called.Servers(), err
}

// Replies gives the replies that carry the run's answer.
func (r *AgentRun) Replies() ([]*core.Reply, error) {
	replies, err := r.replies()
	return replies[r.ID], err
}

// RunID is the run's id.
func (r *AgentRun) RunID() core.ID { return r.ID }

// Summary is the answer.
func (r *AgentRun) Summary() string { return r.Answer }

// OutcomeReason explains the status.
func (r *AgentRun) OutcomeReason() string { return r.Reason }

// TotalTokens counts the tokens of all model calls.
func (r *AgentRun) TotalTokens() *core.Usage {
	return &core.Usage{Input: r.InputTokens, Output: r.OutputTokens}
}

// ModelsUsed lists the model that was called.
func (r *AgentRun) ModelsUsed() []string {
	if r.Model == "" {
		return []string{}
	}
	return []string{r.Model}
}

// DurationMs is how long a finished run took.
func (r *AgentRun) DurationMs() *float64 {
	if r.StartedAt == 0 || r.CompletedAt == 0 {
		return nil
	}
	return new(float64(r.CompletedAt.Sub(r.StartedAt)) / float64(time.Millisecond))
}

// StepsCount counts the answered model calls.
func (r *AgentRun) StepsCount() int { return r.ModelCalls }

// TriggerContext says what led to the run.
func (r *AgentRun) TriggerContext() core.JSON {
	context := map[string]string{"session_id": r.SessionID.String(), "event_id": r.EventID.String()}
	if r.NodeID != 0 {
		context["node_id"] = r.NodeID.String()
	}
	return core.Object(context)
}

// Outputs holds the answer.
func (r *AgentRun) Outputs() core.JSON {
	if r.Answer == "" {
		return ""
	}
	return core.Object(map[string]string{"text": r.Answer})
}

// Events gives the run's first steps.
func (r *AgentRun) Events(limit *int) ([]*AgentRunEvent, error) {
	if limit != nil && *limit < 1 {
		return nil, core.Invalid("limit", "must be at least 1, not %d", *limit)
	}
	all, err := r.steps()
	steps := all[r.ID]
	if limit != nil {
		steps = steps[:min(len(steps), *limit)]
	}
	return each(steps, Step), err
}

// AgentRunEvent is a step.
type AgentRunEvent struct {
	EventID, RunID core.ID
	EventType      core.StepKind
	Tokens         *core.Usage
	Cost           *float64
	Model          string
	Timestamp      core.Time
	data           core.StepData
}

// Step makes the view of a step.
func Step(step *core.Step) *AgentRunEvent {
	event := &AgentRunEvent{EventID: step.ID, RunID: step.RunID, EventType: step.Kind, Model: step.Model, Cost: step.Cost, Timestamp: step.CreatedAt, data: step.Data}
	// What a protocol wants back is opaque, and of no use to readers.
	event.data.Native = nil
	if step.Model != "" && step.Kind != core.StepTrimmed || step.InputTokens+step.OutputTokens > 0 {
		event.Tokens = &core.Usage{Input: step.InputTokens, Output: step.OutputTokens}
	}
	return event
}

// Steps makes the views of steps.
var Steps List[core.Step, AgentRunEvent] = func(_ store.Reader, steps []*core.Step) []*AgentRunEvent { return each(steps, Step) }

// Data gives the step's details.
func (e *AgentRunEvent) Data() (core.JSON, error) {
	text, err := json.Marshal(e.data)
	return core.JSON(text), err
}

// Replies makes the views of replies, which need nothing added.
var Replies List[core.Reply, core.Reply] = asTheyAre

// ReplyPage is a page of replies.
type ReplyPage = Page[core.Reply]
