// Package manage holds the operations that clients can ask for, with their validation and
// permissions. It takes ids as text, so that every transport gives the same errors.
package manage

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/jonboulle/clockwork"

	"rouse/internal/budget"
	"rouse/internal/core"
	"rouse/internal/deliver"
	"rouse/internal/dispatch"
	"rouse/internal/run"
	"rouse/internal/source/slack"
	"rouse/internal/source/webhook"
	"rouse/internal/store"
)

// Options are what the operations work with.
type Options struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Runner     *run.Runner
	Deliverer  *deliver.Deliverer
	Slack      *slack.Source
	Clock      clockwork.Clock
	// BaseURL is where senders reach this server, with no slash at its end.
	BaseURL string
	// AdminToken is valid without being stored.
	AdminToken core.Secret
}

// Service carries out operations for the caller that the context names.
type Service struct {
	budgets   *budget.Keeper
	replayer  webhook.Replayer
	opts      Options
	tokens    *store.Cache[string, core.Token]
	signIns   *store.Cache[string, core.SignIn]
	described *store.Cache[core.ID, []*Trigger]
}

// New makes a service.
func New(opts Options) *Service {
	s := &Service{
		budgets: budget.New(), replayer: webhook.NewReplayer(), opts: opts,
		tokens: store.NewCache(store.Reader.TokenByHash),
	}
	s.signIns = store.NewCache(store.Reader.SignInByHash)
	s.described = store.NewCache(s.describeTriggers)
	return s
}

// Read gives a reader, which every token may use.
func (s *Service) Read(ctx context.Context) store.Reader {
	if j := jointOf(ctx); j != nil {
		return j.tx.Reader
	}
	return s.opts.Store.Read(ctx)
}

// write runs fn in a transaction if the caller has the role. The rules of store.NewBatch hold for fn.
func write[T any](ctx context.Context, s *Service, role core.Role, fn func(*store.Tx) (T, error)) (result T, err error) {
	err = s.change(ctx, role, func(tx *store.Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

// change is write with no result.
func (s *Service) change(ctx context.Context, role core.Role, fn func(*store.Tx) error) error {
	if err := need(ctx, role); err != nil {
		return err
	}
	if j := jointOf(ctx); j != nil {
		return fn(j.tx)
	}
	var committed *store.Tx
	err := s.opts.Store.Write(ctx, audited(ctx, func(tx *store.Tx) error {
		committed = tx
		return fn(tx)
	}))
	if err == nil && committed.LeftPages() {
		// The change has been made, and a timer finishes its pages if this is cut short.
		_ = s.opts.Store.FinishPaged(ctx)
	}
	return err
}

// require gives the row that id names, or an error about field.
func require[T any](r store.Reader, field, noun, id string) (*T, error) {
	row, err := Lookup[T](r, id)
	if row == nil && err == nil {
		return nil, core.NotFound(field, "there is no %s with the id %q", noun, core.Clip(id, 80))
	}
	return row, err
}

// optionalID checks a filter's id. Leaving it out gives 0.
func optionalID[T any](r store.Reader, field, noun string, id *string) (core.ID, error) {
	if id == nil {
		return 0, nil
	}
	_, err := require[T](r, field, noun, *id)
	parsed, _ := core.ParseID(*id)
	return parsed, err
}

// parseIDs leaves out what cannot be an id. Nil stays nil.
func parseIDs(ids []string) []core.ID {
	if ids == nil {
		return nil
	}
	parsed := []core.ID{}
	for _, text := range ids {
		if id, ok := core.ParseID(text); ok {
			parsed = append(parsed, id)
		}
	}
	return parsed
}

func valueOf[T any](given *T) (value T) {
	if given != nil {
		return *given
	}
	return value
}

// Limits on text, in characters.
const (
	maxName     = 200
	maxURL      = 2000
	maxLongText = 100_000
)

// form copies optional inputs into a row, and keeps the first fault.
type form struct{ err error }

func (f *form) refuse(field, format string, args ...any) {
	if f.err == nil {
		f.err = core.Invalid(field, format, args...)
	}
}

func (f *form) text(field string, dst, given *string, most int) {
	if given == nil {
		return
	}
	*dst = strings.TrimSpace(core.CleanText(*given))
	if length := utf8.RuneCountInString(*dst); length > most {
		f.refuse(field, "has %d characters; the limit is %d", length, most)
	}
}

func (f *form) name(dst, given *string) {
	if f.text("name", dst, given, maxName); *dst == "" {
		f.refuse("name", "must not be blank")
	}
}

func (f *form) secret(field string, dst *core.Secret, given *string) {
	text := string(*dst)
	f.text(field, &text, given, 8192)
	if *dst = core.Secret(text); strings.ContainsAny(text, "\r\n") {
		f.refuse(field, "must be one line")
	}
}

func (f *form) number(field string, dst, given *int, least, most int) {
	if given == nil {
		return
	}
	if *dst = *given; *dst < least || *dst > most {
		f.refuse(field, "must be from %d to %d, not %d", least, most, *dst)
	}
}

// inUse refuses to delete something that users depend on, and names them.
func inUse(what, remedy string, users []string) error {
	if len(users) == 0 {
		return nil
	}
	return core.Invalid("id", "%s is in use by %s; %s first", what, core.Clip(strings.Join(users, ", "), 1000), remedy)
}

// unusedByAgents is inUse for what agents depend on.
func unusedByAgents(tx *store.Tx, what, remedy string, uses func(*core.Agent) bool) error {
	agents, err := tx.Agents(nil, 0)
	if err != nil {
		return err
	}
	var users []string
	for _, agent := range agents {
		if uses(agent) {
			users = append(users, agent.Label())
		}
	}
	return inUse(what, remedy, users)
}
