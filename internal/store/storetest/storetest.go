// Package storetest gives tests a database of their own: SQLite, or a schema on the PostgreSQL
// server that ROUSE_TEST_POSTGRES names.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/store"
)

// URL gives the address of an empty PostgreSQL schema, or "" when tests run on SQLite.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("ROUSE_TEST_POSTGRES")
	if server == "" {
		return ""
	}
	admin, err := sql.Open("pgx", server)
	require.NoError(t, err)
	name := "test_" + strings.ToLower(rand.Text())
	_, err = admin.Exec("CREATE SCHEMA " + name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec("DROP SCHEMA " + name + " CASCADE")
		require.NoError(t, err)
		require.NoError(t, admin.Close())
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	query := address.Query()
	query.Set("search_path", name)
	address.RawQuery = query.Encode()
	return address.String()
}

// Place says where an empty database is.
func Place(t testing.TB, clock clockwork.Clock) store.Options {
	t.Helper()
	return store.Options{Dir: t.TempDir(), URL: URL(t), Clock: clock}
}

// Open gives an empty store that closes with the test.
func Open(t testing.TB, clock clockwork.Clock) *store.Store {
	t.Helper()
	return OpenAt(t, Place(t, clock))
}

// OpenAt is Open for a database that a test opens more than once.
func OpenAt(t testing.TB, place store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), place)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// Connect gives a connection that goes round the store, to look at a database or to damage it.
func Connect(t testing.TB, place store.Options) *sql.DB {
	t.Helper()
	driver, address := "pgx", place.URL
	if address == "" {
		driver, address = "sqlite3", filepath.Join(place.Dir, "rouse.db")
	}
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Agent stores an active agent with the default limits.
func Agent(t testing.TB, s *store.Store, name string) *core.Agent {
	t.Helper()
	agent := &core.Agent{State: core.AgentActive, Profile: core.Profile{Name: name}, Limits: core.DefaultLimits, VersionID: 1}
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
		agent.ID, agent.CreatedAt, agent.UpdatedAt = store.NewID[core.Agent](tx), tx.Now, tx.Now
		return tx.Create(agent)
	}))
	return agent
}

// Get gives a row that must exist.
func Get[T any](t testing.TB, s *store.Store, id core.ID) *T {
	t.Helper()
	row, err := store.Get[T](s.Read(t.Context()), id)
	require.NoError(t, err)
	require.NotNil(t, row)
	return row
}

// All gives every row of a noun, oldest first.
func All[T any](t testing.TB, s *store.Store) []*T {
	t.Helper()
	rows, err := store.All[T](s.Read(t.Context()))
	require.NoError(t, err)
	return rows
}
