//go:build !cgo

package store

// writerDriver is the stub that the driver registers without cgo.
const writerDriver = "sqlite3"
