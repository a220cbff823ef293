package manage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/manifest"
	"rouse/internal/store"
)

// SecretValue is the value of a variable that a manifest refers to.
type SecretValue struct{ Variable, Secret string }

// Applied is what a manifest changed, or in a dry run would change.
type Applied struct {
	Changes []*Change
	// Kept names what the manifest lacks, which prune would delete.
	Kept []string
}

// ApplyConfiguration makes the configuration what a manifest says, in one transaction.
func (s *Service) ApplyConfiguration(ctx context.Context, file, fileName string, secrets []*SecretValue, dryRun, prune bool) (*Applied, error) {
	if err := need(ctx, core.Admin); err != nil {
		return nil, err
	}
	source, err := manifest.Read(core.Clip(fileName, 500), []byte(file))
	if err != nil {
		return nil, core.Invalid("", "%v", err)
	}
	if prune && reflect.ValueOf(source.File).IsZero() {
		return nil, core.Invalid("", "%s is empty, so pruning would delete everything; if that is meant, write `agents: []` in it", source.Name)
	}
	values := map[string]string{}
	for _, given := range secrets {
		values[given.Variable] = given.Secret
	}
	var (
		a             *applier
		before, after *snapshot
	)
	err = s.together(ctx, core.Admin, !dryRun, func(ctx context.Context, tx *store.Tx) (err error) {
		a = &applier{Service: s, ctx: ctx, tx: tx, secrets: values, prune: prune}
		if before, err = takeSnapshot(tx.Reader); err != nil {
			return err
		}
		if a.stored, err = takeSnapshot(tx.Reader); err != nil {
			return err
		}
		if err := a.apply(&source.File); err != nil {
			return err
		}
		after, err = takeSnapshot(tx.Reader)
		return err
	})
	if fault, ok := errors.AsType[*misplaced](err); ok {
		return nil, fault.in(source)
	} else if err != nil {
		return nil, err
	}
	changes, err := compare(before, after)
	return &Applied{changes, a.kept}, err
}

// applier is one pass over a manifest.
type applier struct {
	*Service
	ctx     context.Context
	tx      *store.Tx
	secrets map[string]string
	prune   bool
	// stored holds the rows, which it edits in place and adds to.
	stored *snapshot
	kept   []string
	// deletions wait until the rest is done, and run last first, so that users go before what they use.
	deletions []func() error
}

func (a *applier) apply(file *manifest.File) error {
	for _, section := range []func(*manifest.File) error{
		a.serverBudget, a.providers, a.prices, a.toolServers, a.skills, a.connectors, a.alertChannels, a.agents,
	} {
		if err := section(file); err != nil {
			return err
		}
	}
	for _, remove := range slices.Backward(a.deletions) {
		if err := remove(); err != nil {
			return err
		}
	}
	return nil
}

// absent deals with something that the manifest lacks.
func (a *applier) absent(what string, remove func() error) {
	if !a.prune {
		a.kept = append(a.kept, what)
		return
	}
	a.deletions = append(a.deletions, func() error {
		err := remove()
		if mistake, ok := errors.AsType[*core.Error](err); ok {
			return core.Invalid("", "cannot prune %s, which the file lacks: %s", what, mistake.Message)
		}
		return err
	})
}

// misplaced is a mistake with its place in the manifest.
type misplaced struct {
	path    string
	things  []string
	mistake *core.Error
}

func (m *misplaced) Error() string { return m.mistake.Error() }
func (m *misplaced) Unwrap() error { return m.mistake }

func (m *misplaced) in(source *manifest.Source) error {
	place := source.Place(strings.TrimSuffix(m.path+"."+m.mistake.Field, "."))
	return &core.Error{Code: m.mistake.Code, Message: strings.Join(slices.DeleteFunc(
		[]string{place, strings.Join(m.things, ", "), m.mistake.Error()}, func(text string) bool { return text == "" }), ": ")}
}

// fileKeys gives the manifest's keys for those arguments of the API that differ.
var fileKeys = map[string]string{"connector_id": "connector", "make_default": "default", "target_id": "requires_approval", "policies": "requires_approval"}

// under places a mistake below a key, which describes thing unless that is "".
func under(key, thing string, err error) error {
	m, ok := errors.AsType[*misplaced](err)
	if ok {
		m.path = key + "." + m.path
	} else if mistake, ok := errors.AsType[*core.Error](err); ok {
		m = &misplaced{path: key, mistake: &core.Error{Code: mistake.Code, Field: cmp.Or(fileKeys[mistake.Field], mistake.Field), Message: mistake.Message}}
	} else {
		return err
	}
	if thing != "" {
		m.things = slices.Insert(m.things, 0, thing)
	}
	return m
}

