package store

import (
	"rouse/internal/core"
)

// Unclaim frees a key that an event holds, so that the event can be replayed.
func (tx *Tx) Unclaim(claim Claim) error {
	return tx.db().Exec("DELETE FROM claims WHERE node_id = ? AND key = ? AND event_id = ?", claim.NodeID, core.CleanText(claim.Key), claim.EventID).Error
}

// rateMark is a run that counts toward a trigger's rate limit until it expires.
type rateMark struct {
	NodeID    core.ID
	Key       string
	ExpiresAt core.Time
	EventID   core.ID
}

// TakeRate counts a run toward a trigger's limit for a key, until a time. It reports false if the limit is reached.
func (tx *Tx) TakeRate(node core.ID, key string, event core.ID, limit int, until core.Time) (bool, error) {
	counted := rateMark{NodeID: node, Key: key}
	used, known := tx.rates[counted]
	if !known {
		if err := tx.db().Model(&rateMark{}).Where("node_id = ? AND key = ? AND expires_at > ?", node, key, tx.Now).Count(&used).Error; err != nil {
			return false, err
		}
	}
	if tx.rates[counted] = used; used >= int64(limit) {
		return false, nil
	}
	tx.rates[counted]++
	_, err := tx.insert(tableOf[rateMark](), []any{&rateMark{node, key, until, event}}, "")
	return true, err
}

// Group is the events that wait to share one session. It has the keys and the prompt of its first.
type Group struct {
	ID       core.ID
	NodeID   core.ID
	AgentID  core.ID
	Key      string
	Size     int
	OpenedAt core.Time
	DueAt    core.Time
	// Full groups take no more members.
	Full    bool
	RateKey string
	Thread  string
	// Frame is the prompt's text round {events}.
	Frame []string `gorm:"serializer:json"`
}

// TableName avoids a word that SQL reserves.
func (Group) TableName() string { return "event_groups" }

// Member is an event in a group.
type Member struct {
	GroupID    core.ID
	EventID    core.ID
	Position   int
	ReceivedAt core.Time
	ClaimKey   string
	Item       string
}

// OpenGroup gives the group that a trigger's events with this key join, or nil.
func (tx *Tx) OpenGroup(node core.ID, key string) (*Group, error) {
	return first[Group](tx.db().Where(`node_id = ? AND key = ? AND NOT "full"`, node, key))
}

// Join stores a group, new or changed, with one more member.
func (tx *Tx) Join(group *Group, member *Member) error {
	if group.ID == 0 {
		group.ID = NewID[Group](tx)
		if _, err := tx.insert(tableOf[Group](), []any{group}, ""); err != nil {
			return err
		}
	} else if err := tx.db().Model(group).Select("size", "due_at", "full").Updates(group).Error; err != nil {
		return err
	}
	member.GroupID = group.ID
	_, err := tx.insert(tableOf[Member](), []any{member}, "")
	return err
}

// DueGroups gives the groups whose wait is over, the most overdue first.
func (r Reader) DueGroups(now core.Time, limit int) ([]*Group, error) {
	return find[Group](r.db().Where("due_at <= ?", now).Order("due_at, id").Limit(limit))
}

// TakeGroup removes a group, and gives its members in the order of their arrival.
func (tx *Tx) TakeGroup(group core.ID) ([]*Member, error) {
	members, err := find[Member](tx.db().Where("group_id = ?", group).Order("event_id"))
	if err != nil {
		return nil, err
	}
	if err := tx.db().Exec("DELETE FROM members WHERE group_id = ?", group).Error; err != nil {
		return nil, err
	}
	return members, tx.db().Exec("DELETE FROM event_groups WHERE id = ?", group).Error
}

// Redecide replaces a stored decision, of an event received at a time, whose outcome was another.
func (tx *Tx) Redecide(decision *core.Decision, was core.Outcome, received core.Time) error {
	tx.tally(Hour, received, decision.AgentID, TallyEvents+string(was), -1)
	tx.tally(Hour, received, decision.AgentID, TallyEvents+string(decision.Outcome), 1)
	return tx.db().Exec("UPDATE decisions SET outcome = ?, reason = ?, session_id = ?, run_id = ? WHERE event_id = ? AND position = ?",
		decision.Outcome, core.CleanText(decision.Reason), decision.SessionID, decision.RunID, decision.EventID, decision.Position).Error
}

// HoldDecision shows the decision that started a run as HELD, for a run that was held before it did anything.
func (tx *Tx) HoldDecision(run *core.Run) error {
	decision, err := first[core.Decision](tx.db().Where("event_id = ? AND run_id = ? AND outcome || '' = ?", run.EventID, run.ID, core.Started))
	if decision == nil {
		return err
	}
	// A group's run is younger than its event.
	event, err := Get[core.Event](tx.Reader, run.EventID)
	if err != nil {
		return err
	}
	decision.Outcome, decision.Reason = core.Held, run.Reason
	return tx.Redecide(decision, core.Started, event.ReceivedAt)
}
