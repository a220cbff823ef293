package server_test

import (
	"net/http"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/source/slack/slacktest"
	"rouse/server"
)

const createAlertChannel = `mutation { create_alert_channel(input: {name: "On call", %s}) { id secret } }`

// alertChannel makes one, and gives the way to wait for its next message.
func (h *harness) alertChannel() (next func() string) {
	url, requests := h.listen(func(http.ResponseWriter, *http.Request) {})
	verifier, err := standardwebhooks.NewWebhook(h.do(createAlertChannel, `url: "`+url+`"`).Get("secret").String())
	require.NoError(h.t, err)
	return func() string {
		request := <-requests
		require.NoError(h.t, verifier.VerifyIgnoringTimestamp(request.body, request.header))
		return string(request.body)
	}
}

func TestSilenceIsToldOnceAndItsEndToo(t *testing.T) {
	s := startStepped(t)
	told := s.alertChannel()
	s.hook(s.dryAgent(), vars{"filter": "wanted = true", "expect_event_every": "1h", "expect_run_every": "3h"})
	s.pass(59 * time.Minute)
	s.send(`{}`)
	s.pass(59 * time.Minute)
	assert.Empty(t, s.alerts())
	s.pass(2 * time.Minute)
	assert.Equal(t, []string{"alert.opened", "SILENCE", "1", "1"}, texts(gjson.Parse(told()), "[type,data.kind,data.agent_id,data.node_id]"))
	s.log.Await(t, 1, "reply sent")
	s.restart()
	s.pass(30 * time.Minute)
	s.send(`{}`)
	s.pass(0)
	assert.Regexp(t, `alert.closed.*This is over: .*expects an event every 1h`, told())

	s.pass(31 * time.Minute)
	assert.Contains(t, told(), "expects a completed run every 3h")
	s.finish(`{"wanted": true}`)
	s.pass(0)
	assert.Equal(t, []string{"SILENCE over", "SILENCE over"}, s.alerts())
}

func TestTroubleThatComesAndGoesIsNotToldEachTime(t *testing.T) {
	s := startStepped(t)
	s.costlyModel()
	s.hook(s.Agent("Shaky", nil), vars{"prompt": "{body.say}"})
	for range 5 {
		for _, say := range []string{"fail", "go"} {
			s.finish(`{"say": %q}`, say)
			s.pass(time.Minute)
		}
	}
	assert.Equal(t, []string{"FAILED_RUNS over", "FAILED_RUNS"}, s.alerts())
	s.pass(15 * time.Minute)
	assert.Equal(t, []string{"FAILED_RUNS over", "FAILED_RUNS over"}, s.alerts())
}

func TestEachTroubleRaisesOneAlertUntilItIsOver(t *testing.T) {
	for kind, cause := range map[string]func(*stepped){
		"BAD_SIGNATURES": func(s *stepped) {
			for range 5 {
				assert.Empty(s.t, s.alerts())
				s.post(s.door, "", `{}`, "X-Webhook-Secret", "wrong")
				s.pass(time.Second)
			}
		},
		"TEMPLATE_ERRORS": func(s *stepped) {
			s.hook(s.dryAgent(), vars{"prompt": "{body.absent}"})
			s.send(`{}`)
			s.send(`{}`)
		},
		"FAILED_RUNS": func(s *stepped) { s.ended(s.wake(s.Agent("No provider", nil), "Go")) },
		"FAILED_REPLIES": func(s *stepped) {
			s.costlyModel()
			s.hook(s.Agent("Scout", nil), vars{})
			url, _ := s.listen(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
			s.do(setReply, url, "")
			s.send(`{}`)
			s.send(`{}`)
			s.log.Await(s.t, 2, "reply failed")
		},
	} {
		t.Run(kind, func(t *testing.T) {
			s := startStepped(t)
			cause(s)
			s.pass(0)
			s.pass(time.Minute)
			assert.Equal(t, []string{kind}, s.alerts())
			s.pass(49 * time.Hour)
			assert.Equal(t, []string{kind + " over"}, s.alerts())
			assert.Zero(t, s.do(`{ alerts(open: true) { total } }`).Get("total").Int())
		})
	}
}

func TestAWaitingApprovalRaisesAnAlert(t *testing.T) {
	h := start(t)
	h.gatedAgent()
	h.wake("1", "kit__deploy {}")
	h.approval(1)
	h.log.Await(t, 1, "msg=alert", "kind=APPROVAL")
}

func TestAConnectorThatStaysDownRaisesAnAlert(t *testing.T) {
	clock := &steppedClock{Clock: newClock().FakeClock}
	w := startSlack(t, false, func(c *server.Config) { c.Clock = clock })
	s := &stepped{harness: w.harness, clock: clock}
	w.slack.Revoke(true)
	s.restart()
	s.log.Await(t, 1, "slack degraded")
	s.pass(59 * time.Second)
	assert.Empty(t, s.alerts())
	s.pass(time.Second)
	assert.Equal(t, []string{"CONNECTOR_DOWN"}, s.alerts())
	w.slack.Revoke(false)
	s.restart()
	s.log.Await(t, 1, "slack connected")
	s.pass(0)
	assert.Equal(t, []string{"CONNECTOR_DOWN over"}, s.alerts())
}

func TestAlertsReachASlackChannelWithoutAModel(t *testing.T) {
	w := startSlack(t, false)
	model := w.costlyModel()
	channel := w.do(createAlertChannel, `connector_id: `+w.door.ID+`, channel: "`+slacktest.Ops+`"`).Get("id")
	w.do(`mutation { test_alert_channel(id: %s) { success } }`, channel)
	agent := w.Agent("<!channel>", nil)
	w.do(setBudget, agent, "tokens_per_day: 1")
	w.wake(agent, "Go")
	post := w.slack.AwaitPosts(2)[1]
	assert.Equal(t, slacktest.Ops, post.Channel)
	assert.Regexp(t, `^\*Rouse alert.\* .*&lt;!channel&gt;.*work is held.*tokens_per_day is 1,`, post.Text)
	w.do(`mutation { drop_runs(agent_id: %s) }`, agent)
	assert.Contains(t, w.slack.AwaitPosts(3)[2].Text, "This is over")
	assert.Empty(t, model.Calls())
	assert.Contains(t, w.fail(invalid, `mutation { delete_connector(id: %s) { success } }`, w.door.ID), "alert channel")
}

func TestAlertChannels(t *testing.T) {
	h := start(t)
	for arguments, says := range map[string]string{
		``: "either url, or connector_id and channel",
		`url: "http://127.0.0.1/", channel: "ops"`:  "either url, or connector_id and channel",
		`url: "127.0.0.1"`:                          "whole URL",
		`url: "http://127.0.0.1/", secret: "short"`: "whsec_",
		`channel: "ops"`:                            "connector_id: is missing",
	} {
		assert.Contains(t, h.fail(invalid, createAlertChannel, arguments), says)
	}
	url, _ := h.listen(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "who?", http.StatusForbidden) })
	id := h.do(createAlertChannel, `url: "`+url+`"`).Get("id").String()
	assert.Regexp(t, `did not arrive.*403.*who\?`, h.Try(`mutation { test_alert_channel(id: `+id+`) { success } }`, nil).Body)
	assert.JSONEq(t, `[{"url": "`+url+`", "secret": null}]`, h.do(`{ alert_channels { url secret } }`).Raw)
	h.do(`mutation { delete_alert_channel(id: %s) { success } }`, id)
	assert.Empty(t, h.do(`{ alert_channels { id } }`).Array())
}
