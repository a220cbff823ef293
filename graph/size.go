package graph

import (
	"context"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/internal/core"
)

// maxAnswer bounds the text in one answer. Cost counts fields, and a field may hold megabytes.
const maxAnswer = 128 << 20

// answerSize drops an answer that is too large, after it is resolved and before it is written out.
type answerSize struct{}

func (answerSize) ExtensionName() string                   { return "AnswerSize" }
func (answerSize) Validate(graphql.ExecutableSchema) error { return nil }

func (answerSize) InterceptResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	ctx = context.WithValue(ctx, answerSize{}, new(atomic.Int64))
	response := next(ctx)
	// A subscription's updates do not pass InterceptRootField.
	if bytesSoFar(ctx).Load() > maxAnswer && graphql.GetOperationContext(ctx).Operation.Operation == ast.Subscription {
		return &graphql.Response{Errors: gqlerror.List{tooLarge()}}
	}
	return response
}

func tooLarge() *gqlerror.Error {
	return coded(codeTooComplex, "the answer would be larger than %d MB; ask for fewer fields, or smaller pages", maxAnswer>>20)
}

func bytesSoFar(ctx context.Context) *atomic.Int64 { return ctx.Value(answerSize{}).(*atomic.Int64) }

func (answerSize) InterceptField(ctx context.Context, resolve graphql.Resolver) (any, error) {
	bytes, answering := ctx.Value(answerSize{}).(*atomic.Int64)
	if !answering { // A subscription is opened before its first answer.
		return resolve(ctx)
	}
	// Aliases share one string, but each makes its own JSON.
	if bytes.Load() > maxAnswer && graphql.GetFieldContext(ctx).Field.Definition.Type.NamedType == "JSON" {
		return core.JSON("null"), nil
	}
	value, err := resolve(ctx)
	switch text := value.(type) {
	case string:
		if bytes.Add(int64(len(text))) > maxAnswer {
			return "", err
		}
	case core.JSON:
		bytes.Add(int64(len(text)))
	}
	return value, err
}

func (answerSize) InterceptRootField(ctx context.Context, resolve graphql.RootResolver) graphql.Marshaler {
	if answer := resolve(ctx); bytesSoFar(ctx).Load() <= maxAnswer {
		return answer
	}
	graphql.AddError(ctx, tooLarge())
	return graphql.Null
}
