package graph

import (
	"context"

	"rouse/graph/model"
	"rouse/graph/view"
	"rouse/internal/core"
	"rouse/internal/manage"
)

func (r query) CustomAgents(ctx context.Context, ids []string, limit *int) ([]*view.CustomAgent, error) {
	return view.Agents.Many(r.Read(ctx))(r.Agents(ctx, ids, limit))
}

func (r mutation) CreateBlankAgent(ctx context.Context, input *manage.CreateBlankAgentInput) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.CreateBlankAgent(ctx, input))
}

func (r mutation) UpdateAgent(ctx context.Context, id string, input manage.UpdateAgentInput) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.UpdateAgent(ctx, id, input))
}

func (r mutation) ConfigureAgent(ctx context.Context, id string, input manage.AgentSettingsInput) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.ConfigureAgent(ctx, id, input))
}

func (r mutation) DeleteAgent(ctx context.Context, id string) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.DeleteAgent(ctx, id))
}

func (r mutation) ActivateAgent(ctx context.Context, id string) (*model.AgentStateResult, error) {
	return &model.AgentStateResult{Success: new(true)}, r.Service.ActivateAgent(ctx, id)
}

func (r mutation) DeactivateAgent(ctx context.Context, id string, reason *core.InactiveReason, stopRuns *bool) (*model.AgentStateResult, error) {
	return &model.AgentStateResult{Success: new(true)}, r.Service.DeactivateAgent(ctx, id, reason, stopRuns != nil && *stopRuns)
}

func (r mutation) RunAgent(ctx context.Context, id string, prompt *string) (*model.RunAgentResult, error) {
	run, err := r.Service.RunAgent(ctx, id, prompt)
	return &model.RunAgentResult{TriggerUUID: new(run.String())}, err
}

func (r mutation) CreateAgent(ctx context.Context, input manage.CreateAgentInput) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.CreateAgent(ctx, input))
}

func (r mutation) ConnectLocalAgent(ctx context.Context, name, program string) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.ConnectLocalAgent(ctx, name, program))
}

func (r mutation) DisconnectExternalAgent(ctx context.Context, id string) (*model.DisconnectExternalAgentPayload, error) {
	return &model.DisconnectExternalAgentPayload{Success: new(true)}, r.Service.DisconnectExternalAgent(ctx, id)
}

func (r mutation) SetAgentCommand(ctx context.Context, agentID, name, prompt string, description *string) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.SetAgentCommand(ctx, agentID, name, prompt, description))
}

func (r mutation) RemoveAgentCommand(ctx context.Context, agentID, name string) (*view.CustomAgent, error) {
	return view.Agents.One(r.Read(ctx))(r.Service.RemoveAgentCommand(ctx, agentID, name))
}
