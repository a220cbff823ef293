package server_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/store"
	"rouse/internal/store/storetest"
	"rouse/internal/upkeep"
	"rouse/server"
)

func noProgress(string, int) {}

// ownRows is a database without the tables of River and goose.
func ownRows(t *testing.T, place store.Options) map[string][]string {
	contents := storetest.Contents(t, place)
	maps.DeleteFunc(contents, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "river") || strings.HasPrefix(name, "goose") || strings.HasPrefix(name, "sqlite")
	})
	return contents
}

func TestRestoreHoldsWhatMayHaveHappenedSince(t *testing.T) {
	h := start(t)
	tools := h.unfinishedWork()
	h.wake("1", "kit__hang {}")
	<-tools.hung
	h.Trigger("2", "schedule-ref", vars{"cron": "* * * * *"})
	h.do(`mutation { pause_trigger(node_id: 3) { paused } }`)
	file := filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, upkeep.Backup(t.Context(), h.config.Options(), file, noProgress))
	key, err := upkeep.Key(t.Context(), h.config.Options())
	require.NoError(t, err)

	target := storetest.Place(t, clockwork.NewFakeClockAt(time.Now().Add(10*time.Minute)))
	held, err := upkeep.Restore(t.Context(), target, file, noProgress)
	require.NoError(t, err)
	assert.Equal(t, 3, held)
	_, err = upkeep.Restore(t.Context(), target, file, noProgress)
	assert.Regexp(t, "already exists|is in use", err)

	restored := start(t, func(c *server.Config) {
		c.Database = server.Database{Data: target.Dir, DatabaseURL: target.URL, SecretKey: key}
	})
	assert.Equal(t, []string{"COMPLETED", "HELD", "HELD", "HELD"}, restored.statuses("1"))
	assert.Regexp(t, "FAILED.*restored from a backup", restored.do(`{ replies { items { state reason } } }`).Raw)
	for _, node := range []string{"2", "3"} {
		assert.Contains(t, restored.do(`{ events(node_id: %s, outcome: PAUSED) { items { decisions { reason } } } }`, node).Raw, "restored from a backup")
	}

	restored.do(`mutation { release_runs(agent_id: 1) }`)
	assert.Regexp(t, "interrupted", restored.ended("6").Get("summary").String())
	assert.Equal(t, 1, tools.Calls("hang"), "a call that was under way is not made again")
	restored.decide(restored.approval(1), true)
	assert.Equal(t, "Got: deployed", restored.ended("2").Get("summary").String())
}

func TestRestoreRefusesWhatIsNoWholeBackup(t *testing.T) {
	h := start(t)
	h.ended(h.wake(h.dryAgent(), "Go"))
	file := filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, upkeep.Backup(t.Context(), h.config.Options(), file, noProgress))
	assert.ErrorContains(t, upkeep.Backup(t.Context(), h.config.Options(), file, noProgress), "already exists")
	whole, err := os.ReadFile(file)
	require.NoError(t, err)

	target := storetest.Place(t, clockwork.NewRealClock())
	restore := func(content []byte) error {
		require.NoError(t, os.WriteFile(file, content, 0o600))
		_, err := upkeep.Restore(t.Context(), target, file, noProgress)
		return err
	}
	assert.ErrorContains(t, restore(nil), "not a database of Rouse's")
	assert.ErrorContains(t, restore([]byte(strings.Repeat("some text\n", 100))), "not a database")
	assert.Regexp(t, "malformed|damaged", restore(whole[:len(whole)/2]))
	assert.NoError(t, restore(whole), "the failures left the target empty")
}

func TestMoveCopiesEveryRow(t *testing.T) {
	url := storetest.URL(t)
	if url == "" {
		t.Skip("ROUSE_TEST_POSTGRES names no server")
	}
	h := start(t, func(c *server.Config) { c.DatabaseURL = "" })
	h.unfinishedWork()
	assert.ErrorContains(t, upkeep.Move(t.Context(), h.config.Options(), url, noProgress), "already using")
	h.stop()
	copied := map[string]int{}
	require.NoError(t, upkeep.Move(t.Context(), h.config.Options(), url, func(table string, rows int) { copied[table] = rows }))
	assert.Equal(t, 4, copied["sessions"])
	assert.ErrorContains(t, upkeep.Move(t.Context(), h.config.Options(), url, noProgress), "is in use")

	// The reply that waits has a new job, and so a new round.
	before, after := ownRows(t, h.place()), ownRows(t, store.Options{URL: url})
	assert.Len(t, after["replies"], 1)
	after["replies"] = before["replies"]
	assert.Equal(t, before, after)

	h.config.DatabaseURL = url
	h.restart()
	h.log.Await(t, 2, "reply delayed")
	h.decide(h.approval(1), true)
	assert.Equal(t, "Got: deployed", h.ended("2").Get("summary").String())
}

func TestALostKeyCostsOnlyTheSecrets(t *testing.T) {
	w := startSlack(t, true)
	w.unfinishedWork()
	door := w.Connector("TOKEN")
	token := w.do(`mutation { create_token(name: "Wall", role: ADMIN) { token } }`).Get("token").String()
	w.stop()
	_, err := upkeep.ResetKey(t.Context(), w.config.Options())
	assert.ErrorContains(t, err, "nothing is lost")

	require.NoError(t, os.Remove(filepath.Join(w.config.Data, "secret.key")))
	before := ownRows(t, w.place())
	lost, err := upkeep.ResetKey(t.Context(), w.config.Options())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{
		"provider 1: api_key", "connector 1: secret", "connector 1: slack_bot_token", "connector 1: slack_app_token",
		"connector 2: secret", "connector 3: secret", "trigger 1: reply_secret",
	}, lost)
	after := ownRows(t, w.place())
	for _, table := range []string{"meta", "providers", "connectors", "triggers"} {
		assert.Len(t, after[table], len(before[table]))
		after[table] = before[table]
	}
	assert.Equal(t, before, after)
	assert.Zero(t, w.number("SELECT count(*) FROM connectors WHERE slack_bot_token || slack_app_token <> ''"), "no made-up token goes to Slack")

	w.restart()
	w.Token = token
	assert.Equal(t, http.StatusUnauthorized, w.post(door, "", `{}`).Status)
	door.Secret = ""
	assert.Equal(t, http.StatusUnauthorized, w.post(door, "", `{}`).Status)
	door.Secret = w.do(`mutation { rotate_connector_secret(id: %s) { secret } }`, door.ID).Get("secret").String()
	assert.Equal(t, http.StatusOK, w.post(door, "", `{}`).Status)
}
