package provider_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
)

func deltas(calls ...string) string {
	return `{"choices":[{"delta":{"content":null,"tool_calls":[` + strings.Join(calls, ",") + `]}}]}`
}

func TestOpenAIToolDeltaFaults(t *testing.T) {
	for name, pieces := range map[string][]string{
		"interleaved": {
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"b","function":{"name":"f","arguments":"{\"n\""}}`,
			`{"index":0,"function":{"arguments":"{}"}}`, `{"index":1,"function":{"arguments":":2}"}}`,
		},
		"no index": {
			`{"id":"a","function":{"name":"f","arguments":"{}"}}`,
			`{"id":"b","function":{"name":"f","arguments":"{\"n\""}}`, `{"function":{"arguments":":2}"}}`,
		},
		"index 0 for all": {
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":0,"id":"b","function":{"name":"f","arguments":"{\"n\":2}"}}`,
		},
		"no id": {
			`{"index":0,"function":{"name":"f"}}`, `{"index":1,"function":{"name":"f","arguments":"{\"n\":2}"}}`,
		},
		"neither index nor id": {
			`{"id":"","function":{"name":"f","arguments":"{}"}}`, `{"id":"","function":{"name":"f","arguments":"{\"n\":2}"}}`,
		},
		"one id for all": {
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"a","function":{"name":"f","arguments":"{\"n\":2}"}}`,
		},
		"name and id repeated": {
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`, `{"index":0,"id":"a","function":{"name":"f","arguments":"}"}}`,
			`{"index":1,"function":{"name":"f","arguments":"{\"n\""}}`, `{"index":1,"function":{"name":"f","arguments":":2}"}}`,
		},
		"name comes late": {
			`{"index":7,"id":"a"}`, `{"index":7,"function":{"name":"f","arguments":null}}`,
			`{"index":9000000000,"id":"b","function":{"name":"f","arguments":"{\"n\":2}"}}`,
		},
		"arguments as an object": {
			`{"index":0,"id":"a","function":{"name":"f","arguments":{}}}`, `{"index":1,"id":"b","function":{"name":"f","arguments":{"n":2}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var apart []string
			for _, piece := range pieces {
				apart = append(apart, deltas(piece))
			}
			for _, events := range [][]string{apart, {deltas(pieces...)}} {
				reply := chat.streaming(t, append(events, `{"choices":[{"finish_reason":"stop"}]}`, chat.closing)...).reply()
				require.Len(t, reply.Calls, 2)
				first, second := reply.Calls[0].ID, reply.Calls[1].ID
				assert.Equal(t, []core.ToolCall{call(first, "f", "{}"), call(second, "f", `{"n":2}`)}, reply.Calls)
				assert.NotContains(t, []string{"", second}, first)
				assert.NotEmpty(t, second)
				assert.Equal(t, core.StopTools, reply.Stop)
			}
		})
	}
}

func TestOpenAIOutputCap(t *testing.T) {
	const (
		old     = `{"max_tokens":100}`
		current = `{"max_completion_tokens":100}`
		newName = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
	)
	for name, c := range map[string]struct {
		base, refusal string
		sent          []string
		works         bool
	}{
		"the default":         {"", newName, []string{current, current}, true},
		"OpenAI by name":      {"https://EU.api.openai.com/v1", newName, []string{current, current}, true},
		"Ollama":              {"http://model.test/v1", "", []string{old, old}, true},
		"a gateway to OpenAI": {"http://model.test/v1", newName, []string{old, current, current}, true},
		"a cap too large":     {"http://model.test/v1", "'max_tokens' or 'max_completion_tokens' is too large", []string{old, old}, false},
	} {
		t.Run(name, func(t *testing.T) {
			var sent []string
			f := chat.inMemory(t, func(w http.ResponseWriter, r *http.Request) {
				limit := readJSON(r).Get("{max_tokens,max_completion_tokens}").Raw
				if sent = append(sent, limit); limit == old && c.refusal != "" {
					w.WriteHeader(http.StatusBadRequest)
					_, _ = io.WriteString(w, `{"error":{"message":"`+c.refusal+`"}}`)
					return
				}
				send(w, chat.say("Hi"), chat.closing)
			})
			f.req.BaseURL = c.base
			for range 2 {
				_, err := f.complete()
				assert.Equal(t, c.works, err == nil, err)
			}
			assert.Equal(t, c.sent, sent)
		})
	}
}

func TestOpenAIReasoningIsCountedButNotShown(t *testing.T) {
	reply := chat.streaming(t,
		`{"choices":[{"delta":{"reasoning":"1234"}}],"model":"m-2026"}`,
		`{"choices":[{"delta":{"reasoning_content":"1234"}}]}`, chat.say("Yes."), chat.closing,
	).reply()
	assert.Equal(t, core.ModelReply{Text: "Yes.", Stop: core.StopDone, Usage: core.Usage{Input: 2, Output: 3}, Model: "m-2026"}, reply)
}

func TestOpenAIRefusal(t *testing.T) {
	reply := chat.streaming(t, `{"choices":[{"delta":{"refusal":"I cannot."}}]}`, `{"choices":[{"finish_reason":"stop"}]}`, chat.closing).reply()
	assert.Equal(t, core.StopRefused, reply.Stop)
	assert.Equal(t, "I cannot.", reply.Text)
}

func TestOpenAIFailuresThatEndWithDone(t *testing.T) {
	for event, message := range map[string]string{
		`{"choices":[]}`: "closed without an answer",
		`{"choices":[{"finish_reason":"abort"}]}`:        `finish_reason "abort"`,
		`{"object":"error","message":"Died","code":500}`: "Died",
	} {
		passing.check(t, chat.streaming(t, event, chat.closing).failure(), message)
	}
}

func TestOpenAIExtraContentGoesBack(t *testing.T) {
	const extra = `{"google":{"thought_signature":"c2ln"}}`
	f, bodies := chat.recording(t, deltas(`{"function":{"name":"f"},"extra_content":`+extra+`}`, `{"function":{"name":"g"}}`), chat.closing)
	f.follow(f.reply())
	f.reply()
	<-bodies
	assert.JSONEq(t, "["+extra+"]", (<-bodies).Get("messages.1.tool_calls.#.extra_content").Raw)
}
