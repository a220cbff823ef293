// Package feed wakes the subscribers of live updates. It carries no stored data: a woken subscriber
// reads what is new from the database at its own pace, so it misses nothing and holds nobody up.
package feed

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"rouse/internal/core"
)

// Topic is something that can have news.
type Topic struct {
	kind string
	id   core.ID
}

// Session is the topic of one session's steps and drafts.
func Session(id core.ID) Topic { return Topic{"session", id} }

// Runs is the topic of an agent's new runs, or for 0 of all.
func Runs(agent core.ID) Topic { return Topic{"runs", agent} }

// Events is the topic of a connector's new events, or for 0 of all.
func Events(connector core.ID) Topic { return Topic{"events", connector} }

// Decisions is the topic of the new events that meet an agent.
func Decisions(agent core.ID) Topic { return Topic{"decisions", agent} }

// Hub knows who watches what. Its zero value is ready.
type Hub struct {
	mu       sync.Mutex
	watchers map[Topic]map[*Watcher]bool
	drafts   map[core.ID]*Draft
}

// Watcher is woken when its topic has news. Wake-ups that it has not taken yet merge into one.
type Watcher struct {
	// Stored says that the database has news; Drafted that only the session's draft has.
	Stored, Drafted chan struct{}
}

// Watch starts watching a topic, until stop.
func (h *Hub) Watch(topic Topic) (w *Watcher, stop func()) {
	w = &Watcher{make(chan struct{}, 1), make(chan struct{}, 1)}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watchers == nil {
		h.watchers = map[Topic]map[*Watcher]bool{}
	}
	if h.watchers[topic] == nil {
		h.watchers[topic] = map[*Watcher]bool{}
	}
	h.watchers[topic][w] = true
	return w, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.watchers[topic], w); len(h.watchers[topic]) == 0 {
			delete(h.watchers, topic)
		}
	}
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Announce says that the database has news on these topics.
func (h *Hub) Announce(topics iter.Seq[Topic]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for topic := range topics {
		for w := range h.watchers[topic] {
			nudge(w.Stored)
		}
	}
}

// AnnounceAll says that the database may have news on any topic.
func (h *Hub) AnnounceAll() {
	h.mu.Lock()
	topics := slices.Collect(maps.Keys(h.watchers))
	h.mu.Unlock()
	h.Announce(slices.Values(topics))
}

// Draft is an answer that is still being written. It lives only in the process that runs it.
type Draft struct {
	RunID core.ID
	// After is the run's last stored step.
	After core.ID

	hub     *Hub
	session core.ID
	text    strings.Builder
}

// StartDraft begins a session's draft.
func (h *Hub) StartDraft(session, run, after core.ID) *Draft {
	d := &Draft{RunID: run, After: after, hub: h, session: session}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.drafts == nil {
		h.drafts = map[core.ID]*Draft{}
	}
	h.drafts[session] = d
	return d
}

// Write adds to the draft.
func (d *Draft) Write(text string) {
	if text == "" {
		return
	}
	d.hub.mu.Lock()
	defer d.hub.mu.Unlock()
	d.text.WriteString(text)
	for w := range d.hub.watchers[Session(d.session)] {
		nudge(w.Drafted)
	}
}

// End withdraws the draft. Call it before the step that replaces it is stored.
func (d *Draft) End() {
	d.hub.mu.Lock()
	defer d.hub.mu.Unlock()
	if d.hub.drafts[d.session] == d {
		delete(d.hub.drafts, d.session)
	}
}

// Draft gives a session's draft with its text so far, or nil.
func (h *Hub) Draft(session core.ID) (*Draft, string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d := h.drafts[session]; d != nil {
		return d, d.text.String()
	}
	return nil, ""
}
