package store

import (
	"strings"

	"gorm.io/gorm"

	"rouse/internal/core"
)

type body struct {
	EventID     core.ID
	ConnectorID core.ID
	// Wanted bodies outlast those that no trigger had a use for.
	Wanted bool
	Size   int64
	// A body that stands whole in a session's prompt, from the byte Start on, has no Content of its own.
	SessionID core.ID
	Start     int64
	Content   string
}

// AddBody stores an event's body, once: by reference if the prompt of one of the sessions that it
// opened holds it. TrimBodies must follow in the same transaction.
func (tx *Tx) AddBody(event *core.Event, content string, wanted bool, opened []*core.Session) {
	content = core.CleanText(content)
	row := &body{EventID: event.ID, ConnectorID: event.ConnectorID, Wanted: wanted, Size: int64(len(content)), Content: content}
	for _, session := range opened {
		if start := strings.Index(session.Prompt, content); start >= 0 && core.CleanText(session.Prompt) == session.Prompt {
			row.SessionID, row.Start, row.Content = session.ID, int64(start), ""
			break
		}
	}
	buffer(tx, row)
}

// withContent selects bodies with the text that holds them, for body.text to cut.
func (r Reader) withContent() *gorm.DB {
	return r.db().Select("event_id, size, start, coalesce((SELECT prompt FROM sessions WHERE sessions.id = bodies.session_id), content) AS content")
}

func (b *body) text() string { return b.Content[b.Start : b.Start+b.Size] }

// detachBodies gives their own copy to the bodies that stand in these sessions' prompts.
func (tx *Tx) detachBodies(sessions []core.ID) error {
	bodies, err := find[body](tx.withContent().Where("event_id IN (SELECT event_id FROM sessions WHERE id IN ?) AND session_id IN ?", sessions, sessions))
	for _, b := range bodies {
		if err == nil {
			err = tx.db().Exec("UPDATE bodies SET session_id = NULL, start = 0, content = ? WHERE event_id = ?", b.text(), b.EventID).Error
		}
	}
	return err
}

// TrimBodies counts added bytes toward a connector's cap, and deletes the bodies that no longer fit.
func (tx *Tx) TrimBodies(connector core.ID, added int64) error {
	count := func(change int64) (excess int64, err error) {
		err = tx.db().Raw(`UPDATE connectors SET stored_bytes = stored_bytes + ? WHERE id = ?
			RETURNING stored_bytes - body_storage_mb * 1048576`, change, connector).Scan(&excess).Error
		return excess, err
	}
	excess, err := count(added)
	for err == nil && excess > 0 {
		var oldest []*body
		oldest, err = find[body](tx.db().Select("event_id, size").Where("connector_id = ?", connector).Order("wanted, event_id").Limit(256))
		if err != nil || len(oldest) == 0 {
			break
		}
		var doomed []core.ID
		var freed int64
		for _, b := range oldest {
			if freed < excess {
				doomed, freed = append(doomed, b.EventID), freed+b.Size
			}
		}
		if err = tx.db().Exec("DELETE FROM bodies WHERE event_id IN ?", doomed).Error; err == nil {
			excess, err = count(-freed)
		}
	}
	return err
}

// DeleteBodies removes all the bodies that a connector received.
func (tx *Tx) DeleteBodies(connector core.ID) error {
	type bodiesOf core.ID
	_, err := tx.Paged(bodiesOf(connector), func(tx *Tx, limit int) (int, error) {
		result := tx.db().Exec("DELETE FROM bodies WHERE event_id IN (SELECT event_id FROM bodies WHERE connector_id = ? ORDER BY wanted, event_id LIMIT ?)", connector, limit)
		return int(result.RowsAffected), result.Error
	})
	return err
}

// BodiesOf gives the bodies that are still stored.
func (r Reader) BodiesOf(events []core.ID) (map[core.ID]string, error) {
	found, err := grouped(events, func(b *body) core.ID { return b.EventID }, func(some []core.ID) *gorm.DB {
		return r.withContent().Where("event_id IN ?", some)
	})
	contents := make(map[core.ID]string, len(found))
	for id, rows := range found {
		contents[id] = rows[0].text()
	}
	return contents, err
}
