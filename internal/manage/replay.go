package manage

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/source/webhook"
	"rouse/internal/store"
)

const maxReplay = 10_000

// EventSelection picks stored webhooks. Nil fields select all.
type EventSelection struct {
	IDs                          []string
	ConnectorID, AgentID, NodeID *string
	Outcome                      *core.Outcome
	Search                       *string
	From, To                     *core.Time
}

// OutcomeCount is how many decisions have an outcome.
type OutcomeCount struct {
	Outcome core.Outcome
	Count   int
}

func outcomeCounts(counts map[core.Outcome]int) []*OutcomeCount {
	var list []*OutcomeCount
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		if counts[outcome] != 0 {
			list = append(list, &OutcomeCount{outcome, counts[outcome]})
		}
	}
	return list
}

// ReplayResult says what came of a replay.
type ReplayResult struct {
	EventIDs []core.ID
	Outcomes []*OutcomeCount
	// Unreadable counts the events whose body or connector is gone.
	Unreadable int
}

// webhookConnectors gives the ids of the connectors that keep passes.
func webhookConnectors(r store.Reader, keep func(*core.Connector) bool) ([]core.ID, error) {
	connectors, err := store.All[core.Connector](r)
	ids := []core.ID{}
	for _, c := range connectors {
		if c.Kind == core.ConnectorWebhook && keep(c) {
			ids = append(ids, c.ID)
		}
	}
	return ids, err
}

func selectEvents(r store.Reader, in EventSelection) (ids []core.ID, filter store.EventFilter, err error) {
	if filter, err = eventFilter(r, in); err != nil {
		return nil, filter, err
	}
	if in.IDs == nil {
		if in.ConnectorID == nil && in.AgentID == nil && in.NodeID == nil && in.Outcome == nil {
			return nil, filter, core.Invalid("selection", "would replay every event; give ids, connector_id, agent_id, node_id or outcome")
		}
		if filter.ConnectorIDs, err = webhookConnectors(r, func(*core.Connector) bool { return true }); err != nil {
			return nil, filter, err
		}
		if ids, err = r.EventIDs(filter, maxReplay+1); len(ids) > maxReplay {
			return nil, filter, core.Invalid("selection", "has more than %d events; narrow it with from and to", maxReplay)
		}
		return ids, filter, err
	}
	if len(in.IDs) > MaxPage || in.ConnectorID != nil || in.Outcome != nil || in.Search != nil || in.From != nil || in.To != nil {
		return nil, filter, core.Invalid("ids", "takes up to %d ids, and goes only with agent_id or node_id", MaxPage)
	}
	for _, id := range in.IDs {
		event, err := require[core.Event](r, "ids", "event", id)
		if err != nil {
			return nil, filter, err
		}
		if event.Source != core.SourceAutomation || event.ConnectorID == 0 {
			return nil, filter, core.Invalid("ids", "event %s is not a webhook; use fire_trigger, or retry_run on its run", event.ID)
		}
		ids = append(ids, cmp.Or(event.ReplayOf, event.ID))
	}
	slices.Sort(ids)
	return slices.Compact(ids), filter, nil
}

// ReplayEvents puts stored webhooks to today's triggers, oldest first, each as a new event.
// What a trigger has already taken is a DUPLICATE, unless forced.
func (s *Service) ReplayEvents(ctx context.Context, selection EventSelection, force bool) (*ReplayResult, error) {
	if err := need(ctx, core.Operator); err != nil {
		return nil, err
	}
	ids, filter, err := selectEvents(s.Read(ctx), selection)
	if err != nil {
		return nil, err
	}
	how := webhook.Replay{AgentID: filter.AgentID, NodeID: filter.NodeID}
	if force {
		how.Force = " (replay " + rand.Text()[:8] + ")"
	}
	result, counts := &ReplayResult{}, map[core.Outcome]int{}
	for batch, err := range webhook.Recall(s.Read(ctx), ids) {
		var intakes []*dispatch.Intake
		if err == nil {
			intakes, err = write(ctx, s, core.Operator, func(tx *store.Tx) ([]*dispatch.Intake, error) { return s.replay(tx, batch, how) })
		}
		if err != nil {
			return nil, err
		}
		result.Unreadable += len(batch) - len(intakes)
		for _, in := range intakes {
			result.EventIDs = append(result.EventIDs, in.Event.ID)
			for _, c := range in.Candidates {
				counts[c.Outcome]++
			}
		}
	}
	if selection.IDs != nil && len(result.EventIDs) == 0 && len(ids) > 0 {
		return nil, core.Invalid("ids", "nothing could be replayed: a ping or a refused request cannot, nor an event whose body or connector is gone")
	}
	result.Outcomes = outcomeCounts(counts)
	return result, nil
}

func (s *Service) replay(tx *store.Tx, batch []*webhook.Past, how webhook.Replay) (intakes []*dispatch.Intake, err error) {
	for _, past := range batch {
		if past.Input == nil {
			continue
		}
		in, err := s.replayer.Intake(tx.Reader, past, how)
		if err != nil {
			return nil, err
		}
		if in != nil {
			intakes = append(intakes, in)
		}
	}
	return intakes, s.opts.Dispatcher.Apply(tx, intakes...)
}
