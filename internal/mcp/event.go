package mcp

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// listedDecisions is how many of its decisions an event shows in a list.
const listedDecisions = 5

func eventTool(enums Enums) *tool {
	return &tool{
		name: "read_events", title: "Read the event log", readOnly: true,
		about: "Shows why an agent did or did not wake. Every webhook, tick and message is an event, with a decision for each trigger " +
			"that it met: an outcome and a reason. One that met no trigger has no agent." + outsideText,
		params: []param{
			{"event_id", anID, "An event's id, from the action list."},
			agentID,
			{"connector_id", anID, "Only events that came through this connector."},
			{"node_id", anID, "Only events that met this trigger."},
			{"outcome", oneOf(enums("Outcome")), "Only events with this outcome."},
			{"search", aText, "Only events with this text in their body, headers, path or reasons."},
			limit, cursor, offset,
		},
		actions: []action{
			{"list", "events", "gives events without their bodies, newest first.",
				nil, []string{"agent_id", "connector_id", "node_id", "outcome", "search", "limit", "cursor"}, listEvents},
			{"get", "event", "gives an event with its headers and body.", []string{"event_id"}, []string{"offset"}, getEvent},
		},
	}
}

func showEvent(e *core.Event, decisions []*core.Decision, most int) object {
	return object{
		"event_id": orNull(e.ID), "source": e.Source, "received_at": orNull(e.ReceivedAt), "connector_id": orNull(e.ConnectorID),
		"path": clipped(e.Path, shortText), "delivery_id": orNull(e.DeliveryID), "size": e.Size, "decision_count": len(decisions),
		"decisions": each(decisions[:min(len(decisions), most)], func(d *core.Decision) object {
			return object{
				"outcome": d.Outcome, "reason": clipped(d.Reason, shortText),
				"agent_id": orNull(d.AgentID), "node_id": orNull(d.NodeID), "run_id": orNull(d.RunID),
			}
		}),
	}
}

func listEvents(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	page, err := s.Events(ctx, manage.EventSelection{
		ConnectorID: a.optional("connector_id"), AgentID: a.optional("agent_id"), NodeID: a.optional("node_id"),
		Outcome: optional[core.Outcome](a, "outcome"), Search: a.optional("search"),
	}, new(a.number("limit", defaultItems)), a.optional("cursor"))
	if err != nil {
		return nil, err
	}
	decisions, err := s.Read(ctx).DecisionsOf(each(page.Items, func(e *core.Event) core.ID { return e.ID }))
	return paged("events", each(page.Items, func(e *core.Event) object { return showEvent(e, decisions[e.ID], listedDecisions) }), page.Cursor), err
}

func getEvent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	r := s.Read(ctx)
	event, err := find[core.Event](r, a, "event_id", "event")
	if err != nil {
		return nil, err
	}
	decisions, err := r.DecisionsOf([]core.ID{event.ID})
	if err != nil {
		return nil, err
	}
	bodies, err := r.BodiesOf([]core.ID{event.ID})
	shown := showEvent(event, decisions[event.ID], maxItems)
	shown["headers"], shown["query"] = clipped(string(event.Headers), 4*mediumText), clipped(string(event.Query), mediumText)
	shown["body"], shown["next_offset"] = a.part(bodies[event.ID])
	return object{"event": shown}, err
}
