package manage

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/store"
)

// AgentMemory lists an agent's notes, by key.
func (s *Service) AgentMemory(ctx context.Context, agentID string) ([]*core.Note, error) {
	r := s.Read(ctx)
	agent, err := liveAgent(r, "agent_id", agentID)
	if err != nil {
		return nil, err
	}
	return r.Notes(agent.ID)
}

// editMemory is open to operators, and to an outside agent for its own memory.
func (s *Service) editMemory(ctx context.Context, agentID string, edit func(*store.Tx, core.ID) error) error {
	role := core.Operator
	if id, _ := core.ParseID(agentID); id != 0 && id == confinement(ctx) {
		role = core.Reader
	}
	return s.change(ctx, role, func(tx *store.Tx) error {
		agent, err := liveAgent(tx.Reader, "agent_id", agentID)
		if err != nil {
			return err
		}
		return edit(tx, agent.ID)
	})
}

// SetAgentNote writes a note in an agent's memory.
func (s *Service) SetAgentNote(ctx context.Context, agentID, key, value string) (note *core.Note, err error) {
	err = s.editMemory(ctx, agentID, func(tx *store.Tx, agent core.ID) (err error) {
		note, err = tx.SetNote(agent, key, value)
		return err
	})
	return note, err
}

// DeleteAgentNote removes a note from an agent's memory.
func (s *Service) DeleteAgentNote(ctx context.Context, agentID, key string) error {
	return s.editMemory(ctx, agentID, func(tx *store.Tx, agent core.ID) error { return tx.DeleteNote(agent, key) })
}
