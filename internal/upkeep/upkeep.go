// Package upkeep holds what operators do to a database as a whole: back it up, restore it and move it.
package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"rouse/internal/core"
	"rouse/internal/deliver"
	"rouse/internal/dispatch"
	"rouse/internal/source/schedule"
	"rouse/internal/store"
)

// Progress is told how many rows of a table have been copied.
type Progress func(table string, rows int)

var quiet = slog.New(slog.DiscardHandler)

// with runs fn on an open store.
func with(ctx context.Context, opts store.Options, fn func(*store.Store) error) (err error) {
	s, err := store.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return fn(s)
}

// inScratch runs fn with a private folder in dir, from which a finished file can be moved into place.
func inScratch(dir string, fn func(scratch string) error) error {
	scratch, err := os.MkdirTemp(dir, ".rouse-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return fn(scratch)
}

func absent(path, advice string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("%s already exists; %s", path, advice), err)
	}
	return nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// keepSyncing sends files to the disk as they grow, until stop. One sync at the end would hold up a server's commits for seconds.
func keepSyncing(paths ...string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var syncing sync.WaitGroup
	syncing.Go(func() {
		for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
			for _, path := range paths {
				_ = syncPath(path) // It may not exist yet, and publish reports a failure.
			}
		}
	})
	return func() {
		cancel()
		syncing.Wait()
	}
}

// publish gives a finished file its name, once it is whole on disk.
func publish(from, to string) error {
	// SQLite reports no error if, on closing, it cannot move its log into the file.
	if err := absent(from+"-wal", "the database could not be written whole; is the disk full?"); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(from, 0o600), syncPath(from)); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncPath(filepath.Dir(to))
}

// Backup writes a database, as it is at one instant, to a new SQLite file. Servers may be using it.
// The file holds secrets encrypted, and not their key.
func Backup(ctx context.Context, source store.Options, path string, progress Progress) error {
	if err := absent(path, "give the backup a new name"); err != nil {
		return err
	}
	source.Guest, source.Keyless = true, true
	return with(ctx, source, func(s *store.Store) error {
		return inScratch(filepath.Dir(path), func(scratch string) (err error) {
			file := filepath.Join(scratch, store.FileName)
			defer keepSyncing(file, file+"-wal")()
			if s.Shared() {
				err = with(ctx, store.Options{Dir: scratch, Keyless: true, Clock: source.Clock}, func(lite *store.Store) error {
					return s.CopyTo(ctx, lite, progress)
				})
			} else {
				err = s.Snapshot(ctx, file)
			}
			if err != nil {
				return err
			}
			return publish(file, path)
		})
	})
}

// Restore fills an empty database from a backup, and counts the runs that it held.
// It needs no key. Until it has succeeded, the target stays empty.
func Restore(ctx context.Context, target store.Options, path string, progress Progress) (held int, err error) {
	file := filepath.Join(target.Dir, store.FileName)
	if target.URL == "" {
		for _, name := range []string{file, file + "-wal"} {
			if err := absent(name, "restore into a folder with no database, or move that one away first"); err != nil {
				return 0, err
			}
		}
	}
	if err := os.MkdirAll(target.Dir, 0o700); err != nil {
		return 0, err
	}
	err = inScratch(target.Dir, func(scratch string) error {
		staged := filepath.Join(scratch, store.FileName)
		if err := copyFile(path, staged); err != nil {
			return err
		}
		err := with(ctx, store.Options{Dir: scratch, Keyless: true, Existing: true, Clock: target.Clock}, func(s *store.Store) (err error) {
			if err := s.CheckIntegrity(ctx); err != nil {
				return err
			}
			if held, err = settle(ctx, s); err != nil || target.URL == "" {
				return err
			}
			target.Keyless = true
			return with(ctx, target, func(shared *store.Store) error { return s.CopyTo(ctx, shared, progress) })
		})
		if err != nil {
			return fmt.Errorf("restore %s: %w", path, err)
		}
		if target.URL != "" {
			return nil
		}
		return publish(staged, file)
	})
	return held, err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// settle keeps a restored server from repeating what the original may have done since the backup.
func settle(ctx context.Context, s *store.Store) (held int, err error) {
	const since = "restored from a backup, and it may have happened since; "
	// The ticks and groups that came due meanwhile record PAUSED.
	dispatcher := dispatch.New(s, quiet)
	dispatcher.Refusal = "the database was " + since + "fire_trigger or replay_events runs it now"
	if err := (schedule.Source{Store: s, Dispatcher: dispatcher}).FireDue(ctx, s.Now().Std()); err != nil {
		return 0, err
	}
	if err := dispatcher.CloseGroups(ctx, core.Never.Std()); err != nil {
		return 0, err
	}
	err = s.Write(ctx, func(tx *store.Tx) error {
		replies, err := tx.PendingReplies()
		for _, reply := range replies {
			reply.State, reply.NextAttemptAt, reply.Reason = core.ReplyFailed, 0, "it was "+since+"send it with resend_reply"
			err = errors.Join(err, tx.SaveReply(reply))
		}
		if err == nil {
			held, err = tx.HoldUnfinished(core.HoldRestored, "this run was "+since+"use release_runs or drop_runs")
		}
		return err
	})
	return held, err
}

// Move copies a SQLite database, whose server must be stopped, into an empty PostgreSQL one.
func Move(ctx context.Context, source store.Options, url string, progress Progress) error {
	source.Keyless, source.Existing = true, true
	return with(ctx, source, func(lite *store.Store) error {
		return with(ctx, store.Options{URL: url, Keyless: true, Clock: source.Clock}, func(shared *store.Store) error {
			if err := lite.CopyTo(ctx, shared, progress); err != nil {
				return err
			}
			// River's tables differ between the two, so the replies that wait get new jobs.
			jobs, err := shared.NewJobs(ctx, quiet)
			if err != nil {
				return err
			}
			deliverer := deliver.New(deliver.Options{Store: shared, Jobs: jobs, Clock: source.Clock, Log: quiet})
			return shared.Write(ctx, func(tx *store.Tx) error {
				replies, err := tx.PendingReplies()
				for _, reply := range replies {
					err = errors.Join(err, deliverer.Resend(tx, reply))
				}
				return err
			})
		})
	})
}

// Key gives a database's encryption key. Servers may be using it.
func Key(ctx context.Context, opts store.Options) (key core.Secret, err error) {
	opts.Guest = true
	err = with(ctx, opts, func(s *store.Store) error {
		key = s.Key()
		return nil
	})
	return key, err
}

// ResetKey makes a database whose key is lost usable again, and lists the secrets that must be set anew.
func ResetKey(ctx context.Context, opts store.Options) (lost []string, err error) {
	opts.Keyless, opts.Existing = true, true
	err = with(ctx, opts, func(s *store.Store) (err error) {
		lost, err = s.Rekey(ctx, opts)
		return err
	})
	return lost, err
}
