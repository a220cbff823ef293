package graph

import (
	"context"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/graph/view"
	"rouse/internal/core"
	"rouse/internal/manage"
)

func (r subscription) SessionUpdates(ctx context.Context, sessionID string, after *string) (<-chan *view.SessionUpdate, error) {
	follow, err := r.FollowSession(ctx, sessionID, after)
	return stream(ctx, follow, err, func(update *manage.SessionUpdate) []*view.SessionUpdate {
		return []*view.SessionUpdate{{SessionUpdate: update}}
	})
}

func (r subscription) EventAdded(ctx context.Context, connectorID, agentID, after *string) (<-chan *view.Event, error) {
	follow, err := r.FollowEvents(ctx, connectorID, agentID, after)
	return stream(ctx, follow, err, func(events []*core.Event) []*view.Event { return view.Events(r.Read(ctx), events) })
}

func (r subscription) RunAdded(ctx context.Context, agentID, after *string) (<-chan *view.AgentRun, error) {
	follow, err := r.FollowRuns(ctx, agentID, after)
	return stream(ctx, follow, err, func(runs []*core.Run) []*view.AgentRun { return view.Runs(r.Read(ctx), runs) })
}

type streamFailureKey struct{}

// stream runs a follower at the pace at which its client reads.
func stream[Update, View any](ctx context.Context, follow manage.Follower[Update], err error, show func(Update) []View) (<-chan View, error) {
	if err != nil {
		return nil, err
	}
	views := make(chan View)
	go func() {
		defer close(views)
		err := follow(ctx, func(update Update) bool {
			for _, item := range show(update) {
				select {
				case views <- item:
				case <-ctx.Done():
					return false
				}
			}
			return true
		})
		if ctx.Err() == nil {
			ctx.Value(streamFailureKey{}).(*atomic.Pointer[error]).Store(&err)
		}
	}()
	return views, nil
}

// reportStreamFailure ends a subscription that broke with its error, on every transport.
func (h *Handler) reportStreamFailure(ctx context.Context, dispatch graphql.OperationHandler) graphql.ResponseHandler {
	if graphql.GetOperationContext(ctx).Operation.Operation != ast.Subscription {
		return dispatch(ctx)
	}
	var failure atomic.Pointer[error]
	next := dispatch(context.WithValue(ctx, streamFailureKey{}, &failure))
	return func(ctx context.Context) *graphql.Response {
		if response := next(ctx); response != nil {
			return response
		}
		if err := failure.Swap(nil); err != nil {
			return &graphql.Response{Errors: gqlerror.List{present(ctx, h.conceal(ctx, *err))}}
		}
		return nil
	}
}
