package manage

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/store"
)

// joint is one transaction that many operations share.
type joint struct {
	tx *store.Tx
	// A transaction makes no network call. It notes its questions, and runs again with the answers.
	questions map[any]func(context.Context) (any, error)
	answers   map[any]answer
}

type answer struct {
	value any
	err   error
}

type jointKey struct{}

func jointOf(ctx context.Context) *joint {
	j, _ := ctx.Value(jointKey{}).(*joint)
	return j
}

// errRollBack undoes a transaction on purpose. As a core.Error, it is not taken for a failure of the database.
var errRollBack error = &core.Error{Message: "rolled back"}

// together runs fn in one transaction, which the operations that fn calls with its context join.
// Unless keep, the transaction is rolled back.
func (s *Service) together(ctx context.Context, role core.Role, keep bool, fn func(context.Context, *store.Tx) error) error {
	j := &joint{answers: map[any]answer{}}
	for {
		j.questions = map[any]func(context.Context) (any, error){}
		err := s.change(ctx, role, func(tx *store.Tx) error {
			j.tx = tx
			err := fn(context.WithValue(ctx, jointKey{}, j), tx)
			if len(j.questions) > 0 || err == nil && !keep {
				return errRollBack
			}
			return err
		})
		if err != errRollBack { //nolint:errorlint // The store hands a core.Error back as it is.
			return err
		}
		if len(j.questions) == 0 {
			return nil
		}
		for key, call := range j.questions {
			value, err := call(ctx)
			j.answers[key] = answer{value, err}
		}
	}
}

// ask makes a network call, or inside a joint transaction gives its answer. key stands for all that the answer depends on.
func ask[T any](ctx context.Context, key any, call func(context.Context) (T, error)) (T, error) {
	j := jointOf(ctx)
	if j == nil {
		return call(ctx)
	}
	if known, ok := j.answers[key]; ok {
		return known.value.(T), known.err
	}
	j.questions[key] = func(ctx context.Context) (any, error) { return call(ctx) }
	return *new(T), errRollBack
}
