package graph

import (
	"context"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"

	"rouse/internal/core"
)

// maxAnswer bounds the text in one answer. Cost counts fields, and a field may hold megabytes.
const maxAnswer = 128 << 20

// answerSize drops an answer that is too large, after it is resolved and before it is written out.
type answerSize struct{}

func (answerSize) ExtensionName() string                   { return "AnswerSize" }
func (answerSize) Validate(graphql.ExecutableSchema) error { return nil }

func (answerSize) InterceptResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	return next(context.WithValue(ctx, answerSize{}, new(atomic.Int64)))
}

func bytesSoFar(ctx context.Context) *atomic.Int64 { return ctx.Value(answerSize{}).(*atomic.Int64) }

func (answerSize) InterceptField(ctx context.Context, resolve graphql.Resolver) (any, error) {
	bytes := bytesSoFar(ctx)
	// Aliases share one string, but each makes its own JSON.
	if bytes.Load() > maxAnswer && graphql.GetFieldContext(ctx).Field.Definition.Type.NamedType == "JSON" {
		return core.JSON("null"), nil
	}
	value, err := resolve(ctx)
	switch text := value.(type) {
	case string:
		bytes.Add(int64(len(text)))
	case core.JSON:
		bytes.Add(int64(len(text)))
	}
	return value, err
}

func (answerSize) InterceptRootField(ctx context.Context, resolve graphql.RootResolver) graphql.Marshaler {
	if answer := resolve(ctx); bytesSoFar(ctx).Load() <= maxAnswer {
		return answer
	}
	graphql.AddError(ctx, coded(codeTooComplex, "the answer would be larger than %d MB; ask for fewer fields, or smaller pages", maxAnswer>>20))
	return graphql.Null
}
