package graph

import (
	"context"

	"rouse/graph/model"
	"rouse/graph/view"
	"rouse/internal/core"
)

func (r mutation) DeleteToolServer(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.DeleteToolServer(ctx, id))
}

func (r mutation) SetAgentTools(ctx context.Context, agentID string, tools []string) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.SetAgentTools(ctx, agentID, tools))
}

func (r mutation) DecideApproval(ctx context.Context, id string, approve bool, note *string) (*view.AgentRun, error) {
	return view.Runs.One(r.Read(ctx))(r.Service.DecideApproval(ctx, id, approve, note))
}

func (r mutation) AddSkillToAgent(ctx context.Context, agentID, skillID string) (*model.MutationResult, error) {
	return done(r.AttachSkill(ctx, agentID, skillID))
}

func (r mutation) RemoveSkillFromAgent(ctx context.Context, agentID, skillID string) (*model.MutationResult, error) {
	return done(r.DetachSkill(ctx, agentID, skillID))
}

func (r mutation) DeleteAgentSkill(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.DeleteAgentSkill(ctx, id))
}

func (r mutation) DeleteAgentNote(ctx context.Context, agentID, key string) (*model.MutationResult, error) {
	return done(r.Service.DeleteAgentNote(ctx, agentID, key))
}

func (r query) Replies(ctx context.Context, agentID *string, state *core.ReplyState, limit *int, cursor *string) (*view.ReplyPage, error) {
	return view.Replies.Page(r.Read(ctx))(r.Service.Replies(ctx, agentID, state, limit, cursor))
}
