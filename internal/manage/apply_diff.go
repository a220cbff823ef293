package manage

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"rouse/internal/core"
	"rouse/internal/manifest"
)

// ChangeAction says what became of a thing.
type ChangeAction string

// Change is one thing that a manifest created, changed or deleted.
type Change struct {
	Action     ChangeAction
	Kind, Name string
	// Diff holds the lines of its entry that differ, with a few round them.
	Diff string
}

// compare lists what differs between two snapshots. It says which secrets are new, and shows none.
func compare(before, after *snapshot) ([]*Change, error) {
	stored := map[secretPlace]core.Secret{}
	_, old := describe(before, func(at secretPlace, value core.Secret) manifest.Secret {
		at.name = ""
		stored[at] = value
		return "(secret)"
	})
	_, current := describe(after, func(at secretPlace, value core.Secret) manifest.Secret {
		if at.name = ""; stored[at] != value {
			return "(new secret)"
		}
		return "(secret)"
	})
	was := map[string]any{}
	for _, p := range old {
		was[p.key()] = p.entry
	}
	changes := []*Change{}
	note := func(action ChangeAction, p part, from, to any) error {
		diff, err := diffOf(from, to)
		if diff != "" {
			changes = append(changes, &Change{action, p.noun, p.name, diff})
		}
		return err
	}
	for _, p := range current {
		action := ChangeAction("CHANGE")
		if was[p.key()] == nil {
			action = "CREATE"
		}
		if err := note(action, p, was[p.key()], p.entry); err != nil {
			return nil, err
		}
		delete(was, p.key())
	}
	for _, p := range old {
		if err := note("DELETE", p, was[p.key()], nil); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func (p part) key() string {
	if p.id == 0 {
		return fmt.Sprint(p.noun, " ", p.name)
	}
	return fmt.Sprint(p.noun, " ", p.id)
}

func diffOf(from, to any) (_ string, err error) {
	var texts [2]string
	for i, entry := range []any{from, to} {
		if entry != nil {
			if texts[i], err = manifest.Write(entry); err != nil {
				return "", err
			}
		}
	}
	// Line numbers within one entry would match no file.
	var diff strings.Builder
	_, hunks, _ := strings.Cut(udiff.Unified("", "", texts[0], texts[1]), " @@\n")
	for line := range strings.Lines(hunks) {
		if strings.HasPrefix(line, "@@") {
			line = " ...\n"
		}
		diff.WriteString(line)
	}
	return diff.String(), nil
}
