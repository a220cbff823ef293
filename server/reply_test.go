package server_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/provider/modeltest"
)

// received is a request that a test's own server got.
type received struct {
	header http.Header
	body   []byte
}

// listen starts a server that passes each request on, and then lets answer handle it.
func (h *harness) listen(answer http.HandlerFunc) (url string, requests chan received) {
	requests = make(chan received, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r.Header, body}
		answer(w, r)
	}))
	h.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL, requests
}

const (
	setReply = `mutation { set_trigger_reply(node_id: 1, url: %q, %s) { secret } }`
	resend   = `mutation { resend_reply(id: 1) { state } }`
)

// replying has trigger 1 reply to a receiver that answers with these statuses, and then with 204.
type replying struct {
	*harness
	model    *modeltest.Server
	secret   string
	requests chan received
}

func startReplying(t *testing.T, statuses ...int) replying {
	h := start(t)
	model := h.model(func(call modeltest.Call) modeltest.Answer { return modeltest.Answer{Text: call.Last().Text} })
	h.route(h.Connector("TOKEN"), h.Agent("Scout", nil), vars{"prompt": "{body.say}"})
	next := make(chan int, len(statuses))
	for _, status := range statuses {
		next <- status
	}
	close(next)
	url, requests := h.listen(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		if status, scripted := <-next; scripted {
			http.Error(w, "not now", status)
		}
	})
	return replying{h, model, h.do(setReply, url, "").Get("secret").String(), requests}
}

// answer has the trigger's agent give this answer.
func (r replying) answer(text string) gjson.Result {
	event := r.Do(`mutation($body: String) { fire_trigger(node_id: 1, body: $body) { decisions { run_id } } }`, vars{"body": `{"say": "` + text + `"}`})
	return r.ended(event.Get("decisions.0.run_id").String())
}

// next gives the next delivery's id and body, once its signature has been checked.
func (r replying) next() (id, body string) {
	request := <-r.requests
	verifier, err := standardwebhooks.NewWebhook(r.secret)
	require.NoError(r.t, err)
	require.NoError(r.t, verifier.Verify(request.body, request.header))
	return request.header.Get("Webhook-Id"), string(request.body)
}

func (r replying) reply() gjson.Result {
	return r.do(`{ replies(agent_id: 1) { items { state attempts reason delivery_id } } }`).Get("items.0")
}

func TestAReplyIsRetriedAndResentUnderOneID(t *testing.T) {
	r := startReplying(t, http.StatusServiceUnavailable)
	r.answer("Flaky test.")
	id, body := r.next()
	assert.Equal(t, `["run.completed",{"agent_id":"1","event_id":"1","node_id":"1","outcome_status":"success","run_id":"1","session_id":"1","text":"Flaky test."}]`,
		gjson.Get(body, "[type,data]").Raw)
	r.log.Await(t, 1, "reply delayed", "503", "not now")
	r.restart()
	r.log.Await(t, 1, "reply sent")
	assert.Equal(t, []string{"SENT", "2", "", id}, texts(r.reply(), "[state,attempts,reason,delivery_id]"))

	r.do(resend)
	for range 2 {
		again, same := r.next()
		assert.Equal(t, []string{id, body}, []string{again, same})
	}
	assert.Len(t, r.model.Calls(), 1)
}

func TestAReplyThatCannotArriveFailsUntilItsAddressIsMended(t *testing.T) {
	for _, status := range []int{http.StatusTemporaryRedirect, http.StatusGone} {
		r := startReplying(t, status)
		r.answer("Flaky test.")
		r.log.Await(t, 1, "reply failed")
		assert.Regexp(t, `FAILED.*`+http.StatusText(status)+`.*resend_reply`, r.reply().Raw)
		assert.Len(t, r.requests, 1, "a redirect is not followed")
		assert.Equal(t, "COMPLETED", r.run("1").Get("status").String())

		var url string
		url, r.requests = r.listen(func(http.ResponseWriter, *http.Request) {})
		r.secret = r.do(setReply, url, "").Get("secret").String()
		r.do(resend)
		id, _ := r.next()
		assert.Equal(t, r.reply().Get("delivery_id").String(), id)
	}
}

func TestOnlyATriggersRealAnswersArePosted(t *testing.T) {
	r := startReplying(t)
	for _, text := range []string{"NOTHING_TO_REPORT", "**Nothing to report.**", `I looked.\n\nNOTHING_TO_REPORT`} {
		assert.Equal(t, []string{"COMPLETED", "nothing_to_report"}, texts(r.answer(text), "[status,outcome_status]"), text)
		assert.Equal(t, "SKIPPED", r.reply().Get("state").String())
	}
	assert.Contains(t, r.fail(invalid, resend), "nothing to send")
	r.answer("CANNOT_COMPLETE")
	r.ended(r.do(`mutation { send_message(session_id: 1, text: "A follow-up") { run_id } }`).Get("run_id").String())

	r.answer("Nothing to report on lint, but the tests fail.")
	_, body := r.next()
	assert.Contains(t, body, "the tests fail")
	assert.EqualValues(t, 4, r.do(`{ replies { total } }`).Get("total").Int())

	assert.Contains(t, r.fail(invalid, setReply, "http://127.0.0.1/a", `secret: "short"`), "whsec_")
	assert.Contains(t, r.fail(invalid, setReply, "127.0.0.1/a", ""), "whole URL")
	r.do(setReply, "", "")
	run := r.answer("Unheard.")
	assert.Empty(t, r.do(`{ run(run_id: %s) { replies { id } } }`, run.Get("run_id")).Get("replies").Array())
}
