package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/source/slack/slacktest"
	"rouse/internal/store/storetest"
	"rouse/server"
)

func TestSlackEventsThatAreNotStoredAreNotAcknowledged(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		w.route(w.door, w.dryAgent(), vars{})
		db := storetest.Connect(t, w.place())
		rename := func(from, to string) {
			_, err := db.Exec("ALTER TABLE " + from + " RENAME TO " + to)
			require.NoError(t, err)
		}
		e, refused := w.slack.Event(w.slack.Write(slacktest.Message{Text: slacktest.Mention + "hi"}), nil), ""
		rename("claims", "hidden")
		if socketMode {
			refused = w.slack.Push(e)
			w.log.Await(t, 1, "slack event not acknowledged")
		} else {
			assert.Equal(t, http.StatusServiceUnavailable, w.slack.Request(w.hookURL(), e, w.now()))
		}
		rename("hidden", "claims")
		e.Retry = 1
		assert.Equal(t, []string{"STARTED"}, outcomes(w.send(e)))
		assert.False(t, w.slack.Acked(refused))
	})
}

func TestSlackReplicasShareMentionsAndHealth(t *testing.T) {
	w := startSlack(t, true)
	if w.config.DatabaseURL == "" {
		t.Skip("only PostgreSQL carries replicas")
	}
	w.route(w.door, w.dryAgent(), vars{})
	m, _ := w.mention(slacktest.Message{Text: "hi"})
	w.log.Await(t, 1, "reply sent")
	other := *w
	other.harness = start(t, func(config *server.Config) { config.Database = w.config.Database })
	w.slack.AwaitSockets(2, 2)
	assert.Equal(t, []string{"DUPLICATE"}, outcomes(other.send(w.slack.Event(m, nil))), "the newer socket gets the repeat")

	w.stop()
	w.slack.AwaitSockets(2, 1)
	assert.Equal(t, "CONNECTED", other.health().Get("state").String())
	other.mention(slacktest.Message{Text: "more", Thread: m.TS})
	w.slack.AwaitPosts(2)
	assert.Equal(t, 1, other.sessionCount())
}
