package store

import (
	"rouse/internal/core"
)

// Attend notes that a replica is alive until a time, and counts those that are.
func (tx *Tx) Attend(owner string, until core.Time) (replicas int, err error) {
	err = tx.db().Exec("INSERT INTO replicas VALUES (?, ?) ON CONFLICT (owner) DO UPDATE SET alive_until = excluded.alive_until", owner, until).Error
	if err == nil {
		err = tx.db().Exec("DELETE FROM replicas WHERE alive_until <= ?", tx.Now).Error
	}
	if err == nil {
		err = tx.db().Raw("SELECT count(*) FROM replicas").Scan(&replicas).Error
	}
	return replicas, err
}

// OwnedRuns lists the runs that owner has.
func (r Reader) OwnedRuns(owner string) (ids []core.ID, err error) {
	err = r.open(slotted...).Where("owner = ?", owner).Pluck("id", &ids).Error
	return ids, err
}

// HoldUnfinished holds every run that is queued or at work, and counts them.
func (tx *Tx) HoldUnfinished(cause core.Hold, reason string) (int, error) {
	result := tx.db().Exec(`UPDATE runs SET status = ?, held_for = ?, reason = ?, epoch = epoch + 1, owner = '', lease_until = NULL,
		reserved_tokens = 0, reserved_cost = 0 WHERE completed_at IS NULL AND status IN ?`, core.RunHeld, cause, reason, core.Underway)
	return int(result.RowsAffected), result.Error
}

// PendingReplies gives the replies that have yet to arrive.
func (r Reader) PendingReplies() ([]*core.Reply, error) {
	return find[core.Reply](r.db().Where("state = ?", core.ReplyPending).Order("id"))
}
