package main

import (
	"context"
	"crypto/subtle"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // The driver under Rouse too.
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/tidwall/gjson"
)

const baselineSecret = "a-secret-for-the-baseline"

// baseline is one hard-coded route in front of River: one synced Insert a request, and no workers.
// It does less than Rouse: it looks for no duplicates, and keeps no event log.
type baseline struct {
	Data string `required:"" help:"Folder for the SQLite file."`
	Addr string `env:"ROUSE_ADDR" required:"" help:"Address to listen on."`
}

type diagnose struct {
	Delivery string          `json:"delivery"`
	Body     json.RawMessage `json:"body"`
}

func (diagnose) Kind() string { return "diagnose" }

func (b *baseline) Run() error {
	// Durability and caches are those of Rouse's writer. One connection is River's advice for SQLite.
	db, err := sql.Open("sqlite3", filepath.Join(b.Data, "river.db")+
		"?_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_stmt_cache_size=128&_cache_size=-16000")
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	migrator, err := rivermigrate.New(riversqlite.New(db), nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(context.Background(), rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	jobs, err := river.NewClient(riversqlite.New(db), &river.Config{})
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
	mux.Handle("GET /jobs", handler(func(w http.ResponseWriter, r *http.Request) error {
		var count int
		if err := db.QueryRowContext(r.Context(), "SELECT count(*) FROM river_job").Scan(&count); err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(count)
	}))
	listener, err := net.Listen("tcp", b.Addr)
	if err != nil {
		return err
	}
	fmt.Printf("The baseline is listening on http://%s\n", listener.Addr())
	return http.Serve(listener, mux)
}

type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}
