package main

import (
	"bytes"
	"context"
	"crypto/subtle"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	"github.com/go-co-op/gocron/v2"
	_ "github.com/mattn/go-sqlite3" // The driver under Rouse too.
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/tidwall/gjson"
)

const baselineSecret = "a-secret-for-the-baseline"

// baseline is one hard-coded route in front of River: one synced Insert a request.
// It does less than Rouse: it looks for no duplicates, and keeps no event log.
type baseline struct {
	Data        string `required:"" help:"Folder for the SQLite file."`
	DatabaseURL string `name:"database-url" help:"Use PostgreSQL."`
	Addr        string `env:"ROUSE_ADDR" required:"" help:"Address to listen on."`
	Workers     bool   `help:"Work the jobs, with River tuned for speed."`
	Model       string `help:"Have each job post its body here. Otherwise jobs are empty."`
}

type diagnose struct {
	Delivery string          `json:"delivery"`
	Body     json.RawMessage `json:"body"`
}

func (diagnose) Kind() string { return "diagnose" }

func (b *baseline) open() (*sql.DB, riverdriver.Driver[*sql.Tx], error) {
	if b.DatabaseURL != "" {
		db, err := sql.Open("pgx", b.DatabaseURL)
		if err == nil {
			db.SetMaxOpenConns(16)
			db.SetMaxIdleConns(16)
		}
		return db, riverdatabasesql.New(db), err
	}
	// Durability and caches are those of Rouse's writer. One connection is River's advice for SQLite.
	db, err := sql.Open("sqlite3", filepath.Join(b.Data, "river.db")+
		"?_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_stmt_cache_size=128&_cache_size=-16000")
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, riversqlite.New(db), err
}

func (b *baseline) work(_ context.Context, job *river.Job[diagnose]) error {
	if b.Model == "" {
		return nil
	}
	res, err := http.Post(b.Model, "application/json", bytes.NewReader(job.Args.Body))
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, res.Body)
	return res.Body.Close()
}

func (b *baseline) Run() error {
	ctx := context.Background()
	db, driver, err := b.open()
	if err != nil {
		return err
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	config := &river.Config{Logger: slog.New(slog.DiscardHandler)}
	if b.Workers {
		config.Workers, config.Queues = river.NewWorkers(), map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2000}}
		config.FetchCooldown, config.FetchPollInterval = time.Millisecond, 10*time.Millisecond
		river.AddWorker(config.Workers, river.WorkFunc(b.work))
	}
	jobs, err := river.NewClient(driver, config)
	if err == nil && b.Workers {
		err = jobs.Start(ctx)
	}
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle("POST "+hookPath, handler(func(w http.ResponseWriter, r *http.Request) error {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("X-Gitlab-Token")), []byte(baselineSecret)) != 1 {
			w.WriteHeader(http.StatusUnauthorized)
			return nil
		}
		body, err := io.ReadAll(r.Body)
		if err == nil && gjson.GetBytes(body, "build_status").Str == "failed" {
			_, err = jobs.Insert(r.Context(), diagnose{r.Header.Get("Idempotency-Key"), body}, nil)
		}
		return err
	}))
	mux.Handle("POST /schedules", handler(func(_ http.ResponseWriter, r *http.Request) error { return schedule(jobs, r.URL.Query().Get("cron")) }))
	for path, query := range map[string]string{
		"/jobs": "SELECT count(*) FROM river_job",
		// The next two are asked often, and must not slow down what they watch.
		"/newest":     "SELECT coalesce(max(id), 0) FROM river_job",
		"/unfinished": "SELECT count(*) FROM (SELECT 1 FROM river_job WHERE state IN ('available', 'running', 'retryable') LIMIT 1) AS one",
	} {
		mux.Handle("GET "+path, handler(func(w http.ResponseWriter, r *http.Request) error {
			var count int
			err := db.QueryRowContext(r.Context(), query).Scan(&count)
			if err == nil {
				_, err = io.WriteString(w, strconv.Itoa(count))
			}
			return err
		}))
	}
	mux.Handle("/graphql", bareAPI())
	listener, err := net.Listen("tcp", b.Addr)
	if err != nil {
		return err
	}
	fmt.Printf("The baseline is listening on http://%s\n", listener.Addr())
	return http.Serve(listener, mux)
}

// schedule gives each schedule a gocron job that inserts one River job.
func schedule(jobs *river.Client[*sql.Tx], cron string) error {
	timers, err := gocron.NewScheduler(gocron.WithLocation(time.UTC))
	for i := 0; i < burstSize && err == nil; i++ {
		_, err = timers.NewJob(gocron.CronJob(cron, true), gocron.NewTask(func() error {
			_, err := jobs.Insert(context.Background(), diagnose{strconv.Itoa(i), json.RawMessage(`"Carry out your plan."`)}, nil)
			return err
		}))
	}
	if err == nil {
		timers.Start()
	}
	return err
}

type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}
