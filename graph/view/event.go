package view

import (
	"sync"

	"rouse/internal/core"
	"rouse/internal/store"
)

// maxPageBodies bounds the memory that one page takes.
const maxPageBodies = 64 << 20

// Event is an event.
type Event struct {
	*core.Event
	decisions func() (map[core.ID][]*core.Decision, error)
	bodies    func() (map[core.ID]string, error)
	trails    func() (trails, error)
}

// Events makes the views of events.
var Events List[core.Event, Event] = func(r store.Reader, events []*core.Event) []*Event {
	ids := each(events, func(e *core.Event) core.ID { return e.ID })
	decisions := lazily(r.DecisionsOf, ids)
	bodies := sync.OnceValues(func() (map[core.ID]string, error) {
		size := 0
		for _, e := range events {
			size += e.Size
		}
		if size > maxPageBodies && len(events) > 1 {
			return nil, core.Invalid("limit", "the bodies of this page take %d MB, and the limit is %d; ask for fewer events", size>>20, maxPageBodies>>20)
		}
		return r.BodiesOf(ids)
	})
	trails := loadTrails(r, decisions)
	return each(events, func(e *core.Event) *Event { return &Event{e, decisions, bodies, trails} })
}

// Decisions gives the event's decisions.
func (e *Event) Decisions() ([]*Decision, error) {
	decisions, err := e.decisions()
	return each(decisions[e.ID], func(d *core.Decision) *Decision { return &Decision{d, e} }), err
}

// Body gives the event's body, if it is still stored.
func (e *Event) Body() (string, error) {
	bodies, err := e.bodies()
	return bodies[e.ID], err
}

// EventPage is a page of events.
type EventPage = Page[Event]
