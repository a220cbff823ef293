// Package store keeps Rouse's state in SQLite or PostgreSQL. It is the only importer of GORM.
//
// Every write transaction locks the one row of the meta table. So writers never interleave, even
// across replicas, and ids commit in the order in which they were given out. Throughput comes from
// sharing each transaction among all the writers that waited for it.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jonboulle/clockwork"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"rouse/internal/core"
	"rouse/internal/feed"
)

// FileName is that of the SQLite database in its folder.
const FileName = "rouse.db"

// Options say where a store lives.
type Options struct {
	// Dir holds the SQLite file and the key file.
	Dir string
	// URL selects PostgreSQL.
	URL string
	// SecretKey stands in for the key file.
	SecretKey core.Secret
	// Guest opens a database that servers may be using, and so does not migrate it.
	Guest bool
	// Existing refuses to make a new database.
	Existing bool
	// Keyless leaves the key alone. Secrets then read as empty, so no configuration may be saved.
	Keyless bool
	Clock   clockwork.Clock
}

// Store is an open database.
type Store struct {
	// Feed tells watchers of what has been committed.
	Feed feed.Hub

	clock    clockwork.Clock
	postgres bool
	lock     *flock.Flock
	reads    *gorm.DB
	writes   *gorm.DB
	pools    []*sql.DB
	// listeners gives River the connection on which it hears of new jobs.
	listeners *pgxpool.Pool
	keys      *keyring
	writer    *writer
	prepared  prepared
	// version is the newest configuration version known to be committed.
	version atomic.Int64
	// lastIDs is how far ids had got when watchers were last told.
	lastIDs atomic.Value
	queries atomic.Int64
	vitals  vitals
	// pagers holds the Pager of each unfinished change.
	pagers   sync.Map
	spans    knownSpans
	onCommit func(*Activity)
	onWake   func(*Tx, map[core.ID]int) error
}

// Open connects, migrates and checks the encryption key.
func Open(ctx context.Context, opts Options) (_ *Store, err error) {
	s := &Store{clock: opts.Clock, postgres: opts.URL != "", keys: &keyring{}, spans: knownSpans{}, prepared: prepared{statements: map[string]*sql.Stmt{}}}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if s.postgres {
		err = s.openPostgres(opts.URL)
	} else {
		err = s.openSQLite(opts)
	}
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx, opts); err != nil {
		return nil, err
	}
	if !opts.Keyless {
		if err := s.unlock(ctx, opts); err != nil {
			return nil, err
		}
	}
	s.writer = startWriter(s)
	return s, s.Refresh(ctx)
}

func (s *Store) openSQLite(opts Options) error {
	if ErrNoSQLite != nil {
		return ErrNoSQLite
	}
	path, err := filepath.Abs(filepath.Join(opts.Dir, FileName))
	if err != nil {
		return err
	}
	if opts.Guest || opts.Existing {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("no database in %s; name the server's folder with --data: %w", opts.Dir, err)
		}
	}
	if !opts.Guest {
		if err := s.own(path); err != nil {
			return err
		}
	}
	dsn := (&url.URL{Scheme: "file", Path: path}).String() +
		"?_journal_mode=WAL&_synchronous=FULL&_foreign_keys=on&_busy_timeout=5000&_stmt_cache_size=128"
	if s.writes, err = s.connect(sqlite.New(sqlite.Config{DriverName: writerDriver, DSN: dsn + "&_txlock=immediate&_cache_size=-16000"}), 1); err != nil {
		return err
	}
	s.reads, err = s.connect(sqlite.Open(dsn+"&_query_only=on"), max(8, runtime.GOMAXPROCS(0)))
	return err
}

// own makes this the only server on a SQLite file.
func (s *Store) own(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	s.lock = flock.New(path + ".lock")
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another rouse process is already using %s; stop it, or give this one another --data folder", path)
	}
	// SQLite would make the file readable by everyone, and its journal copies the file's mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (s *Store) openPostgres(address string) error {
	pool, err := pgxpool.ParseConfig(address)
	if err != nil {
		return fmt.Errorf("--database-url must look like postgres://user:password@host/database: %w", err)
	}
	if s.listeners, err = pgxpool.NewWithConfig(context.Background(), pool.Copy()); err != nil {
		return err
	}
	config := pool.ConnConfig
	// A frozen replica must not keep the writers' lock.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	// Compiling a query takes longer than a page of any list.
	config.RuntimeParams["jit"] = "off"
	// One connection is for the writer, and one for Refresh and the lock that guards migrations.
	if s.writes, err = s.connect(postgres.New(postgres.Config{Conn: stdlib.OpenDB(*config)}), 2); err != nil {
		return err
	}
	s.reads, err = s.connect(postgres.New(postgres.Config{Conn: stdlib.OpenDB(*config)}), 8)
	return err
}

func (s *Store) connect(dialect gorm.Dialector, conns int) (*gorm.DB, error) {
	db, err := gorm.Open(dialect, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)
	s.pools = append(s.pools, pool)
	return db, nil
}

// Close finishes the writes that wait, then disconnects.
func (s *Store) Close() error {
	if s.writer != nil {
		s.writer.stop()
	}
	if s.listeners != nil {
		s.listeners.Close()
	}
	var errs []error
	for _, pool := range s.pools {
		errs = append(errs, pool.Close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Unlock())
	}
	return errors.Join(errs...)
}

// Now reads the store's clock.
func (s *Store) Now() core.Time { return core.At(s.clock.Now()) }

// CheckIntegrity reads a whole SQLite file for damage.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	var verdict string
	if err := s.reads.WithContext(ctx).Raw("PRAGMA quick_check(1)").Scan(&verdict).Error; err != nil || verdict == "ok" {
		return err
	}
	return fmt.Errorf("the file is damaged: %s", verdict)
}

// Shared reports whether other servers may be using the database too.
func (s *Store) Shared() bool { return s.postgres }

// Refresh learns of changes that other processes made.
func (s *Store) Refresh(ctx context.Context) error {
	var version int64
	var lastIDs string
	db := s.reads
	if s.postgres {
		// Slow queries may fill the read pool, and a revoked token must not wait for them.
		db = s.writes
	}
	if err := db.WithContext(ctx).Raw("SELECT config_version, last_ids FROM meta").Row().Scan(&version, &lastIDs); err != nil {
		return err
	}
	s.sawVersion(version)
	if s.Shared() && s.lastIDs.Swap(lastIDs) != lastIDs {
		s.Feed.AnnounceAll()
	}
	return nil
}

func (s *Store) sawVersion(version int64) {
	for {
		known := s.version.Load()
		if version <= known || s.version.CompareAndSwap(known, version) {
			return
		}
	}
}
