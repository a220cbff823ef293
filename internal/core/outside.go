package core

import "context"

// OutsideAgent has something other than Rouse do an agent's thinking.
//
// Answer hands over a task once, and gives the whole answer. A failure is the context's error, or a
// *ModelError that is Passing only if the task surely never arrived. It makes no call to the host
// after it has returned.
type OutsideAgent interface {
	Answer(ctx context.Context, task *OutsideTask, host OutsideHost) (ModelReply, error)
}

// OutsideTask is one run, for an outside agent.
type OutsideTask struct {
	AgentID   ID
	SessionID ID
	RunID     ID
	Source    RunSource
	System    string
	// Turns are the session's messages from its user and its agent. The last is the task.
	Turns []Turn

	// For an agent behind a callback.
	CallbackURL   string
	SigningSecret Secret

	// For a local program, which works in the folder WorkDir.
	Program *Program
	WorkDir string
}

// OutsideHost is the run, as an outside agent sees it. It is safe for concurrent use.
type OutsideHost interface {
	// Progress takes each piece of the answer, and "" for any other sign of life.
	Progress(text string)
	ToolStarted(call ToolCall)
	ToolEnded(call ToolCall, result ToolResult)
	// Permit waits, for up to a day, until a person approves or denies the call.
	Permit(ctx context.Context, call ToolCall) (bool, error)
}
