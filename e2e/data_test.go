package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/store/storetest"
)

// succeed runs a command that must exit with 0.
func succeed(t *testing.T, program apitest.Program, args ...string) apitest.Exit {
	exit := program.Run(t, args...)
	require.Zero(t, exit.Code, "%s: %s", args, exit.Stderr)
	return exit
}

func TestABackupUnderLoadRestoresWhole(t *testing.T) {
	for _, way := range []string{"SQLite to SQLite", "SQLite to PostgreSQL", "PostgreSQL to SQLite", "PostgreSQL to PostgreSQL"} {
		t.Run(way, func(t *testing.T) {
			if strings.Contains(way, "PostgreSQL") {
				needPostgres(t)
			}
			source := rouse(t)
			target := source.With("ROUSE_DATA="+t.TempDir(), "ROUSE_DATABASE_URL="+storetest.URL(t))
			if strings.HasPrefix(way, "SQLite") {
				source = source.With(onSQLite)
			}
			if strings.HasSuffix(way, "SQLite") {
				target = target.With(onSQLite)
			}
			r := startRig(t, source, 1)
			load, file := r.load(50), filepath.Join(t.TempDir(), "backup.db")
			load.await(40)
			before := load.receipts()
			succeed(t, source, "backup", file)
			load.await(10)
			load.stop()
			key := strings.TrimSpace(succeed(t, source, "export-key").Stdout)
			r.last().Kill()
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			assert.False(t, strings.Contains(string(content), key) || strings.Contains(string(content), r.door.Secret))

			assert.Contains(t, succeed(t, target, "restore", file).Stdout, "key is missing")
			r.stuck.answer.Store(true)
			s := target.With(withToken, "ROUSE_SECRET_KEY="+key).Start(t, "serve")
			r.servers[0], r.db, r.shared = s, storetest.Connect(t, placeOf(target)), placeOf(target).URL != ""
			requireStored(s, before)
			held := r.count("runs WHERE status = 'HELD'")
			assert.Equal(t, r.count("runs WHERE completed_at IS NULL"), held)
			assert.Positive(t, held)
			s.Do(`mutation { release_runs(agent_id: 1) }`, nil)

			// Sending everything again fills in what came after the backup, and doubles nothing before it.
			again := newSenders(t, r.door, s)
			for id := range load.receipts() {
				again.deliver(t.Context(), id)
			}
			r.verify(again)
		})
	}
}

func TestMigrateDBAndResetKeyFromTheCommandLine(t *testing.T) {
	needPostgres(t)
	program := rouse(t, withToken)
	lite := program.With(onSQLite)
	assert.Contains(t, program.Run(t, "migrate-db").Stderr, "no database in")
	s := lite.Start(t, "serve")
	s.Connector("TOKEN")
	s.Stop()
	assert.Contains(t, lite.Run(t, "migrate-db").Stderr, "--database-url")
	assert.Regexp(t, `connectors +1 rows`, succeed(t, program, "migrate-db").Stderr)

	elsewhere := program.With("ROUSE_DATA=" + t.TempDir())
	assert.Contains(t, elsewhere.Run(t, "serve").Stderr, "rouse reset-key")
	assert.Contains(t, elsewhere.Run(t, "reset-key").Stderr, "--lose-secrets")
	assert.Contains(t, succeed(t, elsewhere, "reset-key", "--lose-secrets").Stdout, "connector 1: secret")
	assert.Len(t, elsewhere.Start(t, "serve").Do(`{ connectors { id } }`, nil).Array(), 1)
}
