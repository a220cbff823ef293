package manage

import (
	"context"
	"fmt"

	"rouse/internal/core"
	"rouse/internal/run"
	"rouse/internal/store"
)

// Approval is a tool call that waits for a person.
type Approval struct {
	ID, RunID, SessionID core.ID
	Tool, Arguments      string
	CreatedAt, ExpiresAt core.Time
}

// Approvals lists the calls that wait, oldest first.
func (s *Service) Approvals(ctx context.Context, agentID *string) ([]*Approval, error) {
	r := s.Read(ctx)
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", agentID)
	if err != nil {
		return nil, err
	}
	requests, err := r.Approvals(agent, 0, MaxPage)
	approvals := make([]*Approval, len(requests))
	for i, step := range requests {
		approvals[i] = &Approval{step.ID, step.RunID, step.SessionID, step.Data.Tool, step.Data.Arguments, step.CreatedAt, step.CreatedAt.Add(run.ApprovalTime)}
	}
	return approvals, err
}

// DecideApproval approves or denies a call. The model reads the note of a denial.
func (s *Service) DecideApproval(ctx context.Context, id string, approve bool, note *string) (*core.Run, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Run, error) {
		request, err := Lookup[core.Step](tx.Reader, id)
		if err != nil {
			return nil, err
		}
		if request == nil || request.Kind != core.StepApprovalAsked {
			return nil, core.NotFound("id", "there is no approval with the id %q; approvals lists the open ones", core.Clip(id, 80))
		}
		var f form
		var said string
		if f.text("note", &said, note, 2000); f.err != nil {
			return nil, f.err
		}
		reason := fmt.Sprintf("a person denied it, with the token %q", caller(ctx).Name)
		if approve {
			reason = fmt.Sprintf("a person approved it, with the token %q", caller(ctx).Name)
		}
		if said != "" {
			reason += ": " + said
		}
		return s.opts.Runner.Decide(tx, request, approve, reason)
	})
}
