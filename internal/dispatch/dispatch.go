// Package dispatch is the one way from an event to decisions, sessions and runs.
package dispatch

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/match"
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
}

// Decided is a candidate that needs no admission. t may be nil.
func Decided(t *core.Trigger, outcome core.Outcome, reason string) Candidate {
	c := Candidate{Decision: core.Decision{Outcome: outcome, Reason: reason}}
	if t != nil {
		c.AgentID, c.NodeID = t.AgentID, t.ID
	}
	return c
}

// Wanted is a candidate that asks for a run, with the trigger's prompt rendered from in.
func Wanted(t *trigger.Compiled, in *match.Input, key, reason string) Candidate {
	c := Decided(t.Trigger, "", reason)
	c.Trigger, c.Key = t, key
	var err error
	if c.Prompt, err = t.Template.Render(in, match.DefaultPromptLimit); err != nil {
		c.Fault = err.Error()
	} else if strings.TrimSpace(c.Prompt) == "" {
		c.Fault = "the prompt came out empty; send a body, or give the trigger a prompt of its own"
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
	store  *store.Store
	log    *slog.Logger
	agents *store.Cache[core.ID, core.Agent]
	jobs   *store.Cache[core.ID, core.Job]
	batch  *store.Batch[*submission]
}

// New makes a dispatcher.
func New(s *store.Store, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{store: s, log: log, agents: store.NewCache(store.Get[core.Agent]), jobs: store.NewCache(store.Get[core.Job])}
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
	for _, in := range intakes {
		in.Event.ID, in.Event.ReceivedAt, in.Event.Size = store.NewID[core.Event](tx), tx.Now, len(in.Body)
		for i := range in.Candidates {
			c := &in.Candidates[i]
			if c.EventID, c.Position = in.Event.ID, i; c.Outcome != "" {
				continue
			}
			agent, err := d.agents.Get(tx.Reader, c.AgentID)
			if err != nil {
				return err
			}
			b := &bid{Candidate: c, agent: agent, source: in.Event.Source}
			if c.Trigger != nil && c.Trigger.JobID != 0 {
				if b.job, err = d.jobs.Get(tx.Reader, c.Trigger.JobID); err != nil {
					return err
				}
			}
			bids = append(bids, b)
		}
	}
	if err := admit(tx, bids); err != nil {
		return err
	}
	if err := d.open(tx, bids); err != nil {
		return err
	}
	return record(tx, intakes)
}

func record(tx *store.Tx, intakes []*Intake) error {
	added := map[core.ID]int64{}
	for _, in := range intakes {
		tx.AddEvent(&in.Event)
		wanted := false
		for i := range in.Candidates {
			decision := &in.Candidates[i].Decision
			tx.AddDecision(decision)
			wanted = wanted || decision.Outcome != core.Filtered && decision.Outcome != core.NoRoute && decision.Outcome != core.Duplicate
		}
		if in.Body != "" {
			tx.AddBody(&in.Event, in.Body, wanted)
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
