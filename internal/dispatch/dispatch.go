// Package dispatch is the one way from an event to decisions, sessions and runs.
package dispatch

import (
	"context"
	"log/slog"
	"time"

	"rouse/internal/budget"
	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// Candidate is one trigger's answer to an event, before admission.
type Candidate struct {
	// Decision has no outcome yet if the event asks for a run. A reason alone is kept if the run starts.
	core.Decision
	Trigger *trigger.Compiled
	Prompt  string
	// Fault says why there is no prompt.
	Fault string
	// Key names the work, so that the trigger takes it once. Without one, nothing is a duplicate.
	Key         string
	ScheduledAt core.Time
	Images      []core.Image
	// Thread names the session to continue, if the trigger has used it within ThreadLife. Zero is for ever.
	Thread     string
	ThreadLife time.Duration
	// ByHand overrides the trigger's pause.
	ByHand bool

	// opened is the session that the candidate has opened.
	opened *core.Session
	// doubt is why the trigger's condition could not be judged.
	doubt             string
	groupKey, rateKey string
	// frame and item are what the event brings to a group. frame is nil if the trigger does not group.
	frame []string
	item  string
}

// Decided is a candidate that needs no admission. t may be nil.
func Decided(t *core.Trigger, outcome core.Outcome, reason string) Candidate {
	c := Candidate{Decision: core.Decision{Outcome: outcome, Reason: reason}}
	if t != nil {
		c.AgentID, c.NodeID, c.RevisionID = t.AgentID, t.ID, t.RevisionID
	}
	return c
}

// Intake is an event on its way into the store.
type Intake struct {
	Event core.Event
	Body  string
	// Candidates hold their decisions once the intake is stored.
	Candidates []Candidate
}

// Plan finds an event's candidates from the configuration that the reader sees.
type Plan func(store.Reader) ([]Candidate, error)

type submission struct {
	*Intake
	plan    Plan
	planned []Candidate
	version int64
}

// Dispatcher admits events.
type Dispatcher struct {
	// Refusal, if set before any use, is why every event that asks for a run records PAUSED.
	Refusal string

	store    *store.Store
	log      *slog.Logger
	agents   *store.Cache[core.ID, core.Agent]
	jobs     *store.Cache[core.ID, core.Job]
	triggers *store.Cache[core.ID, trigger.Compiled]
	budgets  *budget.Keeper
	batch    *store.Batch[*submission]
}

// New makes a dispatcher.
func New(s *store.Store, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{store: s, log: log, agents: store.NewCache(store.Get[core.Agent]), jobs: store.NewCache(store.Get[core.Job])}
	d.budgets = budget.New()
	d.triggers = store.NewCache(func(r store.Reader, id core.ID) (*trigger.Compiled, error) {
		t, err := store.Get[core.Trigger](r, id)
		if t == nil {
			return nil, err
		}
		// One that can no longer be read must not stand in the way of its runs' ends.
		compiled, _ := trigger.Compile(t)
		return compiled, nil
	})
	d.batch = store.NewBatch(s, d.applySubmissions)
	return d
}

// Submit returns once the event and all that follows from it are stored. It plans outside the
// transaction, and again inside if the configuration has moved since.
func (d *Dispatcher) Submit(ctx context.Context, in *Intake, plan Plan) error {
	reader := d.store.Read(ctx)
	planned, err := plan(reader)
	if err != nil {
		return err
	}
	bytes := len(in.Body)
	for i := range planned {
		bytes += len(planned[i].Prompt) + len(planned[i].Reason)
	}
	return d.batch.Write(ctx, &submission{in, plan, planned, reader.Version()}, bytes)
}

func (d *Dispatcher) applySubmissions(tx *store.Tx, submissions []*submission) (err error) {
	intakes := make([]*Intake, len(submissions))
	for i, s := range submissions {
		intakes[i] = s.Intake
		if s.version == tx.Version() {
			s.Candidates = append(s.Candidates[:0], s.planned...)
		} else if s.Candidates, err = s.plan(tx.Reader); err != nil {
			return err
		}
	}
	return d.Apply(tx, intakes...)
}

// Apply admits events whose candidates were found inside tx.
func (d *Dispatcher) Apply(tx *store.Tx, intakes ...*Intake) error {
	var bids []*bid
	heard := map[core.ID]time.Duration{}
	for _, in := range intakes {
		in.Event.ID, in.Event.ReceivedAt, in.Event.Size = store.NewID[core.Event](tx), tx.Now, len(in.Body)
		for i := range in.Candidates {
			c := &in.Candidates[i]
			c.EventID, c.Position = in.Event.ID, i
			if c.Outcome == "" {
				bids = append(bids, &bid{Candidate: c, source: in.Event.Source})
			}
			if c.Trigger != nil && c.Trigger.ExpectEvent > 0 && in.Event.ReplayOf == 0 && !c.ByHand {
				heard[c.NodeID] = c.Trigger.ExpectEvent
			}
		}
	}
	for node, every := range heard {
		if err := tx.ExpectEvent(node, tx.Now.Add(every)); err != nil {
			return err
		}
	}
	if err := d.decide(tx, bids); err != nil {
		return err
	}
	return record(tx, intakes)
}

// decide gives each bid its outcome, and its run if it takes the work.
func (d *Dispatcher) decide(tx *store.Tx, bids []*bid) (err error) {
	for _, b := range bids {
		if b.agent, err = d.agents.Get(tx.Reader, b.AgentID); err == nil && b.Trigger != nil && b.Trigger.JobID != 0 {
			b.job, err = d.jobs.Get(tx.Reader, b.Trigger.JobID)
		}
		if err != nil {
			return err
		}
	}
	if d.Refusal != "" {
		for _, b := range bids {
			b.decide(core.Paused, "%s", d.Refusal)
		}
		return nil
	}
	if err := admit(&desk{tx, d.budgets, tx, tx.Now}, bids); err != nil {
		return err
	}
	return d.open(tx, bids)
}

func record(tx *store.Tx, intakes []*Intake) error {
	added := map[core.ID]int64{}
	for _, in := range intakes {
		tx.AddEvent(&in.Event)
		wanted := false
		var opened []*core.Session
		for i := range in.Candidates {
			decision := &in.Candidates[i].Decision
			if tx.AddDecision(decision); in.Candidates[i].opened != nil {
				opened = append(opened, in.Candidates[i].opened)
			}
			wanted = wanted || decision.Outcome != core.Filtered && decision.Outcome != core.NoRoute && decision.Outcome != core.Duplicate
		}
		if in.Body != "" {
			tx.AddBody(&in.Event, in.Body, wanted, opened)
			added[in.Event.ConnectorID] += int64(len(in.Body))
		}
	}
	for connector, bytes := range added {
		if err := tx.TrimBodies(connector, bytes); err != nil {
			return err
		}
	}
	return nil
}
