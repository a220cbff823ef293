package manage

import (
	"cmp"
	"context"
	"strings"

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
	// Channel and ContinueThreads are for a SLACK connector, and Path for any other.
	Channel         *string
	ContinueThreads *bool
}

func (in RouteUpdate) fields() map[string]any {
	fields := map[string]any{}
	for key, value := range map[string]*string{"path": in.Path, "filter": in.Filter, "prompt": in.Prompt, "channel": in.Channel} {
		if value != nil {
			fields[key] = *value
		}
	}
	if in.ContinueThreads != nil {
		fields["continue_threads"] = *in.ContinueThreads
	}
	if in.Path != nil && trigger.CleanPath(*in.Path) == "/" {
		fields["path"] = "/"
	}
	return fields
}

// Routes lists the triggers that hang on connectors.
func (s *Service) Routes(ctx context.Context, connectorID, agentID *string) (_ []*Trigger, err error) {
	r, filter := s.Read(ctx), store.TriggerFilter{Types: []string{trigger.Webhook, trigger.SlackMention}}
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
	var only []core.ID
	if filter.AgentID != 0 {
		only = append(only, filter.AgentID)
	}
	agents, err := r.Agents(only, 0)
	if err != nil {
		return nil, err
	}
	return s.showTriggers(r, routes, agents...)
}

// CreateRoute hangs a trigger on a connector. With no path, it takes the connector's own URL, and with no channel, all.
func (s *Service) CreateRoute(ctx context.Context, in RouteInput) (*Trigger, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*Trigger, error) {
		agent, err := liveAgent(tx.Reader, "agent_id", in.AgentID)
		if err != nil {
			return nil, err
		}
		connector, err := require[core.Connector](tx.Reader, "connector_id", "connector", in.ConnectorID)
		if err != nil {
			return nil, err
		}
		kind, route := trigger.Lookup(trigger.Webhook), in.RouteUpdate
		if connector.Kind == core.ConnectorSlack {
			kind, route.Channel = trigger.Slack, new(cmp.Or(strings.TrimSpace(valueOf(in.Channel)), trigger.AnyChannel))
		} else {
			route.Path = new(valueOf(in.Path))
		}
		fields := route.fields()
		fields["connector_id"] = in.ConnectorID
		t, err := attachType(tx, agent, kind, fields)
		if err != nil {
			return nil, err
		}
		return s.showTrigger(tx.Reader, t)
	})
}

// routeConnector gives the connector that a route's fields name, if it is of the route's kind.
func routeConnector(r store.Reader, t *core.Trigger) (*core.Connector, error) {
	if t.Type == trigger.SlackMention {
		return slackConnector(r, t.Fields["connector_id"])
	}
	connector, err := require[core.Connector](r, "connector_id", "connector", t.Fields["connector_id"])
	if err == nil && connector.Kind == core.ConnectorSlack {
		return nil, trigger.ErrSlackRoute("connector_id")
	}
	return connector, err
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
