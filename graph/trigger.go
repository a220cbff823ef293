package graph

import (
	"context"

	"rouse/graph/model"
	"rouse/graph/view"
)

func (r mutation) AddTriggerToAgent(ctx context.Context, agentID, blockReferenceID string, fields any) (*model.MutationResult, error) {
	added, err := r.AddTrigger(ctx, agentID, blockReferenceID, fields)
	if err != nil {
		return nil, err
	}
	return &model.MutationResult{Success: true, NodeID: new(added.NodeID.String())}, nil
}

func (r mutation) RemoveTriggerFromAgent(ctx context.Context, agentID, nodeID string) (*model.MutationResult, error) {
	return done(r.RemoveTrigger(ctx, agentID, nodeID))
}

func (r mutation) DeleteRoute(ctx context.Context, nodeID string) (*model.MutationResult, error) {
	return done(r.Service.DeleteRoute(ctx, nodeID))
}

func (r mutation) FireTrigger(ctx context.Context, nodeID string, body *string) (*view.Event, error) {
	return view.Events.One(r.Read(ctx))(r.Service.FireTrigger(ctx, nodeID, body))
}
