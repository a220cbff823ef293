package graph

import (
	"context"

	"rouse/graph/model"
	"rouse/graph/view"
	"rouse/internal/core"
	"rouse/internal/manage"
)

func (r query) Sessions(ctx context.Context, agentID *string, limit *int, cursor *string) (*view.SessionPage, error) {
	return view.Sessions.Page(r.Read(ctx))(r.Service.Sessions(ctx, agentID, limit, cursor))
}

func (r query) Session(ctx context.Context, id string) (*view.Session, error) {
	return view.Sessions.Find(r.Read(ctx), id)
}

func (r query) Run(ctx context.Context, id string) (*view.AgentRun, error) {
	return view.Runs.Find(r.Read(ctx), id)
}

func (r query) AgentRunEvent(ctx context.Context, id string) (*view.AgentRunEvent, error) {
	return view.Steps.Find(r.Read(ctx), id)
}

func (r query) AgentRuns(ctx context.Context, agentID string, runIDs []string, limit *int, status []core.RunStatus, source []core.RunSource,
	from, to *core.Time, before *string,
) ([]*view.AgentRun, error) {
	return view.Runs.Many(r.Read(ctx))(r.Runs(ctx, manage.RunQuery{
		AgentID: agentID, RunIDs: runIDs, Limit: limit, Statuses: status, Sources: source, From: from, To: to, Before: before,
	}))
}

func (r query) Events(ctx context.Context, connectorID, agentID, nodeID *string, outcome *core.Outcome, search *string,
	from, to *core.Time, limit *int, cursor *string,
) (*view.EventPage, error) {
	return view.Events.Page(r.Read(ctx))(r.Service.Events(ctx, manage.EventSelection{
		ConnectorID: connectorID, AgentID: agentID, NodeID: nodeID, Outcome: outcome, Search: search, From: from, To: to,
	}, limit, cursor))
}

func (r query) Event(ctx context.Context, id string) (*view.Event, error) {
	return view.Events.Find(r.Read(ctx), id)
}

func (r mutation) StartSession(ctx context.Context, agentID, text string, images []*manage.Upload) (*view.Session, error) {
	return view.Sessions.One(r.Read(ctx))(r.Service.StartSession(ctx, agentID, text, images))
}

func (r mutation) SendMessage(ctx context.Context, sessionID, text string, images []*manage.Upload) (*view.AgentRun, error) {
	return view.Runs.One(r.Read(ctx))(r.Service.SendMessage(ctx, sessionID, text, images))
}

func (r mutation) RetryRun(ctx context.Context, runID string) (*view.AgentRun, error) {
	return view.Runs.One(r.Read(ctx))(r.Service.RetryRun(ctx, runID))
}

func (r mutation) StopRun(ctx context.Context, runID string) (*model.MutationResult, error) {
	return done(r.Service.StopRun(ctx, runID))
}
