package manage

import (
	"cmp"
	"context"
	"slices"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/match"
	"rouse/internal/source/webhook"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const (
	defaultBacktest = 100_000
	maxBacktest     = 1_000_000
	maxDifferences  = 100
	maxSamples      = 3
)

// TriggerDraft is a trigger that is not saved: a stored one with changes, or a new one.
type TriggerDraft struct {
	NodeID, AgentID, BlockReferenceID *string
	FieldValues                       any
}

// draft compiles a trigger that waits for webhooks, and gives its connector if it has one.
func draft(r store.Reader, in TriggerDraft) (_ *trigger.Compiled, connector *core.Connector, err error) {
	changes, err := core.ReadObject("field_values", in.FieldValues)
	if err != nil {
		return nil, nil, err
	}
	t := &core.Trigger{Type: trigger.Webhook}
	if in.NodeID != nil {
		t, err = requireTrigger(r, *in.NodeID)
	} else if in.BlockReferenceID != nil {
		var kind *trigger.Type
		kind, err = trigger.Require(*in.BlockReferenceID)
		t.Type = valueOf(kind).BlockReferenceID
	}
	if err == nil && in.AgentID != nil {
		t.AgentID, err = optionalID[core.Agent](r, "agent_id", "agent", in.AgentID)
	}
	if err != nil {
		return nil, nil, err
	}
	if t.Type != trigger.Webhook && !slices.Contains(trigger.BoardTypes, t.Type) {
		return nil, nil, core.Invalid("draft", "a %s takes no webhooks; for a schedule, use schedule_preview", t.Type)
	}
	if t.Fields, err = trigger.Lookup(t.Type).Merge(t.Fields, changes); err != nil {
		return nil, nil, err
	}
	if t.Type == trigger.Webhook {
		if connector, err = routeConnector(r, t); err != nil {
			return nil, nil, err
		}
	}
	compiled, err := trigger.Compile(t)
	return compiled, connector, err
}

// TriggerTest is what a draft makes of one body.
type TriggerTest struct {
	Outcome        core.Outcome
	Reason, Prompt string
	Checks         []match.Check
}

// TestTrigger tries a draft on a pasted body. It stores nothing.
func (s *Service) TestTrigger(ctx context.Context, in TriggerDraft, body string, headers, query any) (*TriggerTest, error) {
	if err := need(ctx, core.Operator); err != nil {
		return nil, err
	}
	t, connector, err := draft(s.Read(ctx), in)
	f := form{err}
	headerTable, queryTable := f.table("headers", headers), f.table("query", query)
	if f.err != nil {
		return nil, f.err
	}
	input, err := webhook.Pasted(connector, t, body, headerTable, queryTable)
	if err != nil {
		return nil, err
	}
	test := &TriggerTest{Checks: t.Explain(input)}
	rehearsal := dispatch.Rehearse(t, func(decision core.Decision, prompt string) {
		if test.Outcome, test.Reason = decision.Outcome, decision.Reason; decision.Outcome.Takes() {
			test.Prompt = prompt
		}
	})
	if err := rehearsal.Meet(&core.Event{ID: 1, ReceivedAt: core.At(s.opts.Clock.Now())}, dispatch.Judge(t, input, "")); err != nil {
		return nil, err
	}
	return test, rehearsal.Advance(core.Never)
}

func (f *form) table(field string, given any) map[string]string {
	object, err := core.ReadObject(field, given)
	f.err = cmp.Or(f.err, err)
	table := map[string]string{}
	for name, value := range object {
		var ok bool
		if table[name], ok = core.ScalarText(value); !ok {
			f.refuse(field, "%q must be a string", core.Clip(name, 80))
		}
	}
	return table
}

// Backtest is what a draft would have made of stored events, against what was made of them.
type Backtest struct {
	Events, Unreadable int
	// Partial is set if the limit left older events out.
	Partial          bool
	Runs, ActualRuns int
	Outcomes         []*OutcomeCount
	DifferenceCount  int
	Differences      []*Difference
	SamplePrompts    []string
	Estimate         *Estimate
}

// Difference is an event that would have got a run and did not, or the reverse.
type Difference struct {
	EventID core.ID
	Actual  *core.Outcome
	Outcome core.Outcome
	Reason  string
}

func opensRun(outcome core.Outcome) bool { return outcome == core.Started || outcome == core.Held }

// Backtest runs a draft over the newest stored events of its connectors. It stores nothing.
func (s *Service) Backtest(ctx context.Context, in TriggerDraft, from, to *core.Time, limit *int) (*Backtest, error) {
	if err := need(ctx, core.Operator); err != nil {
		return nil, err
	}
	r := s.Read(ctx)
	t, connector, err := draft(r, in)
	f, most := form{err}, defaultBacktest
	if f.number("events", &most, limit, 1, maxBacktest); f.err != nil {
		return nil, f.err
	}
	filter := store.EventFilter{From: valueOf(from), To: valueOf(to)}
	filter.ConnectorIDs, err = webhookConnectors(r, func(c *core.Connector) bool {
		return connector == nil && c.Scheme == core.SchemeMonday || connector != nil && c.ID == connector.ID
	})
	if err != nil {
		return nil, err
	}
	ids, err := r.EventIDs(filter, most+1)
	if err != nil {
		return nil, err
	}
	result, promptBytes, err := backtest(r, t, ids[max(0, len(ids)-most):])
	if err != nil {
		return nil, err
	}
	if result.Partial = len(ids) > most; t.AgentID == 0 {
		return result, nil
	}
	agent, err := store.Get[core.Agent](r, t.AgentID)
	if err == nil {
		result.Estimate, err = s.estimate(r, agent, result.Runs, promptBytes)
	}
	return result, err
}

func backtest(r store.Reader, t *trigger.Compiled, ids []core.ID) (result *Backtest, promptBytes int, err error) {
	result = &Backtest{}
	counts := map[core.Outcome]int{}
	// An event's entry lasts only until its decision, which for a grouped one comes later.
	actual := map[core.ID]core.Outcome{}
	rehearsal := dispatch.Rehearse(t, func(decision core.Decision, prompt string) {
		was, met := actual[decision.EventID]
		delete(actual, decision.EventID)
		if counts[decision.Outcome]++; opensRun(decision.Outcome) {
			if result.Runs, promptBytes = result.Runs+1, promptBytes+len(prompt); len(result.SamplePrompts) < maxSamples {
				result.SamplePrompts = append(result.SamplePrompts, prompt)
			}
		}
		if was.Takes() == decision.Outcome.Takes() {
			return
		}
		if result.DifferenceCount++; len(result.Differences) < maxDifferences {
			difference := &Difference{EventID: decision.EventID, Outcome: decision.Outcome, Reason: decision.Reason}
			if result.Differences = append(result.Differences, difference); met {
				difference.Actual = &was
			}
		}
	})
	for batch, err := range webhook.Recall(r, ids) {
		if err != nil {
			return nil, 0, err
		}
		for _, past := range batch {
			if past.Input == nil {
				result.Unreadable++
				continue
			}
			before, c := past.At(t.ID), webhook.Meet(t, past.Input, past.DeliveryID)
			if before == nil && c.Outcome == core.NoRoute {
				continue
			}
			if result.Events++; before != nil {
				if actual[past.ID] = before.Outcome; opensRun(before.Outcome) {
					result.ActualRuns++
				}
			}
			if err := rehearsal.Meet(past.Event, c); err != nil {
				return nil, 0, err
			}
		}
	}
	err = rehearsal.Advance(core.Never)
	result.Outcomes = outcomeCounts(counts)
	return result, promptBytes, err
}
