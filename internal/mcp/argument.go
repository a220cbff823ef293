package mcp

import (
	"slices"
	"strconv"
	"strings"

	"rouse/internal/core"
)

// kind is a type of parameter: how it is described, and how a value is read.
type kind struct {
	schema object
	read   func(field string, value any) (any, error)
}

var (
	aText    = kind{object{"type": "string"}, readText}
	anID     = kind{object{"anyOf": []object{{"type": "string"}, {"type": "integer"}}}, readText}
	anObject = kind{object{"type": "object", "additionalProperties": true}, func(field string, value any) (any, error) {
		return core.ReadObject(field, value)
	}}
	someTexts = kind{object{"type": "array", "items": aText.schema}, readTexts}
)

func readText(field string, value any) (any, error) {
	text, ok := core.ScalarText(value)
	if !ok {
		return nil, core.Invalid(field, "must be one value, not a list or an object")
	}
	return text, nil
}

// readTexts also takes one text as a list of one.
func readTexts(field string, value any) (any, error) {
	if text, ok := core.ScalarText(value); ok && !strings.HasPrefix(strings.TrimSpace(text), "[") {
		return []string{text}, nil
	}
	items, err := core.ReadList(field, value)
	texts := make([]string, len(items))
	for i, item := range items {
		var ok bool
		if texts[i], ok = core.ScalarText(item); !ok {
			return nil, core.Invalid(field, "must be a list of strings")
		}
	}
	return texts, err
}

// oneOf takes its values in any letter case.
func oneOf(values []string) kind {
	return kind{object{"type": "string", "enum": values}, func(field string, value any) (any, error) {
		text, _ := core.ScalarText(value)
		if at := slices.IndexFunc(values, func(v string) bool { return strings.EqualFold(v, strings.TrimSpace(text)) }); at >= 0 {
			return values[at], nil
		}
		return nil, core.Invalid(field, "must be one of %s%s", strings.Join(values, ", "), core.Suggest(text, values))
	}}
}

func between(least, most int) kind {
	return kind{object{"type": "integer", "minimum": least, "maximum": most}, func(field string, value any) (any, error) {
		text, _ := core.ScalarText(value)
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < least || n > most {
			return nil, core.Invalid(field, "must be a whole number from %d to %d", least, most)
		}
		return n, nil
	}}
}

// arguments are those of a call, as their kinds have read them.
type arguments map[string]any

// text gives "" for an argument that was left out.
func (a arguments) text(name string) string {
	text, _ := a[name].(string)
	return text
}

func (a arguments) number(name string, otherwise int) int {
	if n, ok := a[name].(int); ok {
		return n
	}
	return otherwise
}

// optional gives nil for an argument that was left out.
func (a arguments) optional(name string) *string { return optional[string](a, name) }

func optional[T ~string](a arguments, name string) *T {
	if text, ok := a[name].(string); ok {
		return new(T(text))
	}
	return nil
}

// listed gives an argument as a list of one, or nil.
func listed[T ~string](a arguments, name string) []T {
	if value := optional[T](a, name); value != nil {
		return []T{*value}
	}
	return nil
}
