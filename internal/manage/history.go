package manage

import (
	"cmp"
	"context"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

const (
	defaultPage = 50
	// MaxPage is the most rows in a page, and the most ids in a list.
	MaxPage = 500
	// MaxRuns is the most that agent_runs gives, as at monday.com.
	MaxRuns = 100
)

func window(limit *int, cursor *string) (store.Window, error) {
	var f form
	w := store.Window{Limit: defaultPage}
	f.number("limit", &w.Limit, limit, 1, MaxPage)
	if text := strings.TrimSpace(valueOf(cursor)); text != "" {
		var ok bool
		if w.Before, ok = core.ParseID(text); !ok {
			f.refuse("cursor", "must be the cursor of the previous page, not %q", core.Clip(text, 80))
		}
	}
	return w, f.err
}

// Sessions gives a page of sessions, newest first.
func (s *Service) Sessions(ctx context.Context, agentID *string, limit *int, cursor *string) (*store.Page[core.Session], error) {
	w, err := window(limit, cursor)
	if err != nil {
		return nil, err
	}
	r := s.Read(ctx)
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", agentID)
	if err != nil {
		return nil, err
	}
	return r.Sessions(cmp.Or(agent, confinement(ctx)), w)
}

// Events gives a page of the event log, newest first.
func (s *Service) Events(ctx context.Context, selection EventSelection, limit *int, cursor *string) (*store.Page[core.Event], error) {
	w, err := window(limit, cursor)
	if err != nil {
		return nil, err
	}
	r := s.Read(ctx)
	filter, err := eventFilter(r, selection)
	if err != nil {
		return nil, err
	}
	return r.Events(filter, w)
}

func eventFilter(r store.Reader, in EventSelection) (store.EventFilter, error) {
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", in.AgentID)
	f, filter := form{err}, store.EventFilter{AgentID: agent, Outcome: valueOf(in.Outcome), From: valueOf(in.From), To: valueOf(in.To)}
	f.text("search", &filter.Search, in.Search, 1000)
	// Events outlive their connector and trigger, so those need not exist.
	f.id("connector_id", &filter.ConnectorID, in.ConnectorID)
	f.id("node_id", &filter.NodeID, in.NodeID)
	if f.err != nil || filter.NodeID == 0 || filter.AgentID != 0 {
		return filter, f.err
	}
	// The log has an index by agent, and none by trigger.
	t, err := store.Get[core.Trigger](r, filter.NodeID)
	filter.AgentID = valueOf(t).AgentID
	return filter, err
}

func (f *form) id(field string, dst *core.ID, given *string) {
	if given == nil {
		return
	}
	var ok bool
	if *dst, ok = core.ParseID(*given); !ok {
		f.refuse(field, "must be an id, which is digits, not %q", core.Clip(*given, 80))
	}
}

// RunQuery selects an agent's runs. Nil fields select all.
type RunQuery struct {
	AgentID  string
	RunIDs   []string
	Limit    *int
	Statuses []core.RunStatus
	Sources  []core.RunSource
	From, To *core.Time
	Before   *string
}

// Runs lists an agent's runs, newest first. A limit above MaxRuns counts as MaxRuns.
func (s *Service) Runs(ctx context.Context, q RunQuery) ([]*core.Run, error) {
	r := s.Read(ctx)
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", &q.AgentID)
	f := form{err}
	filter := store.RunFilter{
		AgentID: agent, IDs: parseIDs(q.RunIDs), Statuses: q.Statuses, Sources: q.Sources,
		From: valueOf(q.From), To: valueOf(q.To), Window: store.Window{Limit: MaxRuns},
	}
	f.number("limit", &filter.Limit, q.Limit, 1, 1<<31-1)
	f.id("before_run_id", &filter.Before, q.Before)
	if most := max(len(q.RunIDs), len(q.Statuses), len(q.Sources)); most > MaxPage {
		f.refuse("run_ids, status or source", "lists %d values; the limit is %d", most, MaxPage)
	}
	if f.err != nil {
		return nil, f.err
	}
	filter.Limit = min(filter.Limit, MaxRuns)
	return r.Runs(filter)
}
