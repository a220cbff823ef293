package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"

	"rouse/internal/core"
)

const copyChunkBytes = 8 << 20

// Snapshot writes a SQLite store, as it is at one instant, to a new file.
func (s *Store) Snapshot(ctx context.Context, path string) error {
	return s.writes.WithContext(ctx).Exec("VACUUM INTO ?", path).Error
}

// digest sums up a table, whatever the order of its rows.
type digest struct {
	rows int
	sum  uint64
}

// CopyTo copies everything but River's jobs, as it is at one instant, into a store that was never
// used. One of the two must be SQLite. It reads the copy back, and commits only if that is the same.
func (s *Store) CopyTo(ctx context.Context, target *Store, progress func(table string, rows int)) error {
	lite := s
	if s.postgres {
		lite = target
	}
	// Tables come in the order in which they were made, which has parents before children.
	var names []string
	err := lite.reads.WithContext(ctx).Raw(`SELECT name FROM sqlite_master WHERE type = 'table'
		AND name NOT LIKE 'river%' AND name NOT LIKE 'goose%' AND name NOT LIKE 'sqlite%' ORDER BY rowid`).Scan(&names).Error
	if err != nil {
		return err
	}
	from, err := s.begin(ctx, s.reads, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer from.Rollback() //nolint:errcheck // It only reads.
	to, err := target.begin(ctx, target.writes, nil)
	if err != nil {
		return err
	}
	defer to.Rollback() //nolint:errcheck // After the commit it does nothing.
	if err := vacate(ctx, to, names); err != nil {
		return err
	}
	seed := maphash.MakeSeed()
	for _, name := range names {
		copied, err := copyTable(ctx, from, to, name, target.postgres, seed, progress)
		if err != nil {
			return fmt.Errorf("copy %s: %w", name, err)
		}
		stored, err := scanTable(ctx, to, name, seed, func([]string, []any) error { return nil })
		if err != nil {
			return fmt.Errorf("verify %s: %w", name, err)
		}
		if stored != copied {
			return fmt.Errorf("the copy of %s differs from the original: %d rows against %d", name, stored.rows, copied.rows)
		}
		progress(name, copied.rows)
	}
	if err := to.Commit(); err != nil {
		return err
	}
	return target.Refresh(ctx)
}

// begin starts a transaction that may stand idle while the other side of a copy works.
func (s *Store) begin(ctx context.Context, db interface{ DB() (*sql.DB, error) }, opts *sql.TxOptions) (*sql.Tx, error) {
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	tx, err := pool.BeginTx(ctx, opts)
	if err == nil && s.postgres {
		if _, err = tx.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil {
			return nil, errors.Join(err, tx.Rollback())
		}
	}
	return tx, err
}

// vacate removes what a first start leaves, and refuses a database that holds more.
func vacate(ctx context.Context, tx *sql.Tx, names []string) error {
	var text []byte
	if err := tx.QueryRowContext(ctx, "UPDATE meta SET id = id RETURNING last_ids").Scan(&text); err != nil {
		return err
	}
	var lastIDs map[string]core.ID
	if err := json.Unmarshal(text, &lastIDs); err != nil {
		return err
	}
	if !(&Tx{lastIDs: lastIDs}).Unused() {
		return errors.New("the target database is in use: it has agents, providers or connectors; give an empty one")
	}
	for _, name := range slices.Backward(names) {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+strconv.Quote(name)); err != nil {
			return err
		}
	}
	return nil
}

func scanTable(ctx context.Context, tx *sql.Tx, name string, seed maphash.Seed, visit func(columns []string, row []any) error) (d digest, err error) {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM "+strconv.Quote(name))
	if err != nil {
		return d, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return d, err
	}
	row, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	var hash maphash.Hash
	for hash.SetSeed(seed); rows.Next(); hash.Reset() {
		if err := rows.Scan(targets...); err != nil {
			return d, err
		}
		for _, value := range row {
			if data, ok := value.([]byte); ok {
				value = string(data)
			}
			maphash.WriteComparable(&hash, value)
		}
		d = digest{d.rows + 1, d.sum + hash.Sum64()}
		if err := visit(columns, row); err != nil {
			return d, err
		}
	}
	return d, rows.Err()
}

func copyTable(ctx context.Context, from, to *sql.Tx, name string, postgres bool, seed maphash.Seed, progress func(string, int)) (digest, error) {
	const reportEvery = 100_000
	t := &table{name: strconv.Quote(name)}
	var waiting []any
	bytes, count := 0, 0
	flush := func() error {
		for args := waiting; len(args) > 0; {
			n := 1 << (bits.Len(uint(len(args)/len(t.fields))) - 1)
			if _, err := to.ExecContext(ctx, t.insertSQL(n, allColumns, postgres, ""), args[:n*len(t.fields)]...); err != nil {
				return err
			}
			args = args[n*len(t.fields):]
		}
		waiting, bytes = waiting[:0], 0
		return nil
	}
	copied, err := scanTable(ctx, from, name, seed, func(columns []string, row []any) error {
		for _, column := range columns[len(t.fields):] {
			t.fields = append(t.fields, &schema.Field{DBName: strings.ToLower(column)})
		}
		for _, value := range row {
			switch data := value.(type) {
			case string:
				bytes += len(data)
			case []byte:
				bytes += len(data)
			}
		}
		if count++; count%reportEvery == 0 {
			progress(name, count)
		}
		if waiting = append(waiting, row...); len(waiting) < maxChunk*len(row) && bytes < copyChunkBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return copied, err
	}
	return copied, flush()
}
