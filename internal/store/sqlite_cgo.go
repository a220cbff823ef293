//go:build cgo

package store

import (
	"database/sql"

	"github.com/mattn/go-sqlite3"
)

// writerDriver adds the settings that the driver's DSN has no key for.
const writerDriver = "sqlite3 writer"

func init() {
	sql.Register(writerDriver, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// A batch's INSERT keeps an undo journal, which would spill into a file. Rarer checkpoints copy
		// a busy page once for many commits. Neither makes a commit less durable.
		_, err := conn.Exec("PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864", nil)
		return err
	}})
}
