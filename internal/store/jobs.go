package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"golang.org/x/time/rate"

	"rouse/internal/core"
)

const (
	// JobTimeout is how long one attempt at a job may take.
	JobTimeout = 30 * time.Second
	slotQueue  = "slots"
	// slotsAtOnce is how many slots a replica takes in one go. A few at a time leave some of a burst to the others.
	slotsAtOnce = 16
)

// Jobs is River on the store's database.
type Jobs struct {
	client  *river.Client[*sql.Tx]
	workers *river.Workers
}

// Slot is a job for any replica: to start an agent's next run, and those that wait when that one ends.
type Slot struct {
	AgentID core.ID `json:"agent_id"`
}

// Kind names the job for River.
func (Slot) Kind() string { return "slot" }

// InsertOpts keeps slots from waiting behind replies. A sweep makes up for one that fails.
func (Slot) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: slotQueue, MaxAttempts: 1} }

// jobDriver puts River on SQLite's one write connection, and on PostgreSQL's wide pool.
func (s *Store) jobDriver() (riverdriver.Driver[*sql.Tx], error) {
	if s.postgres {
		pool, err := s.reads.DB()
		return riverdatabasesql.NewWithPgxListener(pool, s.listeners), err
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

// NewJobs makes River's client, which works no job before Start. Call it once.
func (s *Store) NewJobs(ctx context.Context, log *slog.Logger) (*Jobs, error) {
	config := &river.Config{
		Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1000}},
		// River's listener on SQLite would query twenty times a second. On PostgreSQL the poll makes up for lost notifications.
		PollOnly: !s.postgres, FetchPollInterval: 250 * time.Millisecond, FetchCooldown: 5 * time.Millisecond,
		JobTimeout: JobTimeout, RescueStuckJobsAfter: JobTimeout * 3 / 2, CompletedJobRetentionPeriod: time.Hour,
		Logger: slog.New(sparing{log.Handler(), new(sync.Map)}),
	}
	if s.postgres {
		config.Queues[slotQueue] = river.QueueConfig{MaxWorkers: slotsAtOnce}
	} else {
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
	client, err := river.NewClient(driver, config)
	return &Jobs{client, config.Workers}, err
}

// sparing leaves River's routine out of the log, and its repeats: in an outage every poll would add a line.
type sparing struct {
	slog.Handler
	// said holds a *rate.Sometimes for each place in River that logs.
	said *sync.Map
}

func (sparing) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (s sparing) Handle(ctx context.Context, record slog.Record) (err error) {
	sometimes, _ := s.said.LoadOrStore(record.PC, &rate.Sometimes{Interval: time.Minute})
	sometimes.(*rate.Sometimes).Do(func() { err = s.Handler.Handle(ctx, record) })
	return err
}

// Work says who does a kind of job. Call it before Start.
func Work[T river.JobArgs](jobs *Jobs, do func(context.Context, T) error) {
	river.AddWorker(jobs.workers, river.WorkFunc(func(ctx context.Context, job *river.Job[T]) error { return do(ctx, job.Args) }))
}

// Start begins to work jobs.
func (j *Jobs) Start() error { return j.client.Start(context.Background()) }

// RefuseSlots leaves all further slots to the other replicas.
func (j *Jobs) RefuseSlots(ctx context.Context) error {
	return j.client.Queues().Remove(ctx, slotQueue)
}

// Stop lets attempts finish until ctx ends, and then cuts them off. Those are made again later.
func (j *Jobs) Stop(ctx context.Context) error {
	if j.client.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return j.client.StopAndCancel(ctx)
}

// Enqueue adds jobs, which exist only if the transaction commits.
func (tx *Tx) Enqueue(jobs *Jobs, each ...river.JobArgs) error {
	if len(each) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(each))
	for i, job := range each {
		params[i].Args = job
	}
	_, err := jobs.client.InsertManyTx(tx.ctx, tx.raw, params)
	return err
}

// OfferSlots sees to it that so many of each agent's slots wait for a replica to take them.
func (tx *Tx) OfferSlots(jobs *Jobs, wanted map[core.ID]int) error {
	if len(wanted) == 0 {
		return nil
	}
	var waiting []core.ID
	err := tx.db().Raw("SELECT (args->>'agent_id')::bigint FROM river_job WHERE state = 'available' AND queue = ?", slotQueue).Scan(&waiting).Error
	if err != nil {
		return err
	}
	for _, agent := range waiting {
		wanted[agent]--
	}
	var slots []river.JobArgs
	for agent, count := range wanted {
		for range count {
			slots = append(slots, Slot{agent})
		}
	}
	return tx.Enqueue(jobs, slots...)
}
