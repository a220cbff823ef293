package manage

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// RouteInput describes a new route.
type RouteInput struct {
	ConnectorID string
	AgentID     string
	RouteUpdate
}

// RouteUpdate changes a route. Nil fields stay as they are, and blank ones are removed.
type RouteUpdate struct {
	Path   *string
	Filter *string
	Prompt *string
}

func (in RouteUpdate) fields() map[string]any {
	fields := map[string]any{}
	for key, value := range map[string]*string{"path": in.Path, "filter": in.Filter, "prompt": in.Prompt} {
		if value != nil {
			fields[key] = *value
		}
	}
	if in.Path != nil && trigger.CleanPath(*in.Path) == "/" {
		fields["path"] = "/"
	}
	return fields
}

// Routes lists the triggers that hang on connectors.
func (s *Service) Routes(ctx context.Context, connectorID, agentID *string) (_ []*Trigger, err error) {
	r, filter := s.Read(ctx), store.TriggerFilter{Types: []string{trigger.Webhook}}
	if filter.ConnectorID, err = optionalID[core.Connector](r, "connector_id", "connector", connectorID); err != nil {
		return nil, err
	}
	if filter.AgentID, err = optionalID[core.Agent](r, "agent_id", "agent", agentID); err != nil {
		return nil, err
	}
	routes, err := r.Triggers(filter)
	if err != nil {
		return nil, err
	}
	agents, err := r.Agents(nil, 0)
	if err != nil {
		return nil, err
	}
	return s.showTriggers(r, routes, agents...)
}

// CreateRoute hangs a trigger on a connector. With no path, it takes the connector's own URL.
func (s *Service) CreateRoute(ctx context.Context, in RouteInput) (*Trigger, error) {
	in.Path = new(valueOf(in.Path))
	fields := in.fields()
	fields["connector_id"] = in.ConnectorID
	return s.AddTrigger(ctx, in.AgentID, trigger.Webhook, fields)
}

func checkRoute(t *core.Trigger) error {
	if t.ConnectorID == 0 {
		return core.Invalid("node_id", "trigger %s is a %s, not a route; use update_trigger or remove_trigger_from_agent", t.ID, t.Type)
	}
	return nil
}

// UpdateRoute changes a route.
func (s *Service) UpdateRoute(ctx context.Context, nodeID string, in RouteUpdate) (*Trigger, error) {
	return s.editTrigger(ctx, nodeID, func(tx *store.Tx, t *core.Trigger) error {
		if err := checkRoute(t); err != nil {
			return err
		}
		return setFields(tx, t, in.fields())
	})
}

// DeleteRoute removes a route.
func (s *Service) DeleteRoute(ctx context.Context, nodeID string) error {
	return s.change(ctx, core.Operator, func(tx *store.Tx) error {
		t, err := requireTrigger(tx.Reader, nodeID)
		if err != nil {
			return err
		}
		if err := checkRoute(t); err != nil {
			return err
		}
		return tx.Delete(t)
	})
}
