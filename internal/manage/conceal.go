package manage

import (
	"context"
	"errors"
	"log/slog"

	"rouse/internal/core"
	"rouse/internal/store"
)

// Conceal gives an operation's error as a client may see it. A fault that is not the caller's goes
// to the log, and the client sees nothing of it.
func Conceal(ctx context.Context, log *slog.Logger, err error) *core.Error {
	if mistake, ok := errors.AsType[*core.Error](err); ok {
		return mistake
	}
	if ctx.Err() == nil {
		log.Error("request failed", "error", err)
	}
	if store.Away(err) {
		return &core.Error{Code: core.CodeUnavailable, Message: "the database is not available just now; try again"}
	}
	return &core.Error{Code: core.CodeInternal, Message: "a fault in Rouse; the server's log has the cause"}
}
