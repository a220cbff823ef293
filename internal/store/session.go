package store

import (
	"gorm.io/gorm"

	"rouse/internal/core"
)

// AddSession stores a session.
func (tx *Tx) AddSession(session *core.Session) { buffer(tx, session) }

// Sessions gives a page of one agent's sessions, or of everyone's.
func (r Reader) Sessions(agent core.ID, window Window) (*Page[core.Session], error) {
	return page[core.Session](r, window, "id", func() *gorm.DB {
		return r.db().Model(&core.Session{}).Where(&core.Session{AgentID: agent})
	})
}

// SessionsByID gives the sessions that exist.
func (r Reader) SessionsByID(ids []core.ID) (map[core.ID][]*core.Session, error) {
	return grouped(ids, func(s *core.Session) core.ID { return s.ID }, r.among("id", "id"))
}

// AddStep stores a step of run, and gives it its id and time.
func (tx *Tx) AddStep(run *core.Run, step *core.Step) {
	step.ID, step.RunID, step.SessionID, step.CreatedAt = NewID[core.Step](tx), run.ID, run.SessionID, tx.Now
	buffer(tx, step)
}

// StepsOf gives each run's steps, oldest first.
func (r Reader) StepsOf(runs []core.ID) (map[core.ID][]*core.Step, error) {
	return grouped(runs, func(s *core.Step) core.ID { return s.RunID }, r.among("run_id", "run_id, id"))
}