// matcher pairs a manifest's entries with the stored rows of the same names.
type matcher[T any] struct {
	identity[T]
	rows   []*T
	byName map[string][]*T
	listed map[string]bool
}

func (i identity[T]) matcher(rows []*T) *matcher[T] {
	return &matcher[T]{i, slices.Clone(rows), i.index(rows), map[string]bool{}}
}

// entry calls put with the row that the entry at key[index] names, or with nil.
func (m *matcher[T]) entry(key string, index int, name manifest.Text, put func(*T) error) error {
	folded := fold(string(name))
	row, err := m.only("name", m.byName[folded])
	if m.listed[folded] {
		err = core.Invalid("", "is in the file twice; each %s needs a name of its own, and case makes no difference", m.noun)
	}
	if m.listed[folded] = true; err == nil {
		err = put(row)
	}
	return under(fmt.Sprintf("%s[%d]", key, index), m.label(string(name)), err)
}

func (i identity[T]) label(name string) string {
	return fmt.Sprintf("%s %q", i.noun, core.Clip(name, 80))
}

// rest hands a the rows that no entry has named. owner follows their labels.
func (m *matcher[T]) rest(a *applier, owner string, remove func(ctx context.Context, id string) error) {
	for _, row := range m.rows {
		if id, name := m.of(row); !m.listed[fold(name)] {
			key := name
			if id != 0 {
				key = id.String()
			}
			a.absent(m.label(name)+owner, func() error { return remove(a.ctx, key) })
		}
	}
}

// refer gives the id of the row that a field names. A blank name gives nil.
func (i identity[T]) refer(field string, rows []*T, name manifest.Text) (*string, error) {
	if fold(string(name)) == "" {
		return nil, nil
	}
	row, err := i.only(field, i.index(rows)[fold(string(name))])
	if row != nil {
		id, _ := i.of(row)
		return new(id.String()), nil
	}
	var names []string
	for _, row := range rows {
		_, name := i.of(row)
		names = append(names, name)
	}
	return nil, cmp.Or(err, core.NotFound(field, "there is no %s in the file or on the server%s", i.label(string(name)), core.Suggest(string(name), names)))
}

// put stores what edit makes of a row, unless that is what it was. touch, if any, marks an old row as changed.
func (a *applier) put(row any, isNew bool, edit func() error, touch func()) error {
	before, err := json.Marshal(row)
	if err := cmp.Or(err, edit()); err != nil {
		return err
	}
	if isNew {
		return a.tx.Create(row)
	}
	if after, err := json.Marshal(row); err != nil || bytes.Equal(before, after) {
		return err
	}
	if touch != nil {
		touch()
	}
	return a.tx.Save(row)
}

// secret gives a reference's value, or nil to leave the stored secret as it is.
func (a *applier) secret(f *form, field string, reference *manifest.Secret, stored core.Secret) *string {
	if reference == nil {
		return nil
	}
	value := strings.TrimSpace(a.secrets[reference.Variable()])
	if value != "" || *reference == "" {
		return &value
	}
	if stored == "" {
		f.refuse(field, "the environment variable %s is not set, and no stored secret can stand in for it", reference.Variable())
	}
	return nil
}

// neededSecret is secret for one that the API would make up. A made one could be shown only in a log.
func (a *applier) neededSecret(f *form, field string, reference *manifest.Secret, stored core.Secret) *string {
	value := a.secret(f, field, reference, stored)
	if valueOf(value) == "" && (value != nil || stored == "") {
		f.refuse(field, "is missing; put it in an environment variable, and write %s: ${ITS_NAME}", field)
	}
	return value
}

func given(text manifest.Text) *string { return new(string(text)) }

func givenOr(number *manifest.Whole, usual int) *int { return cmp.Or((*int)(number), &usual) }

// choice reads one of an enum's values, as people spell it.
func choice[T ~string](f *form, field string, text manifest.Text, values ...T) T {
	value := T(strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToUpper(strings.TrimSpace(string(text)))))
	if !slices.Contains(values, value) {
		f.refuse(field, "must be one of %s, not %q", strings.Join(convert[string](values), ", "), core.Clip(string(text), 40))
	}
	return value
}

// fixed refuses a change to what a thing keeps for life.
func fixed[T ~string](f *form, field string, stored, wanted T) {
	if stored != wanted {
		f.refuse(field, "is %s on the server, and cannot become %s; use another name to make a new one", stored, wanted)
	}
}
