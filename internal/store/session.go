package store

import (
	"gorm.io/gorm"

	"rouse/internal/core"
	"rouse/internal/feed"
)

// AddSession stores a session.
func (tx *Tx) AddSession(session *core.Session) { buffer(tx, session) }

// Sessions gives a page of one agent's sessions, or of everyone's.
func (r Reader) Sessions(agent core.ID, window Window) (*Page[core.Session], error) {
	return page[core.Session](r, window, "id", everyID, func() *gorm.DB {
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
	tx.AddImages(run.ID, step.ID, step.Images)
	tx.news[feed.Session(run.SessionID)] = true
}

// StepsOf gives each run's steps, oldest first.
func (r Reader) StepsOf(runs []core.ID) (map[core.ID][]*core.Step, error) {
	return grouped(runs, func(s *core.Step) core.ID { return s.RunID }, r.among("run_id", "run_id, id"))
}

// StepsAfter gives a session's next steps, oldest first.
func (r Reader) StepsAfter(session, after core.ID, limit int) ([]*core.Step, error) {
	// Adding 0 keeps the planner from walking every session's steps in id order.
	return find[core.Step](r.db().Where("run_id IN (SELECT id FROM runs WHERE session_id = ?) AND id + 0 > ?", session, int64(after)).Order("id + 0").Limit(limit))
}

// AddImages stores the images of a step, or with step 0 those of a run's prompt.
func (tx *Tx) AddImages(run, step core.ID, images []core.Image) {
	for _, image := range images {
		buffer(tx, &core.Attachment{ID: NewID[core.Attachment](tx), RunID: run, StepID: step, Size: len(image.Data), Image: image})
	}
}

// AttachmentsOf gives each run's images without their data, oldest first.
func (r Reader) AttachmentsOf(runs []core.ID) (map[core.ID][]*core.Attachment, error) {
	return grouped(runs, func(a *core.Attachment) core.ID { return a.RunID }, func(some []core.ID) *gorm.DB {
		return r.among("run_id", "run_id, id")(some).Omit("data")
	})
}

// Thread is the session that a trigger's events with one key continue.
type Thread struct {
	NodeID    core.ID
	Key       string
	SessionID core.ID
	UsedAt    core.Time
}

// Thread gives a trigger's thread for a key, or nil.
func (r Reader) Thread(node core.ID, key string) (*Thread, error) {
	return first[Thread](r.db().Where("node_id = ? AND key = ?", node, core.CleanText(key)))
}

// SaveThread notes that a key has just led to a session.
func (tx *Tx) SaveThread(node core.ID, key string, session core.ID) error {
	_, err := tx.insert(tableOf[Thread](), []any{&Thread{node, key, session, tx.Now}},
		"ON CONFLICT (node_id, key) DO UPDATE SET session_id = excluded.session_id, used_at = excluded.used_at")
	return err
}
