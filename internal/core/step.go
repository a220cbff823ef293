package core

import "encoding/json"

// StepKind names a step. The names are monday.com's AgentRunEventKind.
type StepKind string

// The steps that Rouse records.
const (
	StepRunStarted    StepKind = "RUN_STARTED"
	StepRunCompleted  StepKind = "RUN_COMPLETED"
	StepRunFailed     StepKind = "RUN_FAILED"
	StepRunStopped    StepKind = "RUN_STOPPED"
	StepAnswered      StepKind = "STEP_COMPLETED"
	StepFailed        StepKind = "STEP_FAILED"
	StepRetry         StepKind = "STEP_RETRY"
	StepTrimmed       StepKind = "STEP_SUMMARY"
	StepToolCalled    StepKind = "TOOL_CALLED"
	StepToolAnswered  StepKind = "TOOL_COMPLETED"
	StepToolFailed    StepKind = "TOOL_FAILED"
	StepApprovalAsked StepKind = "ACTION_INTENT"
	StepApprovalGiven StepKind = "CLARIFICATION_RECEIVED"
)

// ClosingStep gives the kind of step that records a final status, or "" for any other status.
func (s RunStatus) ClosingStep() StepKind {
	switch s {
	case RunCompleted:
		return StepRunCompleted
	case RunFailed:
		return StepRunFailed
	case RunStopped, RunStoppedBySystem:
		return StepRunStopped
	default:
		return ""
	}
}

// Step is one thing that happened in a run: the API's AgentRunEvent.
type Step struct {
	ID           ID
	RunID        ID
	SessionID    ID
	Kind         StepKind
	CreatedAt    Time
	InputTokens  int
	OutputTokens int
	Cost         *float64
	Model        string
	Data         StepData `gorm:"serializer:json"`
	// Images are a tool's. They are stored apart.
	Images []Image `gorm:"-"`
}

// Closes reports whether the step ended its run.
func (s *Step) Closes() bool {
	return s.Kind == StepRunCompleted || s.Kind == StepRunFailed || s.Kind == StepRunStopped
}

// StepData is what a step has to say.
type StepData struct {
	Text   string `json:"text,omitempty"`
	Reason string `json:"reason,omitempty"`

	// What a model asked for, and what its protocol wants back with that.
	Calls  []ToolCall      `json:"tool_calls,omitempty"`
	Native json.RawMessage `json:"native,omitempty"`

	// The tool call that the step is about. Tool is server/tool.
	CallID    string `json:"call_id,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Approved  *bool  `json:"approved,omitempty"`

	// Room is how many bytes of conversation go to the model from here on.
	Room int `json:"room,omitempty"`
}

// EndsDraft reports whether text that is written after this step is a new answer.
func (s *Step) EndsDraft() bool {
	return s.Kind == StepAnswered || s.Kind == StepFailed || s.Kind == StepRetry || s.Kind == StepRunStarted
}
