package server_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/internal/store/storetest"
)

// stored gives the bytes of the data folder and, on PostgreSQL, the text of every row.
func (h *harness) stored() string {
	var all strings.Builder
	files, err := filepath.Glob(filepath.Join(h.config.Data, "*"))
	require.NoError(h.t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(h.t, err)
		all.Write(content)
	}
	if h.config.DatabaseURL != "" {
		var rows string
		require.NoError(h.t, storetest.Connect(h.t, h.place()).QueryRow(`SELECT schema_to_xml(current_schema(), true, false, '')::text`).Scan(&rows))
		all.WriteString(rows)
	}
	return all.String()
}

func TestSecretsAreNowhereToBeRead(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Status: http.StatusUnauthorized, Error: "wrong key " + modelKey}))
	agent, door := h.Agent("Doctor", nil), h.Connector("GITLAB")
	token := h.do(`mutation { create_token(name: "CI", role: READER) { token } }`).Get("token").String()
	h.route(door, agent, vars{"prompt": "{headers.X-Gitlab-Token?} {headers.cookie?} {headers.authorization?} {query.token?} {body}"})
	h.route(door, agent, vars{"prompt": "{headers.X-Gitlab-Token}"})
	h.route(door, agent, vars{"filter": "echo = other"})
	body := fmt.Sprintf(`{"note":"plain-words","echo":%q,"object_attributes":{"variables":[{"key":"K","value":"variable-value"}]}}`, door.Secret)
	var replies string
	for _, c := range [][2]string{{"", door.Secret}, {"/" + door.Secret, door.Secret}, {"/" + door.Secret, door.Secret + "x"}} {
		replies += h.Send(http.MethodPost, door.URL+c[0]+"?token=url-token", body,
			"X-Gitlab-Token", c[1], "Cookie", "id=cookie-value", "Authorization", "Bearer bearer-value").Body
	}
	assert.Contains(t, h.ended("1").Get("outcome_reason").String(), "wrong key")
	require.Len(t, model.Calls(), 1)
	assert.Equal(t, modelKey, model.Calls()[0].APIKey)

	api := h.do(`{ events { items { path delivery_id body headers query decisions { outcome reason } } } }`).Raw + h.run("1").Raw +
		h.do(`{ sessions { items { prompt messages { text } } } }`).Raw + h.do(`{ connectors { secret url header } }`).Raw
	assert.Subset(t, strings.Split(api, `"`), []string{"STARTED", "TEMPLATE_ERROR", "FILTERED", "NO_ROUTE", "BAD_SIGNATURE"})
	// Stopping first keeps this process from dropping SQLite's file locks by reading the files.
	h.stop()
	for place, c := range map[string]struct{ text, control string }{
		"API": {api, "plain-words"}, "replies": {replies, "event_id"}, "log": {h.log.String(), "wrong key"},
		"prompt": {model.Calls()[0].Last().Text, "plain-words"}, "database": {h.stored(), "plain-words"},
	} {
		assert.True(t, strings.Contains(c.text, c.control), "the %s lacks %s", place, c.control)
		for _, secret := range []string{door.Secret, modelKey, token, adminToken, "variable-value", "cookie-value", "bearer-value", "url-token"} {
			assert.False(t, strings.Contains(c.text, secret), "the %s holds %s", place, secret)
		}
	}
}

func TestRedactPathsBindTheNextEvent(t *testing.T) {
	h := start(t)
	door := h.Connector("TOKEN")
	h.route(door, h.dryAgent(), vars{})
	const body = `{"users":[{"name":"a","pin":1234}]}`
	assert.Equal(t, body, h.prompt(h.event(h.post(door, "", body))))
	h.do(`mutation { update_connector(id: 1, input: {redact: ["users.*.pin"]}) { id } }`)
	event := h.event(h.post(door, "", body))
	assert.JSONEq(t, `{"users":[{"name":"a","pin":"[redacted]"}]}`, event.Get("body").String())
	assert.Equal(t, event.Get("body").String(), h.prompt(event))
}
