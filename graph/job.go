package graph

import (
	"context"

	"rouse/graph/model"
)

func (r mutation) RemoveJobFromAgent(ctx context.Context, agentID, jobID string) (*model.MutationResult, error) {
	return done(r.RemoveJob(ctx, agentID, jobID))
}

func (r mutation) RemoveTriggerFromJob(ctx context.Context, agentID, jobID, triggerID string) (*model.MutationResult, error) {
	return done(r.RemoveJobTrigger(ctx, agentID, jobID, triggerID))
}
