package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/graph/generated"
	"rouse/internal/core"
	"rouse/internal/inflow"
	"rouse/internal/manage"
)

// Codes for failures that are not a mistake in an argument.
const (
	codeUnauthorized core.Code = "Unauthorized"
	codeBadRequest   core.Code = "BadRequest"
	codeBadJSON      core.Code = "JsonParseException"
	codeTooComplex   core.Code = "ComplexityException"
	codeUnavailable  core.Code = "ServiceUnavailable"
	codeInternal     core.Code = "InternalServerError"
)

// NewHandler serves the API to callers with a token.
func NewHandler(service *manage.Service, log *slog.Logger) http.Handler {
	server := handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: root{service}}))
	server.AddTransport(httpTransport{inflow.New(maxBodiesInFlight)})
	server.SetQueryCache(newQueryCache())
	server.SetParserTokenLimit(maxTokens)
	server.Use(extension.Introspection{})
	server.Use(limits{})
	server.Use(answerSize{})
	server.SetErrorPresenter(present)
	server.SetRecoverFunc(func(ctx context.Context, cause any) error {
		return present(ctx, conceal(ctx, log, fmt.Errorf("panic: %v\n%s", cause, debug.Stack())))
	})
	server.AroundFields(func(ctx context.Context, resolve graphql.Resolver) (any, error) {
		value, err := resolve(ctx)
		if err != nil {
			return nil, conceal(ctx, log, err)
		}
		// The nouns spell "none" as an empty string, and the API spells it as null.
		if (value == "" || value == core.InactiveReason("")) && !graphql.GetFieldContext(ctx).Field.Definition.Type.NonNull {
			return nil, nil
		}
		return value, nil
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token, err := service.Authenticate(r.Context(), r.Header.Get("Authorization")); {
		case err != nil:
			refuse(w, r, codeUnavailable, inflow.Refuse(http.StatusServiceUnavailable, "%v",
				conceal(r.Context(), log, errors.Join(core.ErrUnavailable, err))))
		case token == nil:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, r, codeUnauthorized, inflow.Refuse(http.StatusUnauthorized,
				"put a valid token in the Authorization header, bare or after Bearer; `rouse reset-admin-token` replaces a lost one"))
		default:
			server.ServeHTTP(w, r.WithContext(manage.As(r.Context(), token)))
		}
	})
}

// conceal logs a fault that is not the caller's, and gives an error that shows nothing of it.
func conceal(ctx context.Context, log *slog.Logger, err error) error {
	if _, mistake := errors.AsType[*core.Error](err); mistake {
		return err
	}
	if ctx.Err() == nil {
		log.Error("request failed", "error", err)
	}
	if errors.Is(err, core.ErrUnavailable) {
		return &core.Error{Code: codeUnavailable, Message: "the database is not available just now; try again"}
	}
	return &core.Error{Code: codeInternal, Message: "a fault in Rouse; the server's log has the cause"}
}

// present gives every error a code. One that has none by now comes from reading an argument.
func present(ctx context.Context, err error) *gqlerror.Error {
	shown := graphql.DefaultErrorPresenter(ctx, err)
	if shown.Extensions["code"] != nil {
		return shown
	}
	mistake, ok := errors.AsType[*core.Error](err)
	if !ok {
		mistake = &core.Error{Code: core.CodeInvalid, Message: core.Clip(shown.Message, 500)}
		if len(shown.Path) > 1 {
			mistake.Field = fmt.Sprint(shown.Path[len(shown.Path)-1])
		}
	}
	shown.Message, shown.Extensions = mistake.Error(), map[string]any{"code": string(mistake.Code)}
	if mistake.Field != "" {
		shown.Extensions["error_data"] = map[string]string{"field": mistake.Field}
	}
	return shown
}

func coded(code core.Code, format string, args ...any) *gqlerror.Error {
	return &gqlerror.Error{Message: fmt.Sprintf(format, args...), Extensions: map[string]any{"code": string(code)}}
}
