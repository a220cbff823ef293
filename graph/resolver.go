// Package graph serves the GraphQL API.
//
// An operation of manage.Service whose signature already fits the schema is its own resolver.
// The resolvers here only wrap the others' results in views.
package graph

import (
	"context"

	"rouse/graph/generated"
	"rouse/graph/model"
	"rouse/internal/core"
	"rouse/internal/manage"
)

type (
	root         struct{ *manage.Service }
	query        struct{ *manage.Service }
	mutation     struct{ *manage.Service }
	subscription struct{ *manage.Service }
	provider     struct{ *manage.Service }
)

func (r root) Query() generated.QueryResolver               { return query(r) }
func (r root) Mutation() generated.MutationResolver         { return mutation(r) }
func (r root) Subscription() generated.SubscriptionResolver { return subscription(r) }
func (r root) Provider() generated.ProviderResolver         { return provider(r) }

func done(err error) (*model.MutationResult, error) {
	return &model.MutationResult{Success: err == nil}, err
}

func (r provider) IsDefault(ctx context.Context, p *core.Provider) (bool, error) {
	return r.Service.IsDefault(r.Read(ctx), p)
}

func (r mutation) DeleteProvider(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.DeleteProvider(ctx, id))
}

func (r mutation) DeleteConnector(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.DeleteConnector(ctx, id))
}

func (r mutation) DeleteToken(ctx context.Context, id string) (*model.MutationResult, error) {
	return done(r.Service.DeleteToken(ctx, id))
}

func (r mutation) DeleteModelPrice(ctx context.Context, name string) (*model.MutationResult, error) {
	return done(r.Service.DeleteModelPrice(ctx, name))
}
