package store

import (
	"database/sql"
	"strings"

	"gorm.io/gorm"

	"rouse/internal/core"
	"rouse/internal/feed"
)

// AddEvent stores an event.
func (tx *Tx) AddEvent(event *core.Event) {
	buffer(tx, event)
	tx.news[feed.Events] = true
}

// AddDecision stores a decision.
func (tx *Tx) AddDecision(decision *core.Decision) { buffer(tx, decision) }

// EventFilter selects events. Zero values select all. AgentID and Outcome must hold for the same decision.
type EventFilter struct {
	ConnectorID core.ID
	AgentID     core.ID
	NodeID      core.ID
	Outcome     core.Outcome
	Search      string
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// Events gives a page of the event log.
func (r Reader) Events(filter EventFilter, window Window) (*Page[core.Event], error) {
	decided := core.Decision{AgentID: filter.AgentID, NodeID: filter.NodeID, Outcome: filter.Outcome}
	byDecision := decided != core.Decision{}
	column := "events.id"
	if byDecision {
		column = "decisions.event_id"
	}
	return page[core.Event](r, window, column, func() *gorm.DB {
		query := r.db().Model(&core.Event{})
		if byDecision {
			query = r.db().Model(&core.Decision{}).Where(&decided).Distinct(column)
			if filter.ConnectorID != 0 || filter.Search != "" {
				query = query.Joins("JOIN events ON events.id = decisions.event_id")
			}
		}
		if filter.ConnectorID != 0 {
			query = query.Where("events.connector_id = ?", filter.ConnectorID)
		}
		if filter.Search != "" {
			query = query.Where(r.searchClause(), sql.Named("text", "%"+likeEscaper.Replace(core.CleanText(filter.Search))+"%"))
		}
		return query
	})
}

func (r Reader) searchClause() string {
	like := ` LIKE @text ESCAPE '\' `
	if r.store.postgres {
		like = ` ILIKE @text `
	}
	return strings.ReplaceAll(`(events.delivery_id~OR events.path~OR events.headers~OR events.query~
		OR EXISTS (SELECT 1 FROM bodies WHERE bodies.event_id = events.id AND bodies.content~)
		OR EXISTS (SELECT 1 FROM decisions d WHERE d.event_id = events.id AND d.reason~))`, "~", like)
}

// DecisionsOf gives each event's decisions, in the order in which they were made.
func (r Reader) DecisionsOf(events []core.ID) (map[core.ID][]*core.Decision, error) {
	return grouped(events, func(d *core.Decision) core.ID { return d.EventID }, r.among("event_id", "event_id, position"))
}
