package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"rouse/internal/core"
)

const (
	// forgetBatch keeps each transaction short, so that intake goes on between them.
	forgetBatch = 256
	// keyLife is how long a de-duplication key outlives its event. No sender retries for as long.
	keyLife    = 30 * 24 * time.Hour
	figureLife = 400 * 24 * time.Hour
)

// Retention says how long things are kept. Zero is for ever.
type Retention struct{ Events, Sessions time.Duration }

// Forget removes what is older than it should be kept, but no unfinished work. It counts what it removed.
func (s *Store) Forget(ctx context.Context, keep Retention) (events, sessions int, err error) {
	now := core.At(s.clock.Now())
	if keep.Sessions > 0 {
		sessions, err = s.forgetOldest(ctx, "sessions", "created_at", now.Add(-keep.Sessions), forgetSessions)
	}
	if keep.Events > 0 && err == nil {
		events, err = s.forgetOldest(ctx, "events", "received_at", now.Add(-keep.Events), forgetEvents)
	}
	if keep.Events > 0 && err == nil {
		err = s.forgetKeys(ctx, now.Add(-keep.Events).Add(-keyLife))
	}
	if err != nil {
		return events, sessions, err
	}
	return events, sessions, s.Write(ctx, func(tx *Tx) error {
		if keep.Events > 0 {
			const ended = "SELECT id FROM alerts WHERE closed_at < @ids AND NOT EXISTS (SELECT 1 FROM replies WHERE alert_id = alerts.id AND state = 'PENDING')"
			if err := tx.each(now.Add(-keep.Events), "DELETE FROM replies WHERE alert_id IN ("+ended+")", "DELETE FROM alerts WHERE id IN ("+ended+")"); err != nil {
				return err
			}
		}
		if err := tx.each(now.Add(-figureLife).Std().Format(month), "DELETE FROM tallies WHERE period < @ids"); err != nil {
			return err
		}
		return tx.ForgetAdmissions()
	})
}

// each runs statements that call their one argument @ids.
func (tx *Tx) each(ids any, statements ...string) error {
	for _, statement := range statements {
		if err := tx.db().Exec(statement, map[string]any{"ids": ids}).Error; err != nil {
			return err
		}
	}
	return nil
}

// forgetOldest walks a table from its start until its rows are young enough. Ids rise with time.
func (s *Store) forgetOldest(ctx context.Context, table, column string, before core.Time,
	forget func(tx *Tx, ids []core.ID, before core.Time) (int, error),
) (removed int, err error) {
	for after := int64(0); ; {
		var old []core.ID
		next := s.Read(ctx).db().Table(table).Select("id", column).Where("id > ?", after).Order("id").Limit(forgetBatch)
		if err := s.Read(ctx).db().Table("(?) AS next", next).Where(column+" < ?", before).Order("id").Pluck("id", &old).Error; len(old) == 0 {
			return removed, err
		}
		var count int
		err := s.Write(ctx, func(tx *Tx) (err error) {
			count, err = forget(tx, old, before)
			return err
		})
		if err != nil {
			return removed, err
		}
		removed, after = removed+count, int64(old[len(old)-1])
	}
}

// busyRun holds for a run that is unfinished, or whose reply is.
const busyRun = "(runs.completed_at IS NULL OR EXISTS (SELECT 1 FROM replies WHERE replies.run_id = runs.id AND replies.state || '' = 'PENDING'))"

func forgetEvents(tx *Tx, old []core.ID, _ core.Time) (int, error) {
	var ids []core.ID
	err := tx.db().Model(&core.Event{}).Where(`id IN ? AND NOT EXISTS (SELECT 1 FROM decisions d WHERE d.event_id = events.id
		AND (d.outcome || '' = ? AND d.run_id IS NULL OR EXISTS (SELECT 1 FROM runs WHERE runs.id = d.run_id AND `+busyRun+`)))`,
		old, core.Grouped).Pluck("id", &ids).Error
	if len(ids) == 0 {
		return 0, err
	}
	return len(ids), tx.each(ids,
		`UPDATE connectors SET stored_bytes = stored_bytes - gone.size
			FROM (SELECT connector_id, sum(size) AS size FROM bodies WHERE event_id IN @ids GROUP BY connector_id) AS gone WHERE id = gone.connector_id`,
		"DELETE FROM bodies WHERE event_id IN @ids", "DELETE FROM decisions WHERE event_id IN @ids", "DELETE FROM events WHERE id IN @ids")
}

func forgetSessions(tx *Tx, old []core.ID, before core.Time) (int, error) {
	var ids []core.ID
	err := tx.db().Model(&core.Session{}).Where("id IN ? AND NOT EXISTS (SELECT 1 FROM runs WHERE session_id = sessions.id AND (runs.completed_at >= ? OR "+busyRun+"))",
		old, before).Pluck("id", &ids).Error
	if len(ids) == 0 {
		return 0, err
	}
	if err := tx.detachBodies(ids); err != nil {
		return 0, err
	}
	const ofRuns = " WHERE run_id IN (SELECT id FROM runs WHERE session_id IN @ids)"
	return len(ids), tx.each(ids, "DELETE FROM replies"+ofRuns, "DELETE FROM attachments"+ofRuns, "DELETE FROM steps"+ofRuns,
		"DELETE FROM threads WHERE session_id IN @ids", "DELETE FROM runs WHERE session_id IN @ids", "DELETE FROM sessions WHERE id IN @ids")
}

// forgetKeys looks for old keys outside any transaction, since that takes a pass over all of them.
func (s *Store) forgetKeys(ctx context.Context, before core.Time) error {
	old := func(db *gorm.DB) *gorm.DB {
		return db.Where("claimed_at < ? AND NOT EXISTS (SELECT 1 FROM events WHERE events.id = claims.event_id)", before)
	}
	for last := (Claim{}); ; {
		claims, err := find[Claim](old(s.Read(ctx).db()).Where("(node_id, key) > (?, ?)", int64(last.NodeID), last.Key).Order("node_id, key").Limit(forgetBatch))
		if len(claims) == 0 {
			return err
		}
		last = *claims[len(claims)-1]
		byNode := map[core.ID][]string{}
		for _, claim := range claims {
			byNode[claim.NodeID] = append(byNode[claim.NodeID], claim.Key)
		}
		err = s.Write(ctx, func(tx *Tx) error {
			for node, keys := range byNode {
				if err := old(tx.db()).Where("node_id = ? AND key IN ?", node, keys).Delete(&Claim{}).Error; err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
