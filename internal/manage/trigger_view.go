package manage

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// Trigger is a trigger, or a route, as clients see it.
type Trigger struct {
	NodeID           core.ID
	AgentID          core.ID
	JobID            core.ID
	ConnectorID      core.ID
	BlockReferenceID string
	Name             string
	// Description also says why the trigger cannot fire, when it cannot.
	Description  string
	FieldSummary string
	Fields       map[string]string
	Paused       bool
	CanFire      bool
	RetryAt      core.Time
	ReplyURL     string
	URL          string

	ReplyConnectorID core.ID
	ReplyChannel     string

	nextTick core.Time
	// nextTicks stands in for nextTick in a view that outlives a request.
	nextTicks func() (map[core.ID]core.Time, error)
}

// NextFireAt gives a schedule's next tick.
func (t *Trigger) NextFireAt() (core.Time, error) {
	if t.nextTicks == nil || t.nextTick == 0 {
		return t.nextTick, nil
	}
	ticks, err := t.nextTicks()
	return ticks[t.NodeID], err
}

// FieldValues gives the fields as an object of strings.
func (t *Trigger) FieldValues() core.JSON { return core.Object(t.Fields) }

// Path gives a webhook route's path.
func (t *Trigger) Path() string {
	if t.BlockReferenceID != trigger.Webhook {
		return ""
	}
	return trigger.CleanPath(t.Fields["path"])
}

// Channel gives a Slack route's channel.
func (t *Trigger) Channel() string { return t.Fields["channel"] }

// ContinueThreads gives a Slack route's setting, and nil for any other trigger.
func (t *Trigger) ContinueThreads() *bool {
	if t.BlockReferenceID != trigger.SlackMention {
		return nil
	}
	on, err := strconv.ParseBool(t.Fields["continue_threads"])
	return new(on || err != nil)
}

// Filter gives a route's filter.
func (t *Trigger) Filter() string { return t.Fields["filter"] }

// Prompt gives the template, or "" for the default.
func (t *Trigger) Prompt() string { return t.Fields["prompt"] }

func (s *Service) showTrigger(r store.Reader, t *core.Trigger) (*Trigger, error) {
	agent, err := store.Get[core.Agent](r, t.AgentID)
	if err != nil {
		return nil, err
	}
	shown, err := s.showTriggers(r, []*core.Trigger{t}, agent)
	if err != nil {
		return nil, err
	}
	return shown[0], nil
}

// showTriggers describes triggers that belong to these agents.
func (s *Service) showTriggers(r store.Reader, triggers []*core.Trigger, agents ...*core.Agent) ([]*Trigger, error) {
	active := map[core.ID]bool{}
	for _, agent := range agents {
		active[agent.ID] = agent.State == core.AgentActive
	}
	var jobs []core.ID
	for _, t := range triggers {
		if t.JobID != 0 {
			jobs = append(jobs, t.JobID)
		}
	}
	disabled, err := r.DisabledJobs(jobs)
	if err != nil {
		return nil, err
	}
	settings, err := s.budgets.Settings(r)
	if err != nil {
		return nil, err
	}
	hearsBoards := sync.OnceValues(func() (bool, error) { return r.HasConnector(core.SchemeMonday) })
	shown := make([]*Trigger, len(triggers))
	for i, t := range triggers {
		kind := trigger.Lookup(t.Type)
		view := &Trigger{
			NodeID: t.ID, AgentID: t.AgentID, ConnectorID: t.ConnectorID, BlockReferenceID: t.Type, Name: kind.Name,
			Description: kind.Description, FieldSummary: trigger.Summary(t), Fields: t.Fields, Paused: t.Paused || t.RetryAt != 0, nextTick: t.NextFireAt,
			ReplyURL: t.ReplyURL, ReplyConnectorID: t.ReplyConnectorID, ReplyChannel: t.ReplyChannel, JobID: t.JobID,
		}
		if t.Type == trigger.Webhook {
			view.URL = s.hookURL(t.ConnectorID) + strings.TrimSuffix(view.Path(), "/")
		}
		var obstacles []string
		if t.Paused {
			obstacles = append(obstacles, "it is paused (resume_trigger)")
		}
		if job := disabled[t.JobID]; job != nil {
			obstacles = append(obstacles, job[0].Label()+" is disabled (upsert_job_on_agent)")
		}
		if view.RetryAt = t.RetryAt; t.RetryAt != 0 {
			obstacles = append(obstacles, dispatch.BreakerReason(t))
		}
		if settings.Paused {
			obstacles = append(obstacles, "the whole server is paused (resume_server)")
		}
		if !active[t.AgentID] {
			obstacles = append(obstacles, "the agent is inactive (activate_agent)")
		}
		if t.NextFireAt == 0 && (t.Type == trigger.Once || t.Type == trigger.Schedule) {
			obstacles = append(obstacles, "its last tick has passed (update_trigger)")
		}
		if slices.Contains(trigger.BoardTypes, t.Type) {
			if hears, err := hearsBoards(); err != nil {
				return nil, err
			} else if !hears {
				obstacles = append(obstacles, "there is no MONDAY connector yet (create_connector)")
			}
		}
		if view.CanFire = obstacles == nil; !view.CanFire {
			view.Description += " It cannot fire now: " + strings.Join(obstacles, "; ") + "."
		}
		shown[i] = view
	}
	return shown, nil
}
