package manage

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/source/schedule"
	"rouse/internal/source/slack"
	"rouse/internal/source/webhook"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const maxPreview = 1000

// AgentTriggersCatalog lists the types of trigger. Ids that name none are left out.
func (*Service) AgentTriggersCatalog(_ context.Context, ids []string) ([]*trigger.Type, error) {
	return slices.DeleteFunc(slices.Clone(trigger.Catalog), func(t *trigger.Type) bool {
		return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return trigger.Lookup(id) == t })
	}), nil
}

// SchedulePreview gives a cron expression's next ticks.
func (s *Service) SchedulePreview(_ context.Context, expr string, zone *string, after *core.Time, count *int) ([]core.Time, error) {
	ticks, err := trigger.ParseCron("cron", expr, valueOf(zone))
	f, most := form{err}, 5
	if f.number("count", &most, count, 1, maxPreview); f.err != nil {
		return nil, f.err
	}
	at := s.opts.Clock.Now()
	if after != nil {
		at = after.Std()
	}
	var instants []core.Time
	for at = ticks.Next(at); len(instants) < most && !at.IsZero(); at = ticks.Next(at) {
		instants = append(instants, core.At(at))
	}
	return instants, nil
}

// AgentActiveTriggers lists an agent's triggers, paused ones too.
func (s *Service) AgentActiveTriggers(ctx context.Context, agentID string) ([]*Trigger, error) {
	r := s.Read(ctx)
	id, _ := core.ParseID(agentID)
	described, err := s.described.Get(r, id)
	if only := confinement(ctx); described == nil || only != 0 && only != id {
		if err == nil {
			_, err = liveAgent(r, "agent_id", agentID)
		}
		return nil, err
	}
	// Next ticks are no part of the configuration, so they are read if they are asked for.
	nextTicks := sync.OnceValues(func() (map[core.ID]core.Time, error) { return r.NextTicks(id) })
	copies, triggers := make([]Trigger, len(*described)), make([]*Trigger, len(*described))
	for i, t := range *described {
		copies[i], triggers[i] = *t, &copies[i]
		copies[i].nextTicks = nextTicks
	}
	return triggers, nil
}

// describeTriggers gives nil for an agent that does not exist, or was deleted.
func (s *Service) describeTriggers(r store.Reader, id core.ID) (*[]*Trigger, error) {
	agent, err := store.Get[core.Agent](r, id)
	if agent == nil || agent.State == core.AgentDeleted {
		return nil, err
	}
	triggers, err := r.Triggers(store.TriggerFilter{AgentID: id})
	if err != nil {
		return nil, err
	}
	shown, err := s.showTriggers(r, triggers, agent)
	return &shown, err
}

// AddTrigger attaches a trigger to an agent.
func (s *Service) AddTrigger(ctx context.Context, agentID, blockReferenceID string, fieldValues any) (*Trigger, error) {
	fields, err := core.ReadObject("field_values", fieldValues)
	if err != nil {
		return nil, err
	}
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*Trigger, error) {
		agent, err := liveAgent(tx.Reader, "agent_id", agentID)
		if err != nil {
			return nil, err
		}
		t, err := attach(tx, agent, blockReferenceID, fields)
		if err != nil {
			return nil, err
		}
		return s.showTrigger(tx.Reader, t)
	})
}

func newTrigger(tx *store.Tx, agent core.ID, kind *trigger.Type) *core.Trigger {
	return &core.Trigger{ID: store.NewID[core.Trigger](tx), AgentID: agent, Type: kind.BlockReferenceID, CreatedAt: tx.Now}
}

func attach(tx *store.Tx, agent *core.Agent, blockReferenceID string, fields map[string]any) (*core.Trigger, error) {
	kind, err := trigger.Require(blockReferenceID)
	if err != nil {
		return nil, err
	}
	return attachType(tx, agent, kind, fields)
}

func attachType(tx *store.Tx, agent *core.Agent, kind *trigger.Type, fields map[string]any) (*core.Trigger, error) {
	t := newTrigger(tx, agent.ID, kind)
	if err := setFields(tx, t, fields); err != nil {
		return nil, err
	}
	return t, tx.Create(t)
}

// setFields applies changes to a trigger's fields, and to what follows from them.
func setFields(tx *store.Tx, t *core.Trigger, changes map[string]any) (err error) {
	before := t.Fields
	if t.Fields, err = trigger.Lookup(t.Type).Merge(before, changes); err != nil {
		return err
	}
	compiled, err := trigger.Compile(t)
	if err != nil {
		return err
	}
	if t.Type == trigger.Webhook || t.Type == trigger.SlackMention {
		connector, err := routeConnector(tx.Reader, t)
		if err != nil {
			return err
		}
		t.ConnectorID, t.Fields["connector_id"] = connector.ID, connector.ID.String()
	}
	expect := func(field string, due *core.Time, every time.Duration) {
		if every == 0 {
			*due = 0
		} else if before[field] != t.Fields[field] {
			*due = tx.Now.Add(every)
		}
	}
	expect("expect_event_every", &t.EventDueAt, compiled.ExpectEvent)
	expect("expect_run_every", &t.RunDueAt, compiled.ExpectRun)
	if err := tx.Revise(t); err != nil {
		return err
	}
	// Any other edit must leave a tick that is due where it is.
	retimed := slices.ContainsFunc([]string{"cron", "schedule", "at", "timezone"}, func(key string) bool { return before[key] != t.Fields[key] })
	if compiled.Ticks != nil && retimed {
		if t.NextFireAt = core.At(compiled.Ticks.Next(tx.Now.Std())); t.NextFireAt == 0 {
			return core.Invalid("at", "must be in the future; it is now %s", tx.Now.Std().Format("2006-01-02T15:04:05Z"))
		}
	}
	return nil
}

