package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"gorm.io/gorm"

	"rouse/internal/core"
	"rouse/internal/feed"
)

// AddEvent stores an event.
func (tx *Tx) AddEvent(event *core.Event) {
	buffer(tx, event)
	noteTime[core.Event](tx, event.ID, event.ReceivedAt)
	tx.news[feed.Events(0)], tx.news[feed.Events(event.ConnectorID)] = true, true
}

// AddDecision stores a decision.
func (tx *Tx) AddDecision(decision *core.Decision) {
	buffer(tx, decision)
	tx.news[feed.Decisions(decision.AgentID)] = true
	tx.activity.Outcomes[decision.Outcome]++
	tx.tally(Hour, tx.Now, decision.AgentID, TallyEvents+string(decision.Outcome), 1)
}

// EventFilter selects events. Zero values select all. AgentID and Outcome must hold for the same decision.
type EventFilter struct {
	ConnectorID core.ID
	AgentID     core.ID
	NodeID      core.ID
	Outcome     core.Outcome
	Search      string
	From, To    core.Time
	// ConnectorIDs, unless nil, also selects only webhooks that are not replays.
	ConnectorIDs []core.ID
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// Events gives a page of the event log.
func (r Reader) Events(filter EventFilter, window Window) (*Page[core.Event], error) {
	ids, err := spanOf[core.Event](r, filter.From, filter.To)
	if err != nil {
		return nil, err
	}
	column, list := r.eventList(filter)
	return page[core.Event](r, window, column, ids, list)
}

// EventIDs gives the ids of the newest events, oldest first.
func (r Reader) EventIDs(filter EventFilter, limit int) (ids []core.ID, err error) {
	within, err := spanOf[core.Event](r, filter.From, filter.To)
	if err != nil {
		return nil, err
	}
	column, list := r.eventList(filter)
	err = within.narrow(list(), column).Order(column+" DESC").Limit(limit).Pluck(column, &ids).Error
	slices.Reverse(ids)
	return ids, err
}

// EventsAfter gives the events that follow an id, oldest first: an agent's, or else a connector's, or else all.
func (r Reader) EventsAfter(agent, connector, after core.ID, limit int) ([]*core.Event, error) {
	if agent == 0 {
		return find[core.Event](r.db().Where(&core.Event{ConnectorID: connector}).Where("id > ?", int64(after)).Order("id").Limit(limit))
	}
	met := r.db().Model(&core.Decision{}).Distinct("event_id").Where("agent_id = ? AND event_id > ?", agent, int64(after)).Order("event_id").Limit(limit)
	return find[core.Event](r.db().Where("id IN (?)", met).Order("id"))
}

// EventsByID gives the events that exist, oldest first.
func (r Reader) EventsByID(ids []core.ID) ([]*core.Event, error) {
	return find[core.Event](r.among("id", "id")(ids))
}

func (r Reader) eventList(filter EventFilter) (column string, list func() *gorm.DB) {
	decided := core.Decision{AgentID: filter.AgentID, NodeID: filter.NodeID, Outcome: filter.Outcome}
	byDecision := decided != core.Decision{}
	if column = "events.id"; byDecision {
		column = "decisions.event_id"
	}
	clause, arguments := r.search(core.CleanText(filter.Search))
	conditions := slices.DeleteFunc([]condition{
		{filter.ConnectorID != 0, "events.connector_id = ?", filter.ConnectorID},
		{filter.ConnectorIDs != nil, "events.connector_id IN ? AND events.replay_of IS NULL", filter.ConnectorIDs},
		{filter.From != 0, "events.received_at >= ?", filter.From},
		{filter.To != 0, "events.received_at <= ?", filter.To},
		{filter.Search != "", clause, arguments},
	}, func(c condition) bool { return !c.wanted })
	return column, func() *gorm.DB {
		query := r.db().Model(&core.Event{})
		if byDecision {
			query = r.db().Model(&core.Decision{}).Where(&decided).Distinct(column)
			if len(conditions) > 0 {
				query = query.Joins("JOIN events ON events.id = decisions.event_id")
			}
		}
		return where(query, conditions)
	}
}

// search finds a text as it is, and as the JSON writers of common languages escape it.
func (r Reader) search(text string) (clause string, arguments map[string]any) {
	if id, ok := core.ParseID(strings.TrimPrefix(text, "#")); ok && text[0] == '#' {
		clause = "events.id = " + id.String() + " OR "
	}
	quoted := string(core.Object(map[string]string{"": text}))
	plain := quoted[len(`{"":"`) : len(quoted)-len(`"}`)]
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	id, _ := core.ParseID(text)
	clause, arguments = clause+"events.id = @id", map[string]any{"id": int64(id)}
	for i, spelling := range slices.Compact([]string{text, plain, ascii.String(), strings.ReplaceAll(ascii.String(), "/", `\/`)}) {
		name := "text" + strconv.Itoa(i)
		like := " LIKE @" + name + ` ESCAPE '\' `
		if r.store.postgres {
			// This collation folds only ASCII letters, as SQLite does, and is quicker.
			like = ` COLLATE "C" ILIKE @` + name + " "
		}
		arguments[name] = "%" + likeEscaper.Replace(spelling) + "%"
		// An OFFSET keeps PostgreSQL from searching a whole table before it gives the first row.
		clause += strings.ReplaceAll(` OR events.delivery_id~OR events.path~OR events.headers~OR events.query~
			OR EXISTS (SELECT 1 FROM bodies WHERE bodies.event_id = events.id AND (bodies.content~
				OR (SELECT prompt FROM sessions WHERE sessions.id = bodies.session_id)~) LIMIT 1 OFFSET 0)
			OR EXISTS (SELECT 1 FROM decisions d WHERE d.event_id = events.id AND d.reason~LIMIT 1 OFFSET 0)`, "~", like)
	}
	return "(" + clause + ")", arguments
}

// DecisionsOf gives each event's decisions, in the order in which they were made.
func (r Reader) DecisionsOf(events []core.ID) (map[core.ID][]*core.Decision, error) {
	return grouped(events, func(d *core.Decision) core.ID { return d.EventID }, r.among("event_id", "event_id, position"))
}
