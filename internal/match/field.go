package match

import (
	"fmt"
	"slices"
	"strings"

	"rouse/internal/core"
)

// Scope says what kind of event a filter or template is for, and so which variables exist.
type Scope int

// The scopes.
const (
	Webhook Scope = iota
	Tick
	Slack
)

// MaxSource is the most bytes that the text of a filter or template may have.
const MaxSource = 64 << 10

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// cleanSource checks the size of a filter or template and undoes what editors add to it.
func cleanSource(src string) (string, error) {
	if len(src) > MaxSource {
		return "", fmt.Errorf("the text has %d bytes; the most allowed is %d", len(src), MaxSource)
	}
	return core.CleanText(newlines.Replace(strings.TrimPrefix(src, "\uFEFF"))), nil
}

// source is the part of an event that a field is read from.
type source uint8

const (
	fromBody source = iota
	fromHeaders
	fromQuery
	fromMethod
	fromPath
	fromVars
)

func (s source) prefix() string {
	if s == fromHeaders {
		return "headers."
	}
	return "query."
}

// variables lists what each scope offers, as messages show it.
var variables = map[Scope][]string{
	Webhook: {"body", "body.<path>", "headers.<name>", "query.<name>", "method", "path", "message", "user", "channel", eventsVariable},
	Tick:    {"scheduled_at"},
	Slack:   {"message", "user", "channel", "channel_name", "thread_context", "body", "body.<path>"},
}

func (s Scope) has(variable string) bool { return slices.Contains(variables[s], variable) }

// field is a variable, or a path below one.
type field struct {
	// name is the field as it was written.
	name   string
	source source
	key    string // outside the body
	steps  []step // within the body
}

// variable resolves a path that starts with one of the scope's variables.
func (s Scope) variable(steps []step) (field, bool) {
	f := field{name: steps[len(steps)-1].path}
	// The path, unlike the key, keeps quotes, and a quoted name is never a variable.
	root, below := strings.ToLower(steps[0].path), steps[1:]
	switch {
	case root == "body" && s.has(root):
		for _, st := range below {
			f.steps = append(f.steps, step{st.key, strings.TrimPrefix(st.path[len(steps[0].path):], ".")})
		}
	case len(below) > 0 && root == "headers" && s == Webhook:
		f.source, f.key = fromHeaders, strings.ToLower(joinKeys(below))
	case len(below) > 0 && root == "query" && s == Webhook:
		f.source, f.key = fromQuery, joinKeys(below)
	case len(below) > 0 || !s.has(root):
		return f, false
	case root == "method":
		f.source = fromMethod
	case root == "path":
		f.source = fromPath
	case s != Webhook || root == eventsVariable:
		f.source, f.key = fromVars, root
	default:
		return f, false
	}
	return f, true
}

// filterField resolves a rule's field: a variable, or else a path in the body.
func (s Scope) filterField(steps []step) (field, error) {
	f, ok := s.variable(steps)
	// Rules see one event, so to them "events" is a field like any other.
	if ok && f.key == eventsVariable && f.source == fromVars {
		f = field{name: f.name}
	} else if ok {
		return f, nil
	}
	root := strings.ToLower(steps[0].path)
	if !s.has("body") || len(steps) > 1 && Webhook.has(root+".<name>") {
		return f, s.unknown(steps, "%s")
	}
	f.steps = steps
	return f, nil
}

// templateField resolves a placeholder. Few names may leave out "body.", so that a slip is
// caught on saving.
func (s Scope) templateField(steps []step) (field, bool) {
	f, ok := s.variable(steps)
	if root := strings.ToLower(steps[0].path); !ok && s == Webhook && s.has(root) && Slack.has(root) {
		f.steps = slices.Clone(steps)
		f.steps[0].key = root
		for i, st := range steps {
			f.steps[i].path = root + st.path[len(steps[0].path):]
		}
		return f, true
	}
	return f, ok
}

// synonyms maps what other tools call a variable to its name here.
var synonyms = map[string]string{
	"payload": "body", "data": "body", "json": "body", "event": "body", "request": "body", "input": "body",
	"params": "query", "text": "message", "time": "scheduled_at", "now": "scheduled_at", "date": "scheduled_at",
}

// unknown refuses a name that is no variable. Format shows a name as the user would write it.
func (s Scope) unknown(steps []step, format string) error {
	name := steps[len(steps)-1].path
	below := name[len(steps[0].path):]
	var roots []string
	for _, v := range variables[s] {
		root, _, _ := strings.Cut(v, ".")
		roots = append(roots, root)
	}
	near := synonyms[strings.ToLower(steps[0].key)]
	if !slices.Contains(roots, near) {
		near = core.Closest(steps[0].key, roots)
	}
	switch {
	case s.has(near+".<name>") && below == "":
		near += ".<name>"
	case s.has(near+".<name>") || s.has(near+".<path>"):
		near += below
	case s == Webhook && (near == "" || below != ""):
		near = "body." + name
	}
	hint := ""
	if near != "" {
		hint = "did you mean " + fmt.Sprintf(format, clip(near)) + "? "
	}
	return fmt.Errorf("%s is not a variable here; %savailable: %s",
		fmt.Sprintf(format, clip(name)), hint, strings.Join(variables[s], ", "))
}

func joinKeys(steps []step) string {
	keys := make([]string, len(steps))
	for i, st := range steps {
		keys[i] = st.key
	}
	return strings.Join(keys, ".")
}
