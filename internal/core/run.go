package core

import "strings"

// RunSource says what woke an agent.
type RunSource string

// The sources.
const (
	SourceChat       RunSource = "CHAT"
	SourceMention    RunSource = "MENTION"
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
	JobID       ID
	EventID     ID
	ScheduledAt Time
	CreatedAt   Time
	Prompt      string
}

// RunStatus is where a run stands:
//
//	HELD <-> QUEUED <-> RUNNING -> COMPLETED, FAILED, STOPPED or STOPPED_BY_SYSTEM
//	           ^           |
//	           +-- NEEDS_CONFIRMATION
type RunStatus string

// The statuses that Rouse gives a run.
const (
	RunHeld              RunStatus = "HELD"
	RunQueued            RunStatus = "QUEUED"
	RunRunning           RunStatus = "RUNNING"
	RunNeedsConfirmation RunStatus = "NEEDS_CONFIRMATION"
	RunCompleted         RunStatus = "COMPLETED"
	RunFailed            RunStatus = "FAILED"
	RunStopped           RunStatus = "STOPPED"
	RunStoppedBySystem   RunStatus = "STOPPED_BY_SYSTEM"
)

// RunStatuses lists them all.
var RunStatuses = []RunStatus{RunHeld, RunQueued, RunRunning, RunNeedsConfirmation, RunCompleted, RunFailed, RunStopped, RunStoppedBySystem}

// Underway lists the statuses of a run that is neither held nor finished.
var Underway = []RunStatus{RunQueued, RunRunning, RunNeedsConfirmation}

// Run is one turn of a session.
type Run struct {
	ID        ID
	SessionID ID
	AgentID   ID
	NodeID    ID
	EventID   ID
	Source    RunSource
	Status    RunStatus
	// Behind is a hint that an earlier run of its session is unfinished. The oldest unfinished one never has it.
	Behind bool
	// Epoch grows with every write. A worker's write counts only if it names the stored epoch.
	Epoch int
	// Owner is the process whose worker has the run. A run has one exactly while it takes a slot.
	Owner      string
	LeaseUntil Time
	// HeldFor is why it is held or, once it is released, was.
	HeldFor Hold
	// Reserved is the most that its model call in flight may spend.
	Reserved  Spend `gorm:"embedded;embeddedPrefix:reserved_"`
	Crashes   int
	CreatedAt Time
	StartedAt Time
	// CompletedAt is set exactly when the status is final.
	CompletedAt  Time
	ModelCalls   int
	InputTokens  int
	OutputTokens int
	ToolCalls    int
	// Cost is nil unless the price of every model call is known.
	Cost  *float64
	Model string
	// Verdict says more about how it ended.
	Verdict Verdict
	Title   string
	// Reason explains the status.
	Reason string
	// Prompt is empty in a session's first run, which uses the session's.
	Prompt string
	Answer string
}

// ShortSummary is the start of the answer.
func (r *Run) ShortSummary() string { return Headline(r.Answer, 140) }

// OutcomeStatus sums up how the run ended.
func (r *Run) OutcomeStatus() string {
	switch {
	case r.CompletedAt == 0:
		return ""
	case r.Status == RunFailed:
		return "failure"
	case r.Status != RunCompleted:
		return "stopped"
	default:
		return string(r.Verdict)
	}
}

// Verdict says how a run went.
type Verdict string

// The verdicts.
const (
	VerdictSuccess    Verdict = "success"
	VerdictDryRun     Verdict = "dry_run"
	VerdictNothing    Verdict = "nothing_to_report"
	VerdictToolErrors Verdict = "tool_errors"
	// VerdictDeclined marks a run that failed over its own task, which says nothing of the next one.
	VerdictDeclined Verdict = "declined"
)

// Headline gives the start of a text, on one line.
func Headline(text string, limit int) string {
	return Clip(strings.Join(strings.Fields(Clip(strings.TrimSpace(text), 4*limit)), " "), limit)
}
