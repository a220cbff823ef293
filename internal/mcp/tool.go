package mcp

import (
	"context"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// object is a JSON object.
type object = map[string]any

// tool is a set of actions that share their parameters.
type tool struct {
	name, title, about string
	readOnly           bool
	params             []param
	actions            []action
}

// action is one thing that a tool does.
type action struct {
	name string
	// operation is the GraphQL field that does the same, whose permission the action has.
	operation string
	about     string
	// needs and takes name the required and the optional parameters.
	needs, takes []string
	run          func(context.Context, *manage.Service, arguments) (object, error)
}

type param struct {
	name  string
	kind  kind
	about string
}

func (t *tool) actionParam() param {
	return param{"action", oneOf(each(t.actions, func(a action) string { return a.name })), "What to do."}
}

func (t *tool) allParams() []param { return append([]param{t.actionParam()}, t.params...) }

// describe gives the tool as clients list it.
func (t *tool) describe() *sdk.Tool {
	description := t.about + "\n\nActions, with optional arguments marked ?:"
	for _, a := range t.actions {
		names := slices.Concat(a.needs, each(a.takes, func(name string) string { return name + "?" }))
		description += "\n- " + a.name + "(" + strings.Join(names, ", ") + "): " + a.about
	}
	properties := object{}
	for _, p := range t.allParams() {
		schema := maps.Clone(p.kind.schema)
		schema["description"], properties[p.name] = p.about, schema
	}
	return &sdk.Tool{
		Name: t.name, Title: t.title, Description: description,
		InputSchema: object{"type": "object", "properties": properties, "required": []string{"action"}, "additionalProperties": false},
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly, IdempotentHint: t.readOnly, DestructiveHint: new(!t.readOnly)},
	}
}

// read checks a call's arguments, and gives its action. Models fill in parameters that an action has no
// use for, so those are only named in unused. The SDK's own reading would round large numbers.
func (t *tool) read(raw []byte) (_ *action, _ arguments, unused []string, _ error) {
	var given object
	if len(raw) > 0 && core.Decode(string(raw), &given) != nil {
		return nil, nil, nil, core.Invalid("arguments", `must be an object, such as {"action": %q}`, t.actions[0].name)
	}
	maps.DeleteFunc(given, func(_ string, value any) bool { return isBlank(value) })
	if err := core.CheckKeys(given, each(t.allParams(), func(p param) string { return p.name }), "an argument of "+t.name); err != nil {
		return nil, nil, nil, err
	}
	name, err := t.actionParam().kind.read("action", given["action"])
	if err != nil {
		return nil, nil, nil, err
	}
	a := &t.actions[slices.IndexFunc(t.actions, func(a action) bool { return a.name == name })]
	args := arguments{}
	for _, p := range t.params {
		switch value, needed := given[p.name], slices.Contains(a.needs, p.name); {
		case value == nil && needed:
			return nil, nil, nil, core.Invalid(p.name, "is missing, and the action %s needs it. %s", a.name, p.about)
		case value == nil:
		case !needed && !slices.Contains(a.takes, p.name):
			unused = append(unused, p.name)
		default:
			if args[p.name], err = p.kind.read(p.name, value); err != nil {
				return nil, nil, nil, err
			}
		}
	}
	return a, args, unused, nil
}

func isBlank(value any) bool {
	text, ok := core.ScalarText(value)
	return ok && strings.TrimSpace(text) == ""
}

func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}
