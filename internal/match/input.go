// Package match holds the filters and prompt templates of triggers. It does no I/O.
//
// A Filter or Template never changes once parsed and may be shared. Whatever is learnt about
// an event is kept in its Input, so all the routes that meet the event share the work.
package match

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rouse/internal/core"
)

// Input is an event as filters and templates see it. One goroutine at a time may use it,
// and its fields must not change after the first use.
type Input struct {
	Body string
	// JSON says that Body has been validated as JSON. Any other body has no fields.
	JSON bool
	// Headers has lower-case names.
	Headers      map[string]string
	Query        map[string]string
	Method, Path string
	// Vars holds scheduled_at and Slack's variables.
	Vars map[string]string

	// memo holds every value looked up so far, and nil for those that are absent.
	memo map[address]*value
	// decoded is the body as conditions see it.
	decoded any
	// hints holds what has been said about absent fields.
	hints map[address]string
}

// address names a value within an Input.
type address struct {
	source source
	name   string
}

// Lookup gives the value at a path below the body, such as event.boardId: a string's
// contents, or the JSON of anything else as it was sent.
func (in *Input) Lookup(bodyPath string) (text string, ok bool) {
	v, known := in.memo[address{fromBody, bodyPath}]
	if !known || bodyPath == "" {
		steps, rest, err := scanPath(bodyPath)
		if err != nil || rest != "" {
			return "", false
		}
		v = in.walk(steps)
	}
	if v == nil {
		return "", false
	}
	return v.text, true
}

// get gives a field's value, or nil if the event lacks it.
func (in *Input) get(f *field) *value {
	if f.source == fromBody {
		return in.walk(f.steps)
	}
	return remember(&in.memo, address{f.source, f.key}, func() *value {
		switch f.source {
		case fromMethod:
			return &value{text: in.Method}
		case fromPath:
			return &value{text: in.Path}
		case fromVars:
			if f.key == eventsVariable {
				return &value{text: eventsMark}
			}
		}
		if text, ok := in.table(f.source)[f.key]; ok {
			return &value{text: text}
		}
		return nil
	})
}

func (in *Input) table(s source) map[string]string {
	switch s {
	case fromHeaders:
		return in.Headers
	case fromQuery:
		return in.Query
	default:
		return in.Vars
	}
}

func (in *Input) walk(steps []step) *value {
	if len(steps) == 0 {
		return remember(&in.memo, address{source: fromBody}, func() *value {
			if in.JSON {
				return &value{text: in.Body, kind: kindDocument}
			}
			return &value{text: in.Body}
		})
	}
	last := steps[len(steps)-1]
	return remember(&in.memo, address{fromBody, last.path}, func() *value {
		if parent := in.walk(steps[:len(steps)-1]); parent != nil {
			return parent.child(last.key)
		}
		return nil
	})
}

// remember gives what memo holds under key, and calls find if that is nothing yet.
func remember[K comparable, V any](memo *map[K]V, key K, find func() V) V {
	v, known := (*memo)[key]
	if !known {
		v = find()
		if *memo == nil {
			*memo = make(map[K]V)
		}
		(*memo)[key] = v
	}
	return v
}

// explainAbsence says what the event has in place of a field that it lacks. The text is empty
// or continues a sentence.
func (in *Input) explainAbsence(f *field) string {
	return remember(&in.hints, address{f.source, f.name}, func() string { return in.hint(f) })
}

func (in *Input) hint(f *field) string {
	if f.source == fromVars {
		return ""
	}
	if f.source != fromBody {
		return suggest(f.source.prefix(), f.key, slices.Sorted(maps.Keys(in.table(f.source))))
	}
	if !in.JSON {
		return "; the body is not JSON, so it has no fields"
	}
	depth := 0
	for in.walk(f.steps[:depth+1]) != nil {
		depth++
	}
	parent, name := in.walk(f.steps[:depth]), "body"
	if depth > 0 {
		name += "." + f.steps[depth-1].path
	}
	switch parent.opener() {
	case '{':
		return suggest(name+".", f.steps[depth].key, parent.someKeys())
	case '[':
		return fmt.Sprintf("; %s is a list without that item (items are numbered from 0)", name)
	default:
		return fmt.Sprintf("; %s is %s, which has no fields", name, parent.describe())
	}
}

func suggest(prefix, key string, known []string) string {
	near := core.Closest(key, known)
	if near == "" {
		return ""
	}
	if strings.ContainsFunc(near, endsKey) {
		near = fmt.Sprintf("%q", near)
	}
	return "; did you mean " + prefix + near + "?"
}
