package server_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/source/slack/slacktest"
)

func (w *workspace) health() gjson.Result {
	return w.do(`{ connectors { health { state reason degraded_since last_event_at missing_scopes last_error } } }`).Get("0.health")
}

func (w *workspace) update(input string) string {
	return fmt.Sprintf(`mutation { update_connector(id: %s, input: {%s}) { slack { socket_mode } health { state missing_scopes } } }`, w.door.ID, input)
}

func TestSlackTokensAreCheckedWhenSaved(t *testing.T) {
	slack, h := slacktest.New(t), start(t)
	with := func(changes vars) vars {
		input := slack.Connector(true)
		maps.Copy(input, changes)
		return vars{"input": input}
	}
	for says, changes := range map[string]vars{
		"^bot_token: .*invalid_auth":      {"bot_token": "xoxb-wrong"},
		"^app_token: .*invalid_auth":      {"app_token": "xapp-wrong"},
		"^bot_token: must be the Bot":     {"bot_token": slacktest.AppToken, "app_token": slacktest.BotToken},
		"^bot_token: must be":             {"bot_token": nil},
		"^app_token: must be an app":      {"app_token": slacktest.BotToken},
		"^bot_token: .*404":               {"api_url": slack.APIURL + "more/"},
		"^scheme: ":                       {"scheme": "GITHUB"},
		"^kind: .*only a SLACK connector": {"kind": "WEBHOOK"},
	} {
		message := h.Fail(invalid, createConnector, with(changes))
		assert.Regexp(t, says, message)
		assert.NotRegexp(t, `(xoxb|xapp)-\w`, message)
	}
	slack.Script("auth.test", slacktest.Fault{Status: http.StatusBadGateway})
	assert.Contains(t, h.Fail(string(core.CodeUpstream), createConnector, with(nil)), "nothing was saved")
	checks := slack.Calls("auth.test")
	h.as(h.do(`mutation { create_token(name: "Op", role: OPERATOR) { token } }`).Get("token").String()).Fail(forbidden, createConnector, with(nil))
	assert.Equal(t, checks, slack.Calls("auth.test"))
	assert.Empty(t, h.do(`{ connectors { id } }`).Array())

	h.Do(createConnector, with(vars{"bot_token": " " + slacktest.BotToken + "\n", "api_url": slack.APIURL[:len(slack.APIURL)-1]}))
	assert.JSONEq(t, fmt.Sprintf(`{"team":"Acme","bot_user_id":"U0BOT","socket_mode":true,"api_url":%q}`, slack.APIURL),
		h.do(`{ connectors { slack { team bot_user_id socket_mode api_url } } }`).Get("0.slack").Raw)
}

func TestSlackTokensStaySecret(t *testing.T) {
	w := startSlack(t, true)
	w.route(w.door, w.dryAgent(), vars{})
	_, event := w.mention(slacktest.Message{Text: "is " + slacktest.BotToken + " or " + slacktest.AppToken + " mine?"})
	assert.Equal(t, "is [redacted] or [redacted] mine?", w.prompt(event))
	w.log.Await(t, 1, "reply sent")
	w.slack.Script("chat.postMessage", slacktest.Fault{Error: "no_use_for_" + slacktest.BotToken})
	w.mention(slacktest.Message{Text: "more"})
	w.log.Await(t, 1, "reply failed")
	w.stop()
	everything := w.stored() + w.log.String()
	assert.Contains(t, everything, "no_use_for_[redacted]")
	for _, secret := range []string{slacktest.BotToken, slacktest.AppToken, slacktest.SigningSecret, "the-verification-token"} {
		assert.NotContains(t, everything, secret)
	}
}

func TestSlackSocketsFollowTheConfiguration(t *testing.T) {
	other := slacktest.New(t)
	w := startSlack(t, true)
	w.Do(w.update(`name: "Renamed"`), nil)
	moved := fmt.Sprintf(`api_url: %q`, other.APIURL)
	assert.Contains(t, w.Fail(invalid, w.update(moved), nil), "bot_token: must be given again")
	moved += fmt.Sprintf(`, bot_token: %q`, slacktest.BotToken)
	assert.Contains(t, w.Fail(invalid, w.update(moved), nil), "app_token: must be given again")
	assert.Zero(t, other.Calls("auth.test"))

	appToken := fmt.Sprintf(`app_token: %q`, slacktest.AppToken)
	w.Do(w.update(moved+", "+appToken), nil)
	w.slack.AwaitSockets(1, 0)
	other.AwaitSockets(1, 1)
	assert.JSONEq(t, `{"slack":{"socket_mode":false},"health":{"state":"CONNECTED","missing_scopes":[]}}`, w.Do(w.update(`app_token: ""`), nil).Raw)
	other.AwaitSockets(1, 0)
	w.Do(w.update(appToken), nil)
	other.AwaitSockets(2, 1)
	w.do(`mutation { delete_connector(id: %s) { success } }`, w.door.ID)
	other.AwaitSockets(2, 0)
}

