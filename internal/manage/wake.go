package manage

import (
	"context"
	"fmt"
	"strings"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/match"
	"rouse/internal/picture"
	"rouse/internal/store"
)

const (
	defaultTask = "Carry out your plan."
	maxMessage  = match.DefaultPromptLimit
)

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
	if len(text) > maxMessage {
		return nil, core.Invalid(field, "has %d bytes; the limit is %d", len(text), maxMessage)
	}
	if err := s.needRunning(tx); err != nil {
		return nil, err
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

// Upload is a file that a client sent.
type Upload struct {
	Name string
	Data []byte
}

func readImages(uploads []*Upload) (images []core.Image, err error) {
	bytes := 0
	for _, upload := range uploads {
		image, err := picture.Read(upload.Data)
		if err != nil {
			return nil, core.Invalid("images", "%q %v", core.Clip(upload.Name, 80), err)
		}
		images, bytes = append(images, image), bytes+len(image.Data)
	}
	if len(images) > picture.MaxPerMessage || bytes > picture.MaxMessageBytes {
		return nil, core.Invalid("images", "a message takes up to %d images and %d MB in all", picture.MaxPerMessage, picture.MaxMessageBytes>>20)
	}
	return images, nil
}

// chat queues a person's message, with its command expanded.
func (s *Service) chat(ctx context.Context, tx *store.Tx, agent *core.Agent, session core.ID, text string, uploads []*Upload) (*core.Decision, error) {
	images, err := readImages(uploads)
	if err != nil {
		return nil, err
	}
	if images != nil && agent.CallbackURL != "" {
		return nil, core.Invalid("images", "%s is called through a callback, which carries only text", agent.Label())
	}
	if images != nil && strings.TrimSpace(text) == "" {
		text = "See the attached image."
	}
	if text, err = expandCommand(agent, text); err != nil {
		return nil, err
	}
	decision, err := s.wake(ctx, tx, core.SourceChat, agent.ID, session, "text", text)
	if err == nil {
		tx.AddImages(decision.RunID, 0, images)
	}
	return decision, err
}

// StartSession opens a chat, whether the agent is active or not.
func (s *Service) StartSession(ctx context.Context, agentID, text string, images []*Upload) (*core.Session, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Session, error) {
		agent, err := liveAgent(tx.Reader, "agent_id", agentID)
		if err != nil {
			return nil, err
		}
		decision, err := s.chat(ctx, tx, agent, 0, text, images)
		if err != nil {
			return nil, err
		}
		return store.Get[core.Session](tx.Reader, decision.SessionID)
	})
}

// SendMessage queues a follow-up in a session from any source.
func (s *Service) SendMessage(ctx context.Context, sessionID, text string, images []*Upload) (*core.Run, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Run, error) {
		session, err := require[core.Session](tx.Reader, "session_id", "session", sessionID)
		if err != nil {
			return nil, err
		}
		agent, err := liveAgent(tx.Reader, "session_id", session.AgentID.String())
		if err != nil {
			return nil, err
		}
		last, err := tx.LastRun(session.ID)
		if err != nil {
			return nil, err
		}
		if last.Status == core.RunHeld {
			return nil, core.Invalid("session_id", "the session's run %s is held, and a message would wait behind it; use release_runs or drop_runs first", last.ID)
		}
		decision, err := s.chat(ctx, tx, agent, session.ID, text, images)
		if err != nil {
			return nil, err
		}
		return store.Get[core.Run](tx.Reader, decision.RunID)
	})
}
