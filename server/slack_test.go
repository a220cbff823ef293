package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
	"rouse/internal/source/slack/slacktest"
)

const createConnector = `mutation($input: ConnectorInput!) { create_connector(input: $input) { id url } }`

// workspace is a server with a connector to a fake Slack.
type workspace struct {
	*harness
	slack      *slacktest.Server
	door       apitest.Connector
	socketMode bool
}

// startSlack restarts the server after it has made the connector, so that a fake clock need not move for it to connect.
func startSlack(t *testing.T, socketMode bool, options ...option) *workspace {
	// These tests mostly wait for the next look at the configuration or at the replies.
	t.Parallel()
	w := &workspace{slack: slacktest.New(t), harness: start(t, options...), socketMode: socketMode}
	w.door.ID = w.Do(createConnector, vars{"input": w.slack.Connector(socketMode)}).Get("id").String()
	if w.config.Clock != nil {
		w.restart()
	}
	if socketMode {
		w.log.Await(t, 1, "slack connected")
	}
	return w
}

func onSocketAndHTTP(t *testing.T, test func(*testing.T, bool)) {
	t.Run("socket mode", func(t *testing.T) { test(t, true) })
	t.Run("events API", func(t *testing.T) { test(t, false) })
}

func (w *workspace) now() time.Time {
	if w.config.Clock != nil {
		return w.config.Clock.Now()
	}
	return time.Now()
}

func (w *workspace) hookURL() string { return w.URL + "/hooks/" + w.door.ID }

// send returns once an event is acknowledged, and gives what was stored of it by then.
func (w *workspace) send(e slacktest.Event) gjson.Result {
	if w.socketMode {
		w.slack.AwaitAck(w.slack.Push(e))
	} else {
		require.Equal(w.t, http.StatusOK, w.slack.Request(w.hookURL(), e, w.now()))
	}
	event := w.lastEvent()
	require.Equal(w.t, e.ID, event.Get("delivery_id").String())
	return event
}

func (w *workspace) lastEvent() gjson.Result {
	return w.do(`{ events(connector_id: %s, limit: 1) { items { source delivery_id body channel thread
		decisions { outcome reason session_id run_id } } } }`, w.door.ID).Get("items.0")
}

// mention writes a message that starts with the bot's name, and sends its event.
func (w *workspace) mention(m slacktest.Message) (slacktest.Message, gjson.Result) {
	m.Text = slacktest.Mention + m.Text
	m = w.slack.Write(m)
	return m, w.send(w.slack.Event(m, nil))
}

// answering gives an agent that hears every channel a model with these answers.
func (w *workspace) answering(answers ...modeltest.Answer) *modeltest.Server {
	model := w.model(modeltest.Sequence(answers...))
	w.route(w.door, w.Agent("Helper", nil), vars{})
	return model
}

func (w *workspace) replies() gjson.Result {
	return w.do(`{ replies { total items { id state reason attempts target created_at next_attempt_at } } }`)
}

func TestSlackRetriesRunOnce(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w, thinking := startSlack(t, socketMode), make(chan struct{})
		model := w.answering(modeltest.Answer{Text: "It is **fine**.", Hold: thinking})
		m := w.slack.Write(slacktest.Message{Text: slacktest.Mention + "is a &lt; b &amp;&amp; c, <@U0BOB>?"})
		e := w.slack.Event(m, nil)
		first := w.send(e)
		for e.Retry = 1; e.Retry < 3; e.Retry++ {
			assert.Equal(t, []string{"DUPLICATE"}, outcomes(w.send(e)))
		}
		close(thinking)

		w.log.Await(t, 1, "reply sent")
		assert.Equal(t, []slacktest.Post{{Channel: slacktest.Ops, Thread: m.TS, Text: "It is *fine*."}}, w.slack.AwaitPosts(1))
		assert.Equal(t, "is a < b && c, <@U0BOB>?", w.prompt(first))
		assert.Equal(t, "MENTION", w.run(first.Get("decisions.0.run_id").String()).Get("source").String())
		assert.Len(t, model.Calls(), 1)
		assert.EqualValues(t, 1, w.replies().Get("total").Int())
	})
}

