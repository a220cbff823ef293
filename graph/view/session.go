package view

import (
	"maps"
	"slices"
	"sync"

	"rouse/internal/core"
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
func (s *Session) Messages() ([]*core.Message, error) {
	runs, err := s.Runs()
	if len(runs) == 0 {
		return nil, err
	}
	steps, err := runs[0].steps()
	return core.Conversation(s.Session, each(runs, func(run *AgentRun) *core.Run { return run.Run }), steps), err
}

// SessionPage is a page of sessions.
type SessionPage = Page[Session]
