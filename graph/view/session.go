package view

import (
	"maps"
	"slices"
	"sync"

	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/store"
)

// Session is a session.
type Session struct {
	*core.Session
	runs func() (map[core.ID][]*AgentRun, error)
}

// Sessions makes the views of sessions.
var Sessions List[core.Session, Session] = func(r store.Reader, sessions []*core.Session) []*Session {
	runs := sync.OnceValues(func() (map[core.ID][]*AgentRun, error) {
		rows, err := r.RunsOf(each(sessions, func(s *core.Session) core.ID { return s.ID }))
		bySession := map[core.ID][]*AgentRun{}
		for _, run := range Runs(r, slices.Concat(slices.Collect(maps.Values(rows))...)) {
			bySession[run.SessionID] = append(bySession[run.SessionID], run)
		}
		return bySession, err
	})
	return each(sessions, func(s *core.Session) *Session { return &Session{s, runs} })
}

// Runs gives the session's runs.
func (s *Session) Runs() ([]*AgentRun, error) {
	runs, err := s.runs()
	return runs[s.ID], err
}

// Messages gives the session's messages.
func (s *Session) Messages() ([]*Message, error) {
	runs, err := s.Runs()
	if len(runs) == 0 {
		return nil, err
	}
	steps, err := runs[0].steps()
	if err != nil {
		return nil, err
	}
	attachments, err := runs[0].attachments()
	messages := core.Conversation(s.Session, each(runs, func(run *AgentRun) *core.Run { return run.Run }), steps, attachments)
	return each(messages, func(m *core.Message) *Message { return &Message{m} }), err
}

// Message is a message.
type Message struct{ *core.Message }

// ToolCalls gives what the agent asks for.
func (m *Message) ToolCalls() []core.ToolCall { return m.Calls }

// Images gives the message's images.
func (m *Message) Images() []*Image {
	return each(m.Attachments, func(a *core.Attachment) *Image { return &Image{a.ID, a.MediaType, a.Size, ImagePath + a.ID.String()} })
}

// ImagePath starts the path of every stored image.
const ImagePath = "/images/"

// Image is a stored image, without its data.
type Image struct {
	ID        core.ID
	MediaType string
	Size      int
	Path      string
}

// SessionUpdate is a step, or a piece of text.
type SessionUpdate struct{ *manage.SessionUpdate }

// Step gives the stored step, if the update is one.
func (u *SessionUpdate) Step() *AgentRunEvent {
	if u.SessionUpdate.Step == nil {
		return nil
	}
	return Step(u.SessionUpdate.Step)
}

// SessionPage is a page of sessions.
type SessionPage = Page[Session]
