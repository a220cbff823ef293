package server_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/provider/modeltest"
	"rouse/internal/source/slack/slacktest"
)

func TestSlackRoutesByChannelAndFilter(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		agent := w.dryAgent()
		w.route(w.door, agent, vars{"channel": " #Ops ", "prompt": "{user} in {channel_name} ({channel}) of {body.team_id}: {message}"})
		w.route(w.door, agent, vars{"channel": "https://acme.slack.com/archives/" + slacktest.Ops})
		_, event := w.mention(slacktest.Message{Text: "hi", Channel: slacktest.Random})
		assert.Equal(t, []string{"NO_ROUTE"}, outcomes(event))
		assert.Contains(t, event.Get("decisions.0.reason").String(), "#random (C0RANDOM)")

		w.route(w.door, agent, vars{"channel": "*", "filter": "message contains deploy"})
		_, event = w.mention(slacktest.Message{Text: "hi"})
		assert.Equal(t, []string{"STARTED", "STARTED", "FILTERED"}, outcomes(event))
		assert.Equal(t, "U0ADA in ops (C0OPS) of T0ACME: hi", w.prompt(event))
		_, event = w.mention(slacktest.Message{Text: "deploy", Channel: slacktest.Random})
		assert.Equal(t, []string{"STARTED"}, outcomes(event))
		assert.Equal(t, 2, w.slack.Calls("conversations.info"), "names are remembered")
	})
}

func TestSlackRoutesAreKeptFromTheMondayMutations(t *testing.T) {
	w := startSlack(t, false)
	agent := w.dryAgent()
	node := w.route(w.door, agent, vars{"channel": "#ops"})
	listed := w.do(`{ agent_active_triggers(agent_id: %s) { block_reference_id field_summary url } }`, agent)
	assert.JSONEq(t, `[{"block_reference_id":"slack-mention-ref","field_summary":"connector_id=`+w.door.ID+`, channel=#ops","url":null}]`, listed.Raw)
	assert.NotContains(t, strings.ToLower(w.do(`{ agent_triggers_catalog { block_reference_id name } }`).Raw), "slack")
	for _, mutation := range []string{
		`add_trigger_to_agent(agent_id: %[1]s, block_reference_id: "slack-mention-ref", field_values: {connector_id: %[2]s, channel: "ops"})`,
		`add_trigger_to_agent(agent_id: %[1]s, block_reference_id: "webhook-ref", field_values: {connector_id: %[2]s, path: "/"})`,
		`remove_trigger_from_agent(agent_id: %[1]s, node_id: %[3]s)`,
	} {
		assert.Contains(t, w.fail(invalid, "mutation { "+mutation+" { success } }", agent, w.door.ID, node), "create_route, update_route and delete_route")
	}
	for input, says := range map[string]string{
		`path: "/x"`: "path: is not a field", `channel: "ops, random"`: "one channel's id or name",
		`prompt: "{mesage}"`: "did you mean {message}", `filter: "message"`: "filter: ",
	} {
		assert.Contains(t, w.fail(invalid, `mutation { update_route(node_id: %s, input: {%s}) { node_id } }`, node, input), says)
	}
	assert.Contains(t, w.fail(invalid, `mutation { create_route(input: {connector_id: %s, agent_id: %s, channel: "ops"}) { node_id } }`,
		w.Connector("TOKEN").ID, agent), "channel: is not a field of webhook-ref")

	w.do(`mutation { update_route(node_id: %s, input: {channel: "random", continue_threads: false}) { node_id } }`, node)
	assert.JSONEq(t, `[{"channel":"random","continue_threads":false,"path":null}]`, w.do(`{ routes { channel continue_threads path } }`).Raw)
	fired := w.do(`mutation { fire_trigger(node_id: %s, body: "a test") { decisions { session_id run_id } } }`, node)
	assert.Equal(t, "a test", w.prompt(fired))
	w.ended(fired.Get("decisions.0.run_id").String())
	assert.Zero(t, w.replies().Get("total").Int())

	assert.Contains(t, w.fail(invalid, `mutation { delete_connector(id: %s) { success } }`, w.door.ID), "route "+node+" (random")
	w.do(`mutation { delete_route(node_id: %s) { success } }`, node)
	w.do(`mutation { delete_connector(id: %s) { success } }`, w.door.ID)
}

