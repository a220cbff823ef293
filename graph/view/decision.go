package view

import (
	"cmp"
	"sync"

	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/match"
	"rouse/internal/store"
)

// Decision is a decision.
type Decision struct {
	*core.Decision
	event *Event
}

// trails loads what the decisions of a list of events led to.
type trails struct {
	revisions map[core.ID][]*core.Revision
	sessions  map[core.ID][]*core.Session
	runs      map[core.ID][]*core.Run
	replies   map[core.ID][]*core.Reply
}

func loadTrails(r store.Reader, decisions func() (map[core.ID][]*core.Decision, error)) func() (trails, error) {
	return sync.OnceValues(func() (t trails, err error) {
		byEvent, err := decisions()
		var revisions, sessions, runs []core.ID
		for _, list := range byEvent {
			for _, d := range list {
				if revisions = append(revisions, d.RevisionID); d.RunID != 0 {
					sessions, runs = append(sessions, d.SessionID), append(runs, d.RunID)
				}
			}
		}
		var errs [4]error
		t.revisions, errs[0] = r.RevisionsByID(revisions)
		t.sessions, errs[1] = r.SessionsByID(sessions)
		t.runs, errs[2] = r.RunsByID(runs)
		t.replies, errs[3] = r.RepliesOf(runs)
		return t, cmp.Or(err, cmp.Or(errs[:]...))
	})
}

func only[T any](rows []*T) *T {
	if len(rows) == 0 {
		return nil
	}
	return rows[0]
}

func (d *Decision) trail() (manage.Trail, error) {
	body, bodyErr := d.event.Body()
	t, err := d.event.trails()
	return manage.Trail{
		Event: d.event.Event, Body: body, Decision: d.Decision, Revision: only(t.revisions[d.RevisionID]),
		Session: only(t.sessions[d.SessionID]), Run: only(t.runs[d.RunID]), Replies: t.replies[d.RunID],
	}, cmp.Or(bodyErr, err)
}

// Checks gives each rule's verdict.
func (d *Decision) Checks() ([]match.Check, error) {
	trail, err := d.trail()
	return trail.Checks(), err
}

// Way gives the event's stages.
func (d *Decision) Way() ([]*manage.Stage, error) {
	trail, err := d.trail()
	return trail.Way(), err
}
