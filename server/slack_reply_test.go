package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/internal/source/slack/slacktest"
)

func TestSlackReplyIsSentAgainWithoutTheModel(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		model := w.answering(modeltest.Answer{Text: "Done."})
		w.slack.Script("chat.postMessage", slacktest.Fault{Error: "not_in_channel"})
		m, _ := w.mention(slacktest.Message{Text: "go"})
		w.log.Await(t, 1, "reply failed")
		reply := w.replies().Get("items.0")
		assert.Equal(t, "FAILED", reply.Get("state").String())
		assert.Contains(t, reply.Get("reason").String(), "not_in_channel (invite the bot")
		assert.Contains(t, w.health().Get("last_error").String(), "not_in_channel")

		w.do(`mutation { resend_reply(id: %s) { id } }`, reply.Get("id"))
		assert.Equal(t, []slacktest.Post{{Channel: slacktest.Ops, Thread: m.TS, Text: "Done."}}, w.slack.AwaitPosts(1))
		assert.Len(t, model.Calls(), 1)
	})
}

func TestSlackAnswersPingNobody(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		w.answering(modeltest.Answer{Text: "Hey <!channel>, <@U0BOB> and [all](!here)"})
		w.mention(slacktest.Message{Text: "go"})
		assert.Equal(t, "Hey &lt;!channel&gt;, &lt;@U0BOB&gt; and all (!here)", w.slack.AwaitPosts(1)[0].Text)
	})
}

func TestSlackPartsArePostedOnce(t *testing.T) {
	w := startSlack(t, false)
	parts := []string{strings.Repeat("a", 3000), strings.Repeat("b", 3000), strings.Repeat("c", 3000)}
	w.answering(modeltest.Answer{Text: strings.Join(parts, "\n\n")})
	w.slack.Script("chat.postMessage",
		slacktest.Fault{}, slacktest.Fault{Status: http.StatusTooManyRequests, RetryAfter: 600}, slacktest.Fault{}, slacktest.Fault{Error: "is_archived"})
	posted := func() (texts []string) {
		for _, post := range w.slack.AwaitPosts(0) {
			texts = append(texts, post.Text)
		}
		return texts
	}
	resend := func() { w.do(`mutation { resend_reply(id: %s) { id } }`, w.replies().Get("items.0.id")) }

	w.mention(slacktest.Message{Text: "go"})
	assert.Contains(t, w.log.Await(t, 1, "reply delayed"), "wait=10m0s", "Retry-After is obeyed")
	assert.Equal(t, parts[:1], posted())
	w.restart()
	resend()
	w.log.Await(t, 1, "reply failed")
	assert.Equal(t, parts[:2], posted())
	resend()
	w.log.Await(t, 1, "reply sent")
	assert.Equal(t, parts, posted())
	resend()
	w.log.Await(t, 2, "reply sent")
	assert.Equal(t, append(parts, parts...), posted(), "one that arrived is sent whole")
}

func TestSlackMentionsAlwaysHearBack(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w, asked := startSlack(t, socketMode), make(chan struct{})
		w.model(func(call modeltest.Call) modeltest.Answer {
			switch call.Last().Text {
			case "fail":
				return modeltest.Answer{Status: http.StatusBadRequest, Error: "no such model"}
			case "hang":
				close(asked)
				return modeltest.Answer{Text: "Let me", Hold: make(chan struct{})}
			default:
				return modeltest.Answer{Text: "NOTHING_TO_REPORT"}
			}
		})
		w.route(w.door, w.Agent("Helper", nil), vars{})

		m, _ := w.mention(slacktest.Message{Text: "fail"})
		post := w.slack.AwaitPosts(1)[0]
		assert.Equal(t, m.TS, post.Thread)
		assert.Regexp(t, `^I could not finish this \(run \d+\): .*no such model`, post.Text)

		_, event := w.mention(slacktest.Message{Text: "hang"})
		<-asked
		w.do(`mutation { stop_run(run_id: %s) { success } }`, event.Get("decisions.0.run_id"))
		assert.Contains(t, w.slack.AwaitPosts(2)[1].Text, "I was stopped")

		w.mention(slacktest.Message{Text: "any news?"})
		assert.Equal(t, "Nothing to report.", w.slack.AwaitPosts(3)[2].Text)
	})
}

func TestSchedulesAndWebhooksReplyToAChannel(t *testing.T) {
	w := startSlack(t, false)
	w.model(func(call modeltest.Call) modeltest.Answer { return modeltest.Answer{Text: call.Last().Text} })
	agent, hook := w.Agent("Helper", nil), w.Connector("TOKEN")
	schedule := w.Trigger(agent, "schedule-ref", vars{"cron": "0 0 29 2 *", "prompt": "# Digest"})
	route := w.route(hook, agent, vars{"prompt": "{body.say}"})
	set := func(node, arguments string) string {
		return fmt.Sprintf(`mutation { set_trigger_reply(node_id: %s, %s) { connector_id channel url } }`, node, arguments)
	}
	slack := "connector_id: " + w.door.ID
	assert.Equal(t, "ops", w.Do(set(schedule, slack+`, channel: " #ops "`), nil).Get("channel").String())
	w.Do(set(route, slack+`, channel: "`+slacktest.Random+`"`), nil)

	w.do(`mutation { fire_trigger(node_id: %s) { id } }`, schedule)
	w.slack.AwaitPosts(1)
	w.ended(w.event(w.post(hook, "", `{"say":"NOTHING_TO_REPORT"}`)).Get("decisions.0.run_id").String())
	require.Equal(t, "SKIPPED", w.replies().Get("items.0.state").String())
	w.post(hook, "", `{"say":"A build broke.","channel":"C0OPS"}`)
	assert.Equal(t, []slacktest.Post{{Channel: slacktest.Ops, Text: "*Digest*"}, {Channel: slacktest.Random, Text: "A build broke."}}, w.slack.AwaitPosts(2))

	assert.Contains(t, w.fail(invalid, `mutation { delete_connector(id: %s) { success } }`, w.door.ID), "the replies of trigger "+schedule)
	for arguments, says := range map[string]string{
		slack:                    "channel: must be one channel",
		slack + `, channel: "*"`: "channel: must be one channel",
		`channel: "ops"`:         "connector_id: is missing",
		slack + `, channel: "ops", url: "http://127.0.0.1/"`: "only one of them",
		`channel: "ops", connector_id: ` + hook.ID:           "the kind SLACK",
	} {
		assert.Contains(t, w.Fail(invalid, set(route, arguments), nil), says)
	}
	assert.Contains(t, w.Fail(invalid, set(w.route(w.door, agent, vars{}), slack+`, channel: "ops"`), nil), "always answers in the mention's thread")
	assert.JSONEq(t, `{"connector_id":null,"channel":null,"url":null}`, w.Do(set(route, `url: ""`), nil).Raw)
}