func TestSlackSilentSocketIsReplaced(t *testing.T) {
	clock, down := newClock(), make(chan struct{})
	w := startSlack(t, true, clock.use)
	w.route(w.door, w.dryAgent(), vars{})
	for range 2 {
		clock.Advance(20 * time.Second)
		w.slack.Ping()
	}
	assert.Equal(t, "CONNECTED", w.health().Get("state").String(), "pings keep it alive")

	w.slack.Script("apps.connections.open", slacktest.Fault{Hold: down})
	w.slack.Silence()
	clock.Advance(31 * time.Second)
	w.log.Await(t, 1, "slack socket lost", "silent")
	health := w.health()
	assert.Equal(t, "DEGRADED", health.Get("state").String())
	assert.Contains(t, health.Get("reason").String(), "silent for 30s")
	assert.Equal(t, "2030-01-07T08:01:11Z", health.Get("degraded_since").String())

	connected := w.timesConnected()
	close(down)
	w.log.Await(t, connected+1, "slack connected")
	w.mention(slacktest.Message{Text: "still there?"})
	assert.Contains(t, w.slack.AwaitPosts(1)[0].Text, "still there?")
	health = w.health()
	assert.Equal(t, "CONNECTED", health.Get("state").String())
	assert.Equal(t, "2030-01-07T08:01:11Z", health.Get("last_event_at").String())
	w.slack.AwaitSockets(2, 1)
}

func (w *workspace) timesConnected() int { return strings.Count(w.log.String(), "slack connected") }

func TestSlackRefreshOpensTheNextSocketFirst(t *testing.T) {
	w := startSlack(t, true)
	w.route(w.door, w.dryAgent(), vars{})
	hangUp := w.slack.Disconnect("warning")
	w.slack.AwaitSockets(2, 2)
	hangUp()
	_, event := w.mention(slacktest.Message{Text: "hi"})
	assert.Equal(t, []string{"STARTED"}, outcomes(event))
	assert.Empty(t, w.health().Get("last_error").String())

	w.slack.Script("apps.connections.open", slacktest.Fault{Error: "internal_error"})
	w.slack.Disconnect("link_disabled")
	w.log.Await(t, 1, "slack socket lost", "Socket Mode switched off")
	w.log.Await(t, 2, "slack connected")
	assert.Equal(t, "cannot open a socket: Slack answered internal_error", w.health().Get("last_error").String())
}

func TestSlackHealthFollowsTheToken(t *testing.T) {
	clock := newClock()
	w := startSlack(t, false, clock.use)
	w.slack.Grant("app_mentions:read", "chat:write", "channels:read", "groups:read", "channels:history", "groups:history")
	assert.JSONEq(t, `{"state":"CONNECTED","missing_scopes":["files:read"]}`, w.Do(w.update(fmt.Sprintf(`bot_token: %q`, slacktest.BotToken)), nil).Get("health").Raw)

	w.stop()
	w.slack.Revoke(true)
	w.restart()
	w.log.Await(t, 1, "slack degraded", "token_revoked")
	assert.Equal(t, "DEGRADED", w.health().Get("state").String())
	w.slack.Revoke(false)
	clock.Advance(30 * time.Second)
	w.log.Await(t, 1, "slack connected")
	assert.Contains(t, w.health().Get("last_error").String(), "token_revoked")

	w.slack.Grant("app_mentions:read")
	clock.Advance(5 * time.Minute)
	w.log.Await(t, 1, "slack degraded", "lacks the scope chat:write")
}

func TestSlackSignaturesAndHandshake(t *testing.T) {
	w := startSlack(t, false)
	const body = `{"type":"url_verification","token":"old","challenge":"c-123"}`
	send := func(secret string, age time.Duration) (int, string) {
		res := w.Send(http.MethodPost, w.hookURL(), body, slacktest.Signature(secret, body, time.Now().Add(-age))...)
		return res.Status, res.Get("challenge").String()
	}
	for reason, refused := range map[string]func() (int, string){
		"does not match": func() (int, string) { return send("another secret", 0) },
		"stale":          func() (int, string) { return send(slacktest.SigningSecret, 6*time.Minute) },
	} {
		status, challenge := refused()
		assert.Equal(t, http.StatusUnauthorized, status)
		assert.Empty(t, challenge)
		assert.Equal(t, []string{"BAD_SIGNATURE"}, outcomes(w.lastEvent()))
		assert.Contains(t, w.lastEvent().Get("decisions.0.reason").String(), reason)
	}
	assert.Empty(t, w.health().Get("last_event_at").String())
	status, challenge := send(slacktest.SigningSecret, 0)
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, "c-123", challenge)
}

func TestSlackManifests(t *testing.T) {
	w := startSlack(t, false)
	manifest := func(query, path string) gjson.Result {
		text := w.Do(query, nil).Get(path).String()
		require.True(t, gjson.Valid(text), text)
		return gjson.Parse(text)
	}
	socket := manifest(`{ slack_manifest(name: "CI Doctor!") }`, "@this")
	assert.Equal(t, "ci-doctor", socket.Get("features.bot_user.display_name").String())
	assert.True(t, socket.Get("settings.socket_mode_enabled").Bool())
	assert.JSONEq(t, `{"bot_events":["app_mention"]}`, socket.Get("settings.event_subscriptions").Raw)
	assert.Contains(t, texts(socket, "oauth_config.scopes.bot"), "chat:write")
	assert.False(t, manifest(`{ slack_manifest(socket_mode: false) }`, "@this").Get("settings.event_subscriptions").Exists())
	assert.Equal(t, w.hookURL(), manifest(`{ connectors { slack { manifest } } }`, "0.slack.manifest").Get("settings.event_subscriptions.request_url").String())
}