func requireTrigger(r store.Reader, nodeID string) (*core.Trigger, error) {
	if trigger.Lookup(nodeID) != nil {
		return nil, core.Invalid("node_id", "%q is a block_reference_id, which names a type of trigger; pass the node_id that agent_active_triggers lists", nodeID)
	}
	return require[core.Trigger](r, "node_id", "trigger", nodeID)
}

// RemoveTrigger takes a trigger off its agent. Runs that it opened go on.
func (s *Service) RemoveTrigger(ctx context.Context, agentID, nodeID string) error {
	return s.change(ctx, core.Operator, func(tx *store.Tx) error {
		agent, err := liveAgent(tx.Reader, "agent_id", agentID)
		if err != nil {
			return err
		}
		t, err := requireTrigger(tx.Reader, nodeID)
		if err != nil {
			return err
		}
		if t.AgentID != agent.ID {
			return core.NotFound("node_id", "%s has no trigger %s; agent_active_triggers lists those it has", agent.Label(), t.ID)
		}
		if t.Type == trigger.SlackMention {
			return trigger.ErrSlackRoute("node_id")
		}
		return tx.Delete(t)
	})
}

func (s *Service) editTrigger(ctx context.Context, nodeID string, edit func(*store.Tx, *core.Trigger) error) (*Trigger, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*Trigger, error) {
		t, err := requireTrigger(tx.Reader, nodeID)
		if err != nil {
			return nil, err
		}
		if err := edit(tx, t); err != nil {
			return nil, err
		}
		if err := tx.Save(t); err != nil {
			return nil, err
		}
		return s.showTrigger(tx.Reader, t)
	})
}

// UpdateTrigger changes the fields that it is given. A null or blank value removes one.
func (s *Service) UpdateTrigger(ctx context.Context, nodeID string, fieldValues any) (*Trigger, error) {
	fields, err := core.ReadObject("field_values", fieldValues)
	if err != nil {
		return nil, err
	}
	return s.editTrigger(ctx, nodeID, func(tx *store.Tx, t *core.Trigger) error { return setFields(tx, t, fields) })
}

// PauseTrigger makes a trigger record PAUSED in place of waking its agent.
func (s *Service) PauseTrigger(ctx context.Context, nodeID string) (*Trigger, error) {
	return s.setPaused(ctx, nodeID, true)
}

// ResumeTrigger undoes PauseTrigger, and the pause of a trigger whose runs kept failing.
func (s *Service) ResumeTrigger(ctx context.Context, nodeID string) (*Trigger, error) {
	return s.setPaused(ctx, nodeID, false)
}

func (s *Service) setPaused(ctx context.Context, nodeID string, paused bool) (*Trigger, error) {
	return s.editTrigger(ctx, nodeID, func(_ *store.Tx, t *core.Trigger) error {
		pause(t, paused)
		return nil
	})
}

func pause(t *core.Trigger, paused bool) {
	if t.Paused = paused; !paused {
		t.ResetBreaker()
	}
}

// FireTrigger fires a trigger now, paused or not. The event's decision says what came of it.
func (s *Service) FireTrigger(ctx context.Context, nodeID string, body *string) (*core.Event, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Event, error) {
		t, err := requireTrigger(tx.Reader, nodeID)
		if err != nil {
			return nil, err
		}
		if _, err := activeAgent(tx.Reader, "node_id", t.AgentID.String()); err != nil {
			return nil, err
		}
		compiled, err := trigger.Compile(t)
		if err != nil {
			return nil, err
		}
		var in *dispatch.Intake
		switch text := cmp.Or(core.CleanText(valueOf(body)), "{}"); {
		case compiled.Ticks != nil && body != nil:
			return nil, core.Invalid("body", "a schedule's ticks have no body; leave it out")
		case compiled.Ticks != nil:
			in = schedule.ByHand(compiled, tx.Now)
		case t.Type == trigger.SlackMention:
			in = slack.ByHand(compiled, core.CleanText(valueOf(body)))
		case core.TooDeep(text):
			return nil, core.Invalid("body", "is nested deeper than %d levels", core.MaxDepth)
		default:
			in = webhook.ByHand(compiled, text, gjson.Valid(text))
		}
		return &in.Event, s.opts.Dispatcher.Apply(tx, in)
	})
}
