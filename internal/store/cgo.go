//go:build cgo

package store

// ErrNoSQLite says why this build cannot open SQLite. It is nil if it can.
var ErrNoSQLite error
