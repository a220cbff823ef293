//go:build !cgo

package store

import "errors"

// ErrNoSQLite says why this build cannot open SQLite. It is nil if it can.
var ErrNoSQLite = errors.New("this binary was built without cgo, so it has no SQLite: " +
	"install a C compiler and build it again with CGO_ENABLED=1, or use PostgreSQL with --database-url")
