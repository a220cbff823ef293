package webhook

import (
	"fmt"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/match"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// Past is a stored webhook, ready to meet triggers again.
type Past struct {
	*core.Event
	Decisions []*core.Decision
	// Input is nil if the body is no longer stored.
	Input *match.Input
}

// InputOf gives a stored event as its triggers saw it, or nil if its body is gone.
func InputOf(event *core.Event, body string) *match.Input {
	if body == "" && event.Size > 0 {
		return nil
	}
	table := func(text core.JSON) map[string]string {
		fields := map[string]string{}
		for key, value := range gjson.Parse(string(text)).ForEach {
			fields[key.Str] = value.Str
		}
		return fields
	}
	return &match.Input{Body: body, JSON: event.IsJSON, Headers: table(event.Headers), Query: table(event.Query), Method: event.Method, Path: event.Path}
}

// Recall reads events in order, a bounded batch at a time. It leaves out pings and refused requests.
func Recall(r store.Reader, ids []core.ID) iter.Seq2[[]*Past, error] {
	const batchEvents, batchBytes = 256, 8 << 20
	return func(yield func([]*Past, error) bool) {
		for some := range slices.Chunk(ids, batchEvents) {
			events, err := r.EventsByID(some)
			for err == nil && len(events) > 0 {
				count := 1
				for bytes := events[0].Size; count < len(events) && bytes+events[count].Size <= batchBytes; count++ {
					bytes += events[count].Size
				}
				var batch []*Past
				if batch, err = recall(r, events[:count]); err == nil && !yield(batch, nil) {
					return
				}
				events = events[count:]
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

func recall(r store.Reader, events []*core.Event) (batch []*Past, err error) {
	ids := make([]core.ID, len(events))
	for i, event := range events {
		ids[i] = event.ID
	}
	decisions, err := r.DecisionsOf(ids)
	if err != nil {
		return nil, err
	}
	bodies, err := r.BodiesOf(ids)
	for _, event := range events {
		if slices.ContainsFunc(decisions[event.ID], func(d *core.Decision) bool { return d.NodeID != 0 || d.Outcome == core.NoRoute }) {
			batch = append(batch, &Past{event, decisions[event.ID], InputOf(event, bodies[event.ID])})
		}
	}
	return batch, err
}

// At gives what a trigger decided about the event, or nil.
func (p *Past) At(node core.ID) *core.Decision {
	if at := slices.IndexFunc(p.Decisions, func(d *core.Decision) bool { return d.NodeID == node && node != 0 }); at >= 0 {
		return p.Decisions[at]
	}
	return nil
}

// Replayer puts past events to today's triggers.
type Replayer struct{ doors *store.Cache[core.ID, door] }

// NewReplayer makes a replayer.
func NewReplayer() Replayer { return Replayer{store.NewCache(loadDoor)} }

// Replay says which triggers a replay is for, and whether it repeats what they have taken.
type Replay struct {
	AgentID, NodeID core.ID
	// Force is empty, or a mark that this replay shares with no other.
	Force string
}

// Intake gives the new event that repeats a past one, or nil if its connector is gone.
func (p Replayer) Intake(r store.Reader, past *Past, how Replay) (*dispatch.Intake, error) {
	d, err := p.doors.Get(r, past.ConnectorID)
	if d == nil {
		return nil, err
	}
	in := &dispatch.Intake{Event: *past.Event, Body: past.Input.Body}
	in.Event.ReplayOf = past.ID
	key := past.DeliveryID
	if key == "" {
		key = "event " + past.ID.String()
	}
	for _, c := range d.candidates(past.Input, key) {
		if c.NodeID != 0 && (how.NodeID != 0 && c.NodeID != how.NodeID || how.AgentID != 0 && c.AgentID != how.AgentID) {
			continue
		}
		if before := past.At(c.NodeID); how.Force != "" {
			c.Apart(how.Force)
		} else if c.Outcome == "" && before != nil && before.Outcome.Takes() {
			c = dispatch.Decided(c.Trigger.Trigger, core.Duplicate, fmt.Sprintf("the trigger has already taken event %s; force runs it again", past.ID))
		}
		in.Candidates = append(in.Candidates, c)
	}
	if in.Candidates == nil {
		in.Candidates = []dispatch.Candidate{dispatch.Decided(nil, core.NoRoute, "the trigger or agent that the replay was for does not listen here")}
	}
	return in, nil
}

// Meet gives one trigger's answer to an event, as its connector would find it. The trigger need not be stored.
func Meet(t *trigger.Compiled, in *match.Input, deliveryID string) dispatch.Candidate {
	return doorOf(t).candidates(in, deliveryID)[0]
}

// Pasted reads a body as a connector would, but for its signature. connector may be nil.
func Pasted(connector *core.Connector, t *trigger.Compiled, body string, headers, query map[string]string) (*match.Input, error) {
	if connector == nil {
		connector = &core.Connector{Scheme: core.SchemeMonday, Secret: sender.NewSecret(core.SchemeMonday)}
	}
	reader, err := sender.New(connector)
	if err != nil {
		return nil, err
	}
	request := &sender.Request{Header: http.Header{}, Query: map[string][]string{}, Body: []byte(body), Now: time.Now()}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	for name, value := range query {
		request.Query.Set(name, value)
	}
	delivery, err := reader.Read(request)
	if err != nil {
		return nil, core.Invalid("body", "%v", err)
	}
	return inputOf(delivery, http.MethodPost, trigger.CleanPath(t.Path)), nil
}

func inputOf(delivery *sender.Delivery, method, path string) *match.Input {
	return &match.Input{Body: delivery.Body, JSON: delivery.JSON, Headers: delivery.Headers, Query: delivery.Query, Method: method, Path: path}
}