func TestSlackEditsAndTwinsRunOnce(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		w.route(w.door, w.dryAgent(), vars{})
		m, first := w.mention(slacktest.Message{Text: "hello"})
		assert.Equal(t, []string{"STARTED"}, outcomes(first))
		edit := w.slack.Event(m, vars{"text": slacktest.Mention + "hello again", "edited": vars{"user": slacktest.Person}})
		assert.Equal(t, []string{"DUPLICATE"}, outcomes(w.send(edit)))
		assert.Equal(t, []string{"DUPLICATE"}, outcomes(w.send(w.slack.Event(m, vars{"type": "message"}))))

		m = w.slack.Write(slacktest.Message{Text: slacktest.Mention + "the twin comes first"})
		assert.Equal(t, []string{"STARTED"}, outcomes(w.send(w.slack.Event(m, vars{"type": "message"}))))
		assert.Equal(t, []string{"DUPLICATE"}, outcomes(w.send(w.slack.Event(m, nil))))

		elsewhere := w.slack.Event(m, vars{"channel": slacktest.Random})
		elsewhere.Retry = 2
		assert.Equal(t, []string{"STARTED"}, outcomes(w.send(elsewhere)), "an unseen event runs, though it is a retry and shares a ts")
		assert.Equal(t, 3, w.sessionCount())
	})
}

func TestSlackIgnoresWhatIsNoMention(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		w := startSlack(t, socketMode)
		w.route(w.door, w.dryAgent(), vars{})
		for _, c := range []struct {
			changes vars
			says    string
		}{
			{vars{"bot_id": "B0OTHER"}, "a bot wrote it"},
			{vars{"user": slacktest.BotUser}, "a bot wrote it"},
			{vars{"type": "message", "subtype": "message_changed"}, "message_changed"},
			{vars{"type": "message", "text": "private talk with <@U0BOB>"}, "does not mention"},
			{vars{"type": "a_type_of_tomorrow", "channel": vars{"id": 7}}, "a_type_of_tomorrow"},
			{vars{"ts": nil}, "no usable channel or ts"},
		} {
			event := w.send(w.slack.Event(w.slack.Write(slacktest.Message{Text: slacktest.Mention + "hi"}), c.changes))
			assert.Equal(t, []string{"FILTERED"}, outcomes(event))
			assert.Contains(t, event.Get("decisions.0.reason").String(), c.says)
			assert.Empty(t, event.Get("body").String())
		}
		assert.Zero(t, w.sessionCount())
	})
}

func TestSlackThreadsContinueForADay(t *testing.T) {
	onSocketAndHTTP(t, func(t *testing.T, socketMode bool) {
		clock := newClock()
		w := startSlack(t, socketMode, clock.use)
		agent := w.dryAgent()
		w.route(w.door, agent, vars{})
		w.route(w.door, agent, vars{"continue_threads": false})
		sessions := func(event gjson.Result) []string { return texts(event, "decisions.#.session_id") }
		m, event := w.mention(slacktest.Message{Text: "one"})
		first := sessions(event)
		later := func(wait time.Duration, replies int) []string {
			w.log.Await(t, replies, "reply sent")
			w.stop()
			w.slack.AwaitClosed()
			clock.Advance(wait)
			w.restart()
			_, event := w.mention(slacktest.Message{Text: "more", Thread: m.TS})
			return sessions(event)
		}
		second := later(23*time.Hour, 2)
		assert.Equal(t, first[0], second[0])
		assert.NotEqual(t, first[1], second[1], "continue_threads is off")
		assert.Equal(t, first[0], later(23*time.Hour, 4)[0], "the day counts from the last mention")
		assert.NotEqual(t, first[0], later(25*time.Hour, 6)[0])
		for _, post := range w.slack.AwaitPosts(8) {
			assert.Equal(t, m.TS, post.Thread)
		}
	})
}

func TestSlackMentionsKeepTheirOrder(t *testing.T) {
	w, slow := startSlack(t, true), make(chan struct{})
	w.model(func(call modeltest.Call) modeltest.Answer { return modeltest.Answer{Text: "re " + call.Last().Text} })
	w.route(w.door, w.Agent("Helper", nil), vars{"filter": "thread_context exists"})
	parent := w.slack.Write(slacktest.Message{Text: "an outage"})
	push := func(text string) {
		w.slack.Push(w.slack.Event(w.slack.Write(slacktest.Message{Text: slacktest.Mention + text, Thread: parent.TS}), nil))
	}
	w.slack.Script("conversations.replies", slacktest.Fault{Hold: slow})
	w.slack.Script("chat.postMessage", slacktest.Fault{Error: "internal_error"})
	push("one")
	w.slack.AwaitCalls("conversations.replies", 1)
	push("two")
	push("three")
	w.slack.AwaitCalls("conversations.replies", 3)
	close(slow)

	posts := w.slack.AwaitPosts(3)
	assert.Equal(t, []string{"re one", "re two", "re three"}, []string{posts[0].Text, posts[1].Text, posts[2].Text})
	assert.Equal(t, 1, w.sessionCount())
}
