package manage

import (
	"context"
	"fmt"
	"strings"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/match"
	"rouse/internal/store"
)

const defaultTask = "Carry out your plan."

func activeAgent(r store.Reader, field, id string) (*core.Agent, error) {
	agent, err := liveAgent(r, field, id)
	if err == nil && agent.State != core.AgentActive {
		return nil, core.Invalid(field, "%s is inactive; switch it on with activate_agent, or try it out with start_session", agent.Label())
	}
	return agent, err
}

// wake sends a person's task through the dispatcher, as any other event. session is 0 for a new one.
func (s *Service) wake(ctx context.Context, tx *store.Tx, source core.RunSource, agent, session core.ID, field, text string) (*core.Decision, error) {
	if strings.TrimSpace(text) == "" {
		return nil, core.Invalid(field, "must not be blank")
	}
	if len(text) > match.DefaultPromptLimit {
		return nil, core.Invalid(field, "has %d bytes; the limit is %d", len(text), match.DefaultPromptLimit)
	}
	reason := fmt.Sprintf("asked for with the token %q", caller(ctx).Name)
	in := &dispatch.Intake{Event: core.Event{Source: source}, Candidates: []dispatch.Candidate{
		{Decision: core.Decision{AgentID: agent, SessionID: session, Reason: reason}, Prompt: core.CleanText(text)},
	}}
	return &in.Candidates[0].Decision, s.opts.Dispatcher.Apply(tx, in)
}

// RunAgent queues a run in a new session, and gives its id.
func (s *Service) RunAgent(ctx context.Context, id string, prompt *string) (core.ID, error) {
	if prompt == nil {
		prompt = new(defaultTask)
	}
	return write(ctx, s, core.Operator, func(tx *store.Tx) (core.ID, error) {
		agent, err := activeAgent(tx.Reader, "id", id)
		if err != nil {
			return 0, err
		}
		decision, err := s.wake(ctx, tx, core.SourceAPI, agent.ID, 0, "prompt", *prompt)
		return valueOf(decision).RunID, err
	})
}

// StartSession opens a chat, whether the agent is active or not.
func (s *Service) StartSession(ctx context.Context, agentID, text string) (*core.Session, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Session, error) {
		agent, err := liveAgent(tx.Reader, "agent_id", agentID)
		if err != nil {
			return nil, err
		}
		decision, err := s.wake(ctx, tx, core.SourceChat, agent.ID, 0, "text", text)
		if err != nil {
			return nil, err
		}
		return store.Get[core.Session](tx.Reader, decision.SessionID)
	})
}

// SendMessage queues a follow-up in a session from any source.
func (s *Service) SendMessage(ctx context.Context, sessionID, text string) (*core.Run, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Run, error) {
		session, err := require[core.Session](tx.Reader, "session_id", "session", sessionID)
		if err != nil {
			return nil, err
		}
		if _, err := liveAgent(tx.Reader, "session_id", session.AgentID.String()); err != nil {
			return nil, err
		}
		last, err := tx.LastRun(session.ID)
		if err != nil {
			return nil, err
		}
		if last.Status == core.RunHeld {
			return nil, core.Invalid("session_id", "the session's run %s is held, and a message would wait behind it; use release_runs or drop_runs first", last.ID)
		}
		decision, err := s.wake(ctx, tx, core.SourceChat, session.AgentID, session.ID, "text", text)
		if err != nil {
			return nil, err
		}
		return store.Get[core.Run](tx.Reader, decision.RunID)
	})
}
