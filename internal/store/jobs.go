package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

// Jobs is River's client on the store's database.
type Jobs = river.Client[*sql.Tx]

// jobDriver puts River on SQLite's one write connection, and on PostgreSQL's wide pool.
func (s *Store) jobDriver() (riverdriver.Driver[*sql.Tx], error) {
	if s.postgres {
		pool, err := s.reads.DB()
		return riverdatabasesql.New(pool), err
	}
	pool, err := s.writes.DB()
	return riversqlite.New(pool), err
}

func (s *Store) migrateJobs(ctx context.Context) error {
	driver, err := s.jobDriver()
	if err != nil {
		return err
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job tables: %w", err)
	}
	return nil
}

// NewJobs makes River's client. Call it once, before any job starts.
func (s *Store) NewJobs(ctx context.Context, config *river.Config) (*Jobs, error) {
	if !s.postgres {
		// This is the file's only server, so jobs marked as running, and the leader, died with the last one.
		// River would wait a minute or more to be sure of that.
		err := s.Write(ctx, func(tx *Tx) error {
			return tx.db().Exec("UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader").Error
		})
		if err != nil {
			return nil, err
		}
	}
	driver, err := s.jobDriver()
	if err != nil {
		return nil, err
	}
	return river.NewClient(driver, config)
}

// Enqueue adds a job, which exists only if the transaction commits.
func (tx *Tx) Enqueue(jobs *Jobs, job river.JobArgs) error {
	_, err := jobs.InsertTx(tx.ctx, tx.raw, job, nil)
	return err
}
