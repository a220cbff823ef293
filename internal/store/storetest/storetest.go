// Package storetest gives tests a database of their own: SQLite, or a schema on the PostgreSQL
// server that ROUSE_TEST_POSTGRES names.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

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

// Open gives an empty store that closes with the test.
func Open(t testing.TB, clock clockwork.Clock) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), store.Options{Dir: t.TempDir(), URL: URL(t), Clock: clock})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}
