package mcp

import (
	"context"

	"rouse/internal/manage"
)

func triggerTool() *tool {
	return &tool{
		name: "manage_agent_triggers", title: "Manage an agent's triggers",
		about: "Lists, adds and removes the triggers that say when an agent runs. A block_reference_id names a type of trigger, " +
			"and a node_id one trigger on one agent. Read a type's fields in agent_catalog before adding it.",
		params: []param{
			agentID,
			{"block_reference_id", aText, "A type of trigger, from agent_catalog (action list_triggers)."},
			{"field_values", anObject, `The type's fields, such as {"board_id": "42"}. Each is a string, a number or {value, label}.`},
			{"node_id", anID, "A trigger's id, from the action list."},
		},
		actions: []action{
			{"list", "agent_active_triggers", "gives the agent's triggers. A description says why one cannot fire, if it cannot.",
				onlyAgent, nil, listTriggers},
			{"add", "add_trigger_to_agent", "attaches a new trigger, even if the agent has an equal one.",
				[]string{"agent_id", "block_reference_id"}, []string{"field_values"}, addTrigger},
			{"remove", "remove_trigger_from_agent", "removes a trigger. Runs that it has opened go on.",
				[]string{"agent_id", "node_id"}, nil, removeTrigger},
		},
	}
}

func listTriggers(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	triggers, err := s.AgentActiveTriggers(ctx, a.text("agent_id"))
	return counted("The agent's triggers, oldest first.", "triggers", triggers, func(t *manage.Trigger) object {
		return object{
			"node_id": orNull(t.NodeID), "block_reference_id": t.BlockReferenceID, "name": t.Name,
			"description": t.Description, "field_summary": orNull(t.FieldSummary),
		}
	}), err
}

func addTrigger(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	added, err := s.AddTrigger(ctx, a.text("agent_id"), a.text("block_reference_id"), a["field_values"])
	if err != nil {
		return nil, err
	}
	return object{"message": "The trigger was added. " + added.Description, "success": true, "node_id": orNull(added.NodeID)}, nil
}

func removeTrigger(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return succeeded("The trigger was removed.", s.RemoveTrigger(ctx, a.text("agent_id"), a.text("node_id")))
}
