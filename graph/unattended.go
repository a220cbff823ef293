package graph

import (
	"context"

	"rouse/graph/model"
	"rouse/graph/view"
)

func (r query) Alerts(ctx context.Context, open *bool, limit *int, cursor *string) (*view.AlertPage, error) {
	return view.Alerts.Page(r.Read(ctx))(r.Service.Alerts(ctx, open, limit, cursor))
}

func (r query) AuditLog(ctx context.Context, tokenID *string, limit *int, cursor *string) (*view.AuditPage, error) {
	return view.AuditEntries.Page(r.Read(ctx))(r.Service.AuditLog(ctx, tokenID, limit, cursor))
}

func (r mutation) PauseServer(ctx context.Context, stopRuns bool) (*model.MutationResult, error) {
	return done(r.Service.PauseServer(ctx, stopRuns))
}

func (r mutation) ResumeServer(ctx context.Context) (*model.MutationResult, error) {
	return done(r.Service.ResumeServer(ctx))
}

func (r mutation) TestAlertChannel(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.TestAlertChannel(ctx, id))
}

func (r mutation) DeleteAlertChannel(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.DeleteAlertChannel(ctx, id))
}
