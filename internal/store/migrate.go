package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

// A released migration is never edited: a change to the schema is a new file.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

var toPostgres = strings.NewReplacer(" INTEGER", " BIGINT", " REAL", " DOUBLE PRECISION", " BLOB", " BYTEA", " WITHOUT ROWID", "")

func (s *Store) migrate(ctx context.Context, opts Options) error {
	if (opts.Guest || opts.Existing) && !s.writes.WithContext(ctx).Migrator().HasTable("meta") {
		return errors.New("that is not a database of Rouse's")
	}
	pool, err := s.writes.DB()
	if err != nil {
		return err
	}
	dialect := goose.DialectSQLite3
	if s.postgres {
		dialect = goose.DialectPostgres
		// Replicas may start together; the others wait here.
		guard, err := pool.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer guard.Rollback() //nolint:errcheck // It only holds the lock.
		_, err = guard.ExecContext(ctx,
			"SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('rouse ' || current_schema()))")
		if err != nil {
			return err
		}
	}
	migrations, err := s.migrations()
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, nil, goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database's format: %w", err)
	}
	if stored > known {
		return fmt.Errorf("the database has format %d, and this rouse knows only formats up to %d; run a newer rouse", stored, known)
	}
	if opts.Guest && stored < known {
		return fmt.Errorf("the database has format %d, and this rouse needs %d; use the rouse that the server runs", stored, known)
	} else if opts.Guest {
		return nil
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return s.migrateJobs(ctx)
}

func (s *Store) migrations() ([]*goose.Migration, error) {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var migrations []*goose.Migration
	for _, file := range files {
		version, err := goose.NumericComponent(file.Name())
		if err != nil {
			return nil, err
		}
		text, err := migrationFiles.ReadFile("migrations/" + file.Name())
		if err != nil {
			return nil, err
		}
		script := string(text)
		if s.postgres {
			script = toPostgres.Replace(script)
		}
		migrations = append(migrations, goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script)
			return err
		}}, nil))
	}
	return migrations, nil
}
