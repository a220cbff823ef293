package core

import "strings"

// RunSource says what woke an agent.
type RunSource string

// The sources.
const (
	SourceChat       RunSource = "CHAT"
	SourceAPI        RunSource = "API"
	SourceSchedule   RunSource = "SCHEDULE"
	SourceAutomation RunSource = "AUTOMATION"
)

// Session is a conversation with an agent.
type Session struct {
	ID          ID
	AgentID     ID
	Source      RunSource
	NodeID      ID
	EventID     ID
	ScheduledAt Time
	CreatedAt   Time
	Prompt      string
}

// RunStatus is where a run stands:
//
//	HELD <-> QUEUED <-> RUNNING -> COMPLETED, FAILED, STOPPED or STOPPED_BY_SYSTEM
type RunStatus string

// The statuses that Rouse gives a run.
const (
	RunHeld            RunStatus = "HELD"
	RunQueued          RunStatus = "QUEUED"
	RunRunning         RunStatus = "RUNNING"
	RunCompleted       RunStatus = "COMPLETED"
	RunFailed          RunStatus = "FAILED"
	RunStopped         RunStatus = "STOPPED"
	RunStoppedBySystem RunStatus = "STOPPED_BY_SYSTEM"
)

// Underway lists the statuses of a run that is neither held nor finished.
var Underway = []RunStatus{RunQueued, RunRunning}

// Run is one turn of a session.
type Run struct {
	ID        ID
	SessionID ID
	AgentID   ID
	NodeID    ID
	EventID   ID
	Source    RunSource
	Status    RunStatus
	// Epoch grows with every write. A worker's write counts only if it names the stored epoch.
	Epoch      int
	Owner      string
	LeaseUntil Time
	Crashes    int
	CreatedAt  Time
	StartedAt  Time
	// CompletedAt is set exactly when the status is final.
	CompletedAt  Time
	ModelCalls   int
	InputTokens  int
	OutputTokens int
	Model        string
	Title        string
	// Reason explains the status.
	Reason string
	// Prompt is empty in a session's first run, which uses the session's.
	Prompt string
	Answer string
}

// Headline gives the start of a text, on one line.
func Headline(text string, limit int) string {
	return Clip(strings.Join(strings.Fields(Clip(strings.TrimSpace(text), 4*limit)), " "), limit)
}

// StepKind names a step. The names are monday.com's AgentRunEventKind.
type StepKind string

// The steps that Rouse records.
const (
	StepRunStarted   StepKind = "RUN_STARTED"
	StepRunCompleted StepKind = "RUN_COMPLETED"
	StepRunFailed    StepKind = "RUN_FAILED"
	StepRunStopped   StepKind = "RUN_STOPPED"
	StepAnswered     StepKind = "STEP_COMPLETED"
	StepFailed       StepKind = "STEP_FAILED"
	StepRetry        StepKind = "STEP_RETRY"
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
	Model        string
	Data         StepData `gorm:"serializer:json"`
}

// StepData is what a step has to say.
type StepData struct {
	Text   string `json:"text,omitempty"`
	Reason string `json:"reason,omitempty"`
}