func TestSlackThreadContext(t *testing.T) {
	w := startSlack(t, false)
	w.route(w.door, w.dryAgent(), vars{"prompt": "{thread_context}\n--\n{message}", "continue_threads": false})
	parent := w.slack.Write(slacktest.Message{Text: "the site is down &amp; out"})
	for i := range 230 {
		w.slack.Write(slacktest.Message{Thread: parent.TS, User: "U0BOB", Text: fmt.Sprint("note ", i)})
	}
	w.slack.Write(slacktest.Message{Thread: parent.TS, User: slacktest.BotUser, Text: "on it"})
	_, event := w.mention(slacktest.Message{Text: "sum up", Thread: parent.TS})
	assert.Regexp(t, `(?s)^U0ADA: the site is down & out\n\[182 messages left out\]\nU0BOB: note 182\n.*note 229\nyou: on it\n--\nsum up$`, w.prompt(event))

	w.slack.Script("conversations.replies", slacktest.Fault{Hold: make(chan struct{})})
	_, event = w.mention(slacktest.Message{Text: "again", Thread: parent.TS})
	const gap = "the thread's earlier messages could not be fetched: Slack did not answer in time"
	assert.Equal(t, "["+gap+"]\n--\nagain", w.prompt(event))
	assert.Contains(t, event.Get("decisions.0.reason").String(), gap)
}

func TestSlackIsAskedAgainWhenAChannelsNameIsLate(t *testing.T) {
	w := startSlack(t, false)
	agent := w.dryAgent()
	w.route(w.door, agent, vars{})
	w.route(w.door, agent, vars{"channel": "ops"})
	w.slack.Script("conversations.info", slacktest.Fault{Error: "missing_scope"}, slacktest.Fault{Status: http.StatusBadGateway})
	_, event := w.mention(slacktest.Message{Text: "a lasting fault is acknowledged"})
	assert.Contains(t, event.Get("decisions.0.reason").String(), "name could not be fetched: Slack answered missing_scope")

	e := w.slack.Event(w.slack.Write(slacktest.Message{Text: slacktest.Mention + "hi"}), nil)
	assert.Equal(t, http.StatusServiceUnavailable, w.slack.Request(w.hookURL(), e, w.now()))
	assert.Equal(t, []string{"DUPLICATE", "STARTED"}, outcomes(w.send(e)))
}

func TestSlackImagesReachTheModel(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		model := w.answering(modeltest.Answer{Text: "A dot."})
		var dot bytes.Buffer
		require.NoError(t, png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))))
		stranger := slacktest.New(t)
		huge := w.slack.Upload("huge.png", "image/png", make([]byte, 6<<20))
		huge.Size = 1
		_, event := w.mention(slacktest.Message{Files: []slacktest.File{
			w.slack.Upload("dot.png", "image/png", dot.Bytes()), w.slack.Upload("plan.pdf", "application/pdf", []byte("%PDF")),
			w.slack.Upload("page.png", "image/png", []byte("<html>")), huge, stranger.Upload("far.png", "image/png", dot.Bytes()),
		}})
		w.slack.AwaitPosts(1)

		turn := model.Calls()[0].Last()
		require.Len(t, turn.Images, 1)
		assert.Equal(t, dot.Bytes(), turn.Images[0].Data)
		for _, gap := range []string{
			`"plan.pdf" was left out: it is not an image`, `"page.png" was left out: it is not a PNG`,
			`"huge.png" was left out: it is larger than 5 MB`, `"far.png" was left out: refusing to send the token`,
		} {
			assert.Contains(t, turn.Text, gap)
			assert.Contains(t, event.Get("decisions.0.reason").String(), gap)
		}
		assert.Zero(t, stranger.Calls("files"), "the token stays with the connector's own Slack")
	})
}
