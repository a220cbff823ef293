package store

import (
	"slices"

	"rouse/internal/core"
)

// TriggerFilter selects triggers. Zero values select all.
type TriggerFilter struct {
	AgentID     core.ID
	JobID       core.ID
	ConnectorID core.ID
	Types       []string
	// ReplyConnectorID selects those that post their answers through a connector.
	ReplyConnectorID core.ID
}

// Triggers lists triggers, oldest first.
func (r Reader) Triggers(filter TriggerFilter) ([]*core.Trigger, error) {
	query := r.db().Where(&core.Trigger{AgentID: filter.AgentID, JobID: filter.JobID, ConnectorID: filter.ConnectorID, ReplyConnectorID: filter.ReplyConnectorID}).Order("id")
	if filter.Types != nil && filter.AgentID+filter.ConnectorID != 0 {
		// Joining text keeps the planner off the index by type, which narrows less.
		query = query.Where("type || '' IN ?", filter.Types)
	} else if filter.Types != nil {
		query = query.Where("type IN ?", filter.Types)
	}
	return find[core.Trigger](query)
}

// DueTriggers gives the schedules whose next tick has come, the most overdue first.
func (r Reader) DueTriggers(now core.Time, limit int) ([]*core.Trigger, error) {
	return find[core.Trigger](r.db().Where("next_fire_at <= ?", now).Order("next_fire_at, id").Limit(limit))
}

// Advance sets the next tick of schedules. That is no change of configuration, so caches hold an old one.
func (tx *Tx) Advance(triggers []core.ID, next core.Time) error {
	if next == 0 {
		// That a schedule has ended is part of how it is described.
		tx.outdate()
	}
	for some := range slices.Chunk(triggers, maxListed) {
		if err := tx.db().Exec("UPDATE triggers SET next_fire_at = ? WHERE id IN ?", next, some).Error; err != nil {
			return err
		}
	}
	return nil
}

// DeleteTriggersOf removes an agent's triggers.
func (tx *Tx) DeleteTriggersOf(agent core.ID) error {
	return tx.reconfigure().Exec("DELETE FROM triggers WHERE agent_id = ?", agent).Error
}

// RevisionsByID gives the revisions that exist.
func (r Reader) RevisionsByID(ids []core.ID) (map[core.ID][]*core.Revision, error) {
	return grouped(ids, func(revision *core.Revision) core.ID { return revision.ID }, r.among("id", "id"))
}

// Revise keeps a copy of a trigger's fields, and points the trigger at it.
func (tx *Tx) Revise(t *core.Trigger) error {
	t.RevisionID = NewID[core.Revision](tx)
	return tx.db().Create(&core.Revision{ID: t.RevisionID, Type: t.Type, Fields: t.Fields}).Error
}

// Schedules gives the triggers that tick soonest. Agent 0 selects all.
func (r Reader) Schedules(agent core.ID, limit int) ([]*core.Trigger, error) {
	return find[core.Trigger](r.db().Where("next_fire_at IS NOT NULL").Where(&core.Trigger{AgentID: agent}).Order("next_fire_at, id").Limit(limit))
}

// NextTicks gives the next tick of each of an agent's schedules.
func (r Reader) NextTicks(agent core.ID) (map[core.ID]core.Time, error) {
	schedules, err := find[core.Trigger](r.db().Select("id, next_fire_at").Where("agent_id = ?", agent))
	ticks := make(map[core.ID]core.Time, len(schedules))
	for _, t := range schedules {
		ticks[t.ID] = t.NextFireAt
	}
	return ticks, err
}
