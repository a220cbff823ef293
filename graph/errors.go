package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// Codes for failures that are not a mistake in an argument.
const (
	codeUnauthorized core.Code = "Unauthorized"
	codeBadRequest   core.Code = "BadRequest"
	codeBadJSON      core.Code = "JsonParseException"
	codeTooComplex   core.Code = "ComplexityException"
)

func (h *Handler) conceal(ctx context.Context, err error) error {
	return manage.Conceal(ctx, h.log, err)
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
