package manage

import (
	"context"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

// confined lists all that an outside agent's token may ask for. Each of these finds rows through
// Lookup or confinement, so it sees no other agent. Whatever is not listed is refused.
var confined = []string{
	"me", "custom_agents", "agent_active_triggers", "agent_jobs", "agent_triggers_catalog", "agent_runs", "agent_run_event", "run",
	"sessions", "session", "session_updates", "agent_memory", "set_agent_note", "delete_agent_note",
}

// Permit refuses an operation that the caller's token is too narrow for. Every transport calls it.
func (s *Service) Permit(ctx context.Context, operation string) error {
	if agent := confinement(ctx); agent != 0 && !slices.Contains(confined, operation) {
		return core.Forbidden("this token reaches only agent %s, and cannot use %s", agent, operation)
	}
	// A WebSocket outlives the check that it was opened with.
	return s.stillValid(s.Read(ctx))
}

// confinement gives the one agent that the caller may see, or 0 for all.
func confinement(ctx context.Context) core.ID {
	if token := caller(ctx); token != nil {
		return token.AgentID
	}
	return 0
}

// Lookup gives the row that id names, or nil if there is none that the reader's caller may see.
func Lookup[T any](r store.Reader, id string) (*T, error) {
	parsed, _ := core.ParseID(id)
	row, err := store.Get[T](r, parsed)
	only := confinement(r.Context())
	if row == nil || only == 0 {
		return row, err
	}
	var visible bool
	switch row := any(row).(type) {
	case *core.Agent:
		visible = row.ID == only
	case *core.Session:
		visible = row.AgentID == only
	case *core.Run:
		visible = row.AgentID == only
	case *core.Step:
		visible, err = runVisible(r, row.RunID)
	case *core.Attachment:
		visible, err = runVisible(r, row.RunID)
	}
	if !visible {
		return nil, err
	}
	return row, nil
}

func runVisible(r store.Reader, id core.ID) (bool, error) {
	run, err := Lookup[core.Run](r, id.String())
	return run != nil, err
}
