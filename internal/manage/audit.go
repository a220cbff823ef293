package manage

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"sync/atomic"

	"rouse/internal/core"
	"rouse/internal/store"
)

// unaudited operations are in the event log already, under their token's name.
var unaudited = []string{"start_session", "send_message"}

var secretArgument = regexp.MustCompile(`(?i)secret|token$|key$|password`)

type doingKey struct{}

type doing struct {
	operation string
	arguments map[string]any
	recorded  atomic.Bool
}

// Doing names the operation that ctx is for, so that what it changes goes into the audit log.
func Doing(ctx context.Context, operation string, arguments map[string]any) context.Context {
	if slices.Contains(unaudited, operation) {
		return ctx
	}
	return context.WithValue(ctx, doingKey{}, &doing{operation: operation, arguments: arguments})
}

// audited stores the entry in the transaction that makes the change: once, if there are several.
func audited(ctx context.Context, fn func(*store.Tx) error) func(*store.Tx) error {
	d, _ := ctx.Value(doingKey{}).(*doing)
	if d == nil || d.recorded.Load() {
		return fn
	}
	return func(tx *store.Tx) error {
		before := tx.Changes()
		if err := fn(tx); err != nil {
			return err
		}
		arguments, err := json.Marshal(discreet("", d.arguments))
		if err != nil {
			return err
		}
		tx.AfterCommit(func() { d.recorded.Store(true) })
		token := caller(ctx)
		return tx.Audit(core.AuditEntry{TokenID: token.ID, TokenName: token.Name, Operation: d.operation, Arguments: core.JSON(arguments)}, before)
	}
}

// discreet gives an argument without secrets, and short.
func discreet(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			fields[core.Clip(key, 80)] = discreet(key, field)
		}
		return fields
	case []any:
		items := slices.Clone(value[:min(len(value), 50)])
		for i, item := range items {
			items[i] = discreet(name, item)
		}
		return items
	case nil, bool:
		return value
	}
	if secretArgument.MatchString(name) && !slices.Contains([]string{"key", "rate_key", "session_key"}, name) {
		return core.Redacted
	}
	if text, ok := value.(string); ok {
		return core.Clip(core.CleanText(text), 500)
	}
	return value
}

// AuditLog gives a page of the audit log, newest first.
func (s *Service) AuditLog(ctx context.Context, tokenID *string, limit *int, cursor *string) (*store.Page[core.AuditEntry], error) {
	if err := need(ctx, core.Admin); err != nil {
		return nil, err
	}
	w, err := window(limit, cursor)
	f := form{err}
	var token core.ID
	if f.id("token_id", &token, tokenID); f.err != nil {
		return nil, f.err
	}
	return s.Read(ctx).AuditLog(token, w)
}
