package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/internal/core"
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

// conceal logs a fault that is not the caller's, and gives an error that shows nothing of it.
func (h *Handler) conceal(ctx context.Context, err error) error {
	if _, mistake := errors.AsType[*core.Error](err); mistake {
		return err
	}
	if ctx.Err() == nil {
		h.log.Error("request failed", "error", err)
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
