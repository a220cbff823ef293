package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

func assertRefused(t *testing.T, place store.Options, cause string) {
	t.Helper()
	_, err := store.Open(t.Context(), place)
	assert.ErrorContains(t, err, cause)
}

func TestIDsAreNeverReused(t *testing.T) {
	place := storetest.Place(t, clockwork.NewFakeClock())
	s := storetest.OpenAt(t, place)
	newest := storetest.Agent(t, s, "Gone")
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.Delete(newest) }))
	require.NoError(t, s.Close())
	assert.Greater(t, storetest.Agent(t, storetest.OpenAt(t, place), "Next").ID, newest.ID)
}

func TestSecretsOpenOnlyWithTheirKey(t *testing.T) {
	place := storetest.Place(t, clockwork.NewFakeClock())
	s := storetest.OpenAt(t, place)
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Create([]core.Provider{{ID: 1, APIKey: "plain-key", CreatedAt: tx.Now}, {ID: 2, APIKey: "plain-key", CreatedAt: tx.Now}})
	}))
	derived := s.Derive("purpose")
	assert.NotEqual(t, derived, s.Derive("another purpose"))
	assert.NotEqual(t, derived, open(t).Derive("purpose"))
	require.NoError(t, s.Close())

	var different int
	require.NoError(t, storetest.Connect(t, place).QueryRow("SELECT count(DISTINCT api_key) FROM providers WHERE api_key NOT LIKE '%plain-key%'").Scan(&different))
	assert.Equal(t, 2, different)

	file := filepath.Join(place.Dir, "secret.key")
	key, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.Remove(file))
	assertRefused(t, place, "key is missing")
	assert.NoFileExists(t, file)
	place.SecretKey = core.Secret(strings.Repeat("k", 31))
	assertRefused(t, place, "at least 32 characters")
	place.SecretKey += "k"
	assertRefused(t, place, "wrong encryption key")

	place.SecretKey = core.Secret(key)
	s = storetest.OpenAt(t, place)
	assert.Equal(t, "plain-key", string(storetest.Get[core.Provider](t, s, 2).APIKey))
	assert.Equal(t, derived, s.Derive("purpose"))
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	place := storetest.Place(t, clockwork.NewFakeClock())
	require.NoError(t, storetest.OpenAt(t, place).Close())
	db := storetest.Connect(t, place)
	// A start that went on would fill in the key check, and migrate River's tables.
	_, err := db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true); UPDATE meta SET key_check = ''; DELETE FROM river_migration")
	require.NoError(t, err)
	before := storetest.Contents(t, place)
	for _, place.Guest = range []bool{false, true} {
		assertRefused(t, place, "has format 9999")
	}
	assert.Equal(t, before, storetest.Contents(t, place))
}

func TestASQLiteFileHasOneOwner(t *testing.T) {
	place := store.Options{Dir: filepath.Join(t.TempDir(), "odd ?#% name"), Clock: clockwork.NewFakeClock()}
	guest := place
	guest.Guest = true
	assertRefused(t, guest, "no database in")

	owner := storetest.OpenAt(t, place)
	// The second refusal shows that the first left the owner's lock alone.
	assertRefused(t, place, "another rouse process")
	assertRefused(t, place, "another rouse process")
	storetest.Agent(t, storetest.OpenAt(t, guest), "From the guest")
	for _, name := range []string{"rouse.db", "rouse.db-wal", "secret.key"} {
		info, err := os.Stat(filepath.Join(place.Dir, name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm(), name)
	}
	require.NoError(t, owner.Close())
	assert.Len(t, storetest.All[core.Agent](t, storetest.OpenAt(t, place)), 1)
}

func TestAWrongDatabaseURLShowsNoPassword(t *testing.T) {
	_, err := store.Open(t.Context(), store.Options{URL: "postgres://rouse:hunter2@127.0.0.1:port/rouse"})
	require.ErrorContains(t, err, "--database-url")
	assert.NotContains(t, err.Error(), "hunter2")
}
