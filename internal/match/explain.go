package match

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Check is one rule's verdict on an event.
type Check struct {
	Rule string
	// Found is the value that the rule looked at.
	Found  string
	Passed bool
}

// Explain gives every rule's verdict, where Match stops at the first that fails.
func (f *Filter) Explain(in *Input) []Check {
	checks := make([]Check, len(f.rules))
	for i := range f.rules {
		passed, _ := (&Filter{rules: f.rules[i : i+1]}).Match(in)
		checks[i] = Check{f.rules[i].text, "absent", passed}
		if v := in.get(&f.rules[i].field); v != nil {
			checks[i].Found = v.describe()
		}
	}
	return checks
}

// maxKey is the longest key that is stored as it is.
const maxKey = 200

// Key makes the text that tells related events from others.
type Key struct{ template *Template }

// ParseKey reads a field, as a filter would name it, or a template such as {body.project}/{body.id}.
func ParseKey(src string, scope Scope) (*Key, error) {
	if strings.Contains(src, "{") {
		template, err := ParseTemplate(src, scope)
		if err == nil && (len(template.slots) == 0 || template.HasEvents()) {
			return nil, fmt.Errorf("%s must name a field of one event, such as {body.id}", quote(src))
		}
		return &Key{template}, err
	}
	steps, rest, err := scanPath(strings.TrimSpace(src))
	if err != nil || rest != "" || len(steps) == 0 {
		return nil, fmt.Errorf("%s is not a field such as body.id, nor a template such as {body.project}/{body.id}", quote(src))
	}
	f, err := scope.filterField(steps)
	return &Key{&Template{slots: []slot{{field: f}}}}, err
}

// Of gives an event's key. A nil Key gives "".
func (k *Key) Of(in *Input) (string, error) {
	if k == nil {
		return "", nil
	}
	// Senders write null for "none", which must not gather unrelated events under one key.
	for i := range k.template.slots {
		s := &k.template.slots[i]
		if v := in.get(&s.field); v != nil && v.kind == kindLiteral && v.text == "null" {
			if s.optional {
				return "", nil
			}
			return "", fmt.Errorf("the event's %s is null (write {%[1]s?} if it may be absent)", clip(s.field.name))
		}
	}
	text, err := k.template.Render(in, 0)
	if len(text) > maxKey {
		text = fmt.Sprintf("%s %.16x", clip(text), sha256.Sum256([]byte(text)))
	}
	return text, err
}
