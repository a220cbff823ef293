package match

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// DefaultPromptLimit is the most bytes that a prompt has, unless its caller sets another limit.
const DefaultPromptLimit = 256 << 10

// Template is a prompt with placeholders for an event's values.
type Template struct {
	slots []slot
	// tail is the text after the last slot, and fixed the size of all text outside slots.
	tail  string
	fixed int
}

// slot is a placeholder and the text before it.
type slot struct {
	before   string
	field    field
	optional bool
}

// ParseTemplate reads text in which {name} is a variable, {name?} one that may be absent and
// {{name}} the text {name}. Any other brace is text.
func ParseTemplate(src string, scope Scope) (*Template, error) {
	rest, err := cleanSource(src)
	if err != nil {
		return nil, err
	}
	t := new(Template)
	var text strings.Builder
	for {
		end := strings.IndexByte(rest, '}')
		if end < 0 {
			break
		}
		start := strings.LastIndexByte(rest[:end], '{')
		before, braced := rest[:max(start, 0)], rest[max(start, 0):end+1]
		rest = rest[end+1:]
		var s slot
		shaped := false
		if start >= 0 {
			s, shaped, err = parseSlot(braced[1:len(braced)-1], scope)
		}
		switch {
		case !shaped:
			text.WriteString(before + braced)
		case strings.HasSuffix(before, "{") && strings.HasPrefix(rest, "}"):
			text.WriteString(before[:len(before)-1] + braced)
			rest = rest[1:]
		case err != nil:
			return nil, fmt.Errorf("%w; to keep the braces as text, double them", err)
		default:
			s.before = text.String() + before
			t.slots, t.fixed = append(t.slots, s), t.fixed+len(s.before)
			text.Reset()
		}
	}
	t.tail = text.String() + rest
	t.fixed += len(t.tail)
	return t, nil
}

// parseSlot reads what stands between braces. Shaped is false for what looks like no variable;
// the error is for what looks like one and is not.
func parseSlot(inner string, scope Scope) (s slot, shaped bool, err error) {
	name := strings.Trim(inner, " \t\u00a0")
	padded := name != inner
	name, s.optional = strings.CutSuffix(name, "?")
	steps, rest, err := scanPath(name)
	if err != nil || rest != "" {
		if errors.Is(err, errDepth) && plainName(name) {
			return s, true, err
		}
		return s, false, nil
	}
	var known bool
	if s.field, known = scope.templateField(steps); known {
		return s, true, nil
	}
	// Code is full of { name }, so spaces are forgiven only round a real variable.
	if padded || !plainName(name) {
		return s, false, nil
	}
	return s, true, scope.unknown(steps, "{%s}")
}

func plainName(name string) bool {
	for at, r := range name {
		if !unicode.IsLetter(r) && r != '_' && (at == 0 || !unicode.IsDigit(r) && !strings.ContainsRune(".-[]", r)) {
			return false
		}
	}
	return true
}

// Render fills the placeholders. The result has at most limit bytes (DefaultPromptLimit if limit
// is 0): the longest values are shortened to fit, and the template's own text never is.
func (t *Template) Render(in *Input, limit int) (string, error) {
	if limit <= 0 {
		limit = DefaultPromptLimit
	}
	values, sizes := make([]*value, len(t.slots)), make([]int, len(t.slots))
	total := t.fixed
	for i := range t.slots {
		s := &t.slots[i]
		if values[i] = in.get(&s.field); values[i] != nil {
			sizes[i] = len(values[i].storable())
			total += sizes[i]
		} else if !s.optional {
			name := clip(s.field.name)
			hint := in.explainAbsence(&s.field)
			return "", fmt.Errorf("the event has no %s (write {%s?} if it may be absent)%s", name, name, hint)
		}
	}
	room := limit
	if total > limit {
		if room = fairShare(sizes, limit-t.fixed); room < minRoom {
			return "", fmt.Errorf("the prompt's limit of %d bytes leaves too little room for the template's %d bytes of text and its %d values",
				limit, t.fixed, len(t.slots))
		}
	}
	var out strings.Builder
	out.Grow(min(total, limit))
	for i, v := range values {
		out.WriteString(t.slots[i].before)
		if v != nil {
			out.WriteString(v.fit(room))
		}
	}
	out.WriteString(t.tail)
	return out.String(), nil
}
