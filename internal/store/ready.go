package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/singleflight"

	"rouse/internal/core"
)

const (
	// stuckAfter is how long one commit may take before the store counts as not ready.
	stuckAfter = 5 * time.Second
	// Recovery is how long the store stays not ready after a failed commit. On a full disk a small
	// write may succeed where the last one failed, so one success proves little.
	Recovery = 5 * time.Second
)

// Why a store is not ready.
var (
	errSilent  = errors.New("the database does not answer")
	errNoWrite = errors.New("the database does not take writes")
)

// Away reports whether an error says that the database cannot be reached, and not that a query is wrong.
func Away(err error) bool {
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if network || connecting || errors.Is(err, core.ErrUnavailable) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true
	}
	// These classes of PostgreSQL's codes are for connections, resources and shutdowns.
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{"08", "53", "57"}, func(class string) bool { return strings.HasPrefix(refusal.Code, class) })
}

// vitals is what the writer has seen of the database.
type vitals struct {
	// busySince is when the commit in progress began, by the real clock.
	busySince atomic.Pointer[time.Time]
	// suspect is set by any failed write, and cleared only by a probe: many writes change nothing, and succeed anyway.
	suspect  atomic.Bool
	failedAt atomic.Int64
	probes   singleflight.Group
}

// noteFailure records a failed write. Unless blameless, the write itself may be at fault, and not the database.
func (s *Store) noteFailure(blameless bool) {
	if blameless {
		s.vitals.failedAt.Store(int64(s.Now()))
	}
	s.vitals.suspect.Store(true)
}

// Ready says why the store cannot take work, or gives nil. It writes only after a write has failed.
func (s *Store) Ready(ctx context.Context) error {
	if s.Refresh(ctx) != nil {
		return errSilent
	}
	since, age := s.vitals.busySince.Load(), s.Now().Sub(core.Time(s.vitals.failedAt.Load()))
	if since != nil && time.Since(*since) > stuckAfter || age >= 0 && age < Recovery {
		return errNoWrite
	}
	if !s.vitals.suspect.Load() {
		return nil
	}
	select {
	case result := <-s.vitals.probes.DoChan("", s.probe):
		if result.Err == nil {
			return nil
		}
	case <-ctx.Done():
	}
	return errNoWrite
}

func (s *Store) probe() (any, error) {
	return nil, s.Write(context.Background(), func(tx *Tx) error {
		tx.lastIDs["probes"]++
		tx.AfterCommit(func() { s.vitals.suspect.Store(false) })
		return nil
	})
}
