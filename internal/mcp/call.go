package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// serve gives every failure as a tool's error, which a model gets to read, and none as the protocol's.
func (h *Handler) serve(t *tool) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result, err := h.call(ctx, t, req.Params.Arguments)
		if err != nil {
			return failure(h.advise(t, manage.Conceal(ctx, h.log, err)))
		}
		return answer(result, false)
	}
}

func (h *Handler) call(ctx context.Context, t *tool, raw []byte) (_ object, err error) {
	// The SDK calls tools on goroutines of its own, where a panic would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	a, args, unused, err := t.read(raw)
	if err != nil {
		return nil, err
	}
	if err := h.service.Permit(ctx, a.operation); err != nil {
		return nil, err
	}
	result, err := a.run(manage.Doing(ctx, a.operation, args), h.service, args)
	if err == nil && unused != nil {
		result["ignored_arguments"] = unused
	}
	return result, err
}

var snakeWord = regexp.MustCompile(`\b[a-z]+(_[a-z]+)+\b`)

// advise puts a mistake in the tools' terms. The operations speak in those of GraphQL.
func (h *Handler) advise(t *tool, cause *core.Error) *core.Error {
	mistake := *cause
	if mistake.Field == "id" {
		mistake.Field = "agent_id"
	}
	if mistake.Code != core.CodeForbidden {
		mistake.Message = snakeWord.ReplaceAllStringFunc(mistake.Message, h.toolFor)
	}
	if at := slices.IndexFunc(t.params, func(p param) bool { return p.name == mistake.Field }); at >= 0 && mistake.Code == core.CodeNotFound {
		mistake.Message += ". " + t.params[at].about
	}
	return &mistake
}

// toolFor gives the action that does what an operation does, or else the word as it is.
func (h *Handler) toolFor(word string) string {
	for _, t := range h.tools {
		for _, a := range t.actions {
			if a.operation == word {
				return fmt.Sprintf("%s (action %s)", t.name, a.name)
			}
		}
	}
	return word
}

func failure(mistake *core.Error) (*sdk.CallToolResult, error) {
	return answer(object{"error": object{"code": mistake.Code, "field": orNull(mistake.Field), "message": mistake.Error()}}, true)
}

// answer gives a result twice: as text for a model, and as structured content for a program.
func answer(result object, isError bool) (*sdk.CallToolResult, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return nil, err
	}
	text := bytes.TrimSpace(buffer.Bytes())
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}, StructuredContent: json.RawMessage(text), IsError: isError}, nil
}

// orNull writes text, an id or a time as the GraphQL API does: as a string, or null for none.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return fmt.Sprint(value)
}

func succeeded(message string, err error) (object, error) {
	return object{"message": message, "success": true}, err
}

// counted gives a list under a name, with its length.
func counted[T any](message, name string, items []T, show func(T) object) object {
	return object{"message": message, "count": len(items), name: each(items, show)}
}
