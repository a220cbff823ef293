package provider_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"rouse/internal/core"
	"rouse/internal/provider/anthropic"
	"rouse/internal/provider/modeltest"
	"rouse/internal/provider/openai"
)

const testKey = "sk-test/0123456789"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// protocol is one side of the contract, with the raw events that fakes build on.
type protocol struct {
	name     string
	newModel func(*http.Client) core.Model
	base     string
	endpoint string
	vendor   string
	// text takes a piece of text, and call a number.
	text, call, closing string
}

var (
	chat = protocol{
		name: modeltest.OpenAI, newModel: openai.New,
		base: "/v1", endpoint: "/v1/chat/completions", vendor: "https://api.openai.com",
		text:    `{"choices":[{"delta":{"content":%q}}]}`,
		call:    `{"choices":[{"delta":{"tool_calls":[{"index":%d,"function":{"name":"f"}}]}}]}`,
		closing: "[DONE]",
	}
	messages = protocol{
		name: modeltest.Anthropic, newModel: anthropic.New,
		endpoint: "/v1/messages", vendor: "https://api.anthropic.com",
		text:    `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}`,
		call:    `{"type":"content_block_start","index":%d,"content_block":{"type":"tool_use","name":"f"}}`,
		closing: `{"type":"message_stop"}`,
	}
	protocols = []protocol{chat, messages}
)

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

func (p protocol) say(text string) string { return fmt.Sprintf(p.text, text) }

// fixture is a model and a request that points at a fake.
type fixture struct {
	testing.TB
	model core.Model
	req   *core.ModelRequest
}

func (p protocol) at(t testing.TB, root string) fixture {
	client := &http.Client{Transport: &http.Transport{}}
	t.Cleanup(client.CloseIdleConnections)
	return fixture{t, p.newModel(client), &core.ModelRequest{
		BaseURL: root + p.base, APIKey: testKey, Model: "m", MaxOutputTokens: 100, Turns: []core.Turn{user("Hello")},
	}}
}

func (p protocol) scripted(t testing.TB, answers ...modeltest.Answer) (fixture, *modeltest.Server) {
	server := modeltest.New(modeltest.Sequence(answers...))
	t.Cleanup(server.Close)
	return p.at(t, server.URL), server
}

func (p protocol) raw(t testing.TB, handler http.HandlerFunc) fixture {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return p.at(t, server.URL)
}

func (p protocol) streaming(t testing.TB, events ...string) fixture {
	return p.raw(t, func(w http.ResponseWriter, _ *http.Request) { send(w, events...) })
}

// recording streams events, and hands over each request's body.
func (p protocol) recording(t testing.TB, events ...string) (fixture, <-chan gjson.Result) {
	bodies := make(chan gjson.Result, 8)
	return p.raw(t, func(w http.ResponseWriter, r *http.Request) {
		bodies <- readJSON(r)
		send(w, events...)
	}), bodies
}

// inMemory answers without a network, whatever the address.
func (p protocol) inMemory(t testing.TB, handler http.HandlerFunc) fixture {
	f := p.at(t, "http://model.test")
	f.model = p.newModel(&http.Client{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler(recorder, r)
		return recorder.Result(), nil
	})})
	return f
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (f fixture) complete() (core.ModelReply, error) {
	return f.model.Complete(f.Context(), f.req, nil)
}

func (f fixture) reply() core.ModelReply {
	f.Helper()
	reply, err := f.complete()
	require.NoError(f, err)
	return reply
}

func (f fixture) failure() *core.ModelError {
	f.Helper()
	reply, err := f.complete()
	var failure *core.ModelError
	require.ErrorAs(f, err, &failure)
	require.Equal(f, core.ModelReply{Usage: reply.Usage}, reply, "a failure is never a reply")
	require.NotContains(f, failure.Message, testKey)
	return failure
}

// follow appends the reply and a result for each of its calls, as a run does.
func (f fixture) follow(reply core.ModelReply) {
	f.req.Turns = append(f.req.Turns, core.Turn{Role: core.FromAssistant, Text: reply.Text, Calls: reply.Calls, Native: reply.Native})
	for _, call := range reply.Calls {
		f.req.Turns = append(f.req.Turns, result(call.ID, "ok"))
	}
}

func frames(events ...string) string {
	return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
}

func send(w http.ResponseWriter, events ...string) { sendRaw(w, frames(events...)) }

func sendRaw(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

func readJSON(r *http.Request) gjson.Result {
	body, _ := io.ReadAll(r.Body)
	return gjson.ParseBytes(body)
}

func user(text string) core.Turn { return core.Turn{Role: core.FromUser, Text: text} }

func result(id, text string) core.Turn { return core.Turn{Role: core.FromTool, CallID: id, Text: text} }

func asking(calls ...core.ToolCall) core.Turn {
	return core.Turn{Role: core.FromAssistant, Calls: calls}
}

func call(id, name, arguments string) core.ToolCall {
	return core.ToolCall{ID: id, Name: name, Arguments: arguments}
}
