package provider_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

var picture = []core.Image{{MediaType: "image/png", Data: []byte("\x89PNG\x00\xff")}}

func TestReplies(t *testing.T) {
	two := []core.ToolCall{call("a", "find", `{"q":"é <b>"}`), call("b", "list", `{}`)}
	garbled := []core.ToolCall{call("a", "find", `{"q":`)}
	for name, c := range map[string]struct {
		answer modeltest.Answer
		stop   core.ModelStop
		calls  []core.ToolCall
	}{
		"text":                    {modeltest.Answer{Text: "Grüße,\n\ndata: [DONE] 🙂"}, core.StopDone, nil},
		"nothing":                 {modeltest.Answer{}, core.StopDone, nil},
		"text and calls":          {modeltest.Answer{Text: "Looking.", Calls: two}, core.StopTools, two},
		"garbled arguments":       {modeltest.Answer{Calls: garbled}, core.StopTools, garbled},
		"no arguments":            {modeltest.Answer{Calls: []core.ToolCall{call("b", "list", "")}}, core.StopTools, two[1:]},
		"calls labelled done":     {modeltest.Answer{Calls: two, Stop: core.StopDone}, core.StopTools, two},
		"no calls labelled tools": {modeltest.Answer{Text: "Hm.", Stop: core.StopTools}, core.StopDone, nil},
		"cut short in a call":     {modeltest.Answer{Text: "So", Calls: garbled, Stop: core.StopLength}, core.StopLength, nil},
		"refused":                 {modeltest.Answer{Stop: core.StopRefused}, core.StopRefused, nil},
	} {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, p protocol) {
				c.answer.Usage = core.Usage{Input: 70, Output: 2}
				f, _ := p.scripted(t, c.answer)
				var shown string
				reply, err := f.model.Complete(t.Context(), f.req, func(text string) { shown += text })
				require.NoError(t, err)
				assert.Equal(t, core.ModelReply{Text: c.answer.Text, Calls: c.calls, Stop: c.stop, Usage: c.answer.Usage, Model: "m"}, reply)
				assert.Equal(t, c.answer.Text, shown)
			})
		})
	}
}

func TestConversationsArrive(t *testing.T) {
	hello := user("Hello")
	for name, c := range map[string]struct{ sent, seen []core.Turn }{
		"chat":           {sent: []core.Turn{hello, {Role: core.FromAssistant, Text: "Hi"}, user("One"), user("Two")}},
		"images":         {sent: []core.Turn{{Role: core.FromUser, Text: "See", Images: picture}, {Role: core.FromUser, Images: picture}}},
		"empty answer":   {[]core.Turn{hello, asking(), hello}, []core.Turn{hello, hello}},
		"foreign Native": {[]core.Turn{hello, {Role: core.FromAssistant, Text: "Hi", Native: json.RawMessage(`[1]`)}, hello}, []core.Turn{hello, {Role: core.FromAssistant, Text: "Hi"}, hello}},
		"tools": {sent: []core.Turn{
			hello, asking(call("a", "find", `{"q":1}`), call("b", "find", `{}`)),
			result("a", "found"), {Role: core.FromTool, CallID: "b", Text: "no luck", Failed: true}, user("And?"),
		}},
		"garbled calls": {
			[]core.Turn{hello, asking(call("a", "find", `{"q":`), call("b", "find", `[]`)), result("a", "1"), result("b", "2")},
			[]core.Turn{hello, asking(call("a", "find", `{}`), call("b", "find", `{}`)), result("a", "1"), result("b", "2")},
		},
	} {
		if c.seen == nil {
			c.seen = c.sent
		}
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, p protocol) {
				f, server := p.scripted(t)
				f.req.System, f.req.Turns, f.req.Tools = "Be brief.", c.sent, []core.ToolSpec{{Name: "find"}}
				f.reply()
				got := server.Calls()[0]
				assert.Equal(t, modeltest.Call{
					Protocol: p.name, APIKey: testKey, Model: "m", System: "Be brief.",
					Turns: c.seen, Tools: []string{"find"}, MaxTokens: 100, Context: got.Context,
				}, got)
			})
		})
	}
}

func TestToolImagesReachTheModel(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, server := p.scripted(t)
		f.req.Turns = append(f.req.Turns, asking(call("a", "shoot", "{}"), call("b", "list", "{}")),
			core.Turn{Role: core.FromTool, CallID: "a", Images: picture}, result("b", ""))
		f.reply()
		var seen []core.Image
		for _, turn := range server.Calls()[0].Turns {
			seen = append(seen, turn.Images...)
		}
		assert.Equal(t, picture, seen)
	})
}

func TestSchemas(t *testing.T) {
	const full = `{"$defs":{"n":{"maximum":9007199254740993}},"additionalProperties":false,"properties":{"z":{},"a":{}},"type":"object"}`
	const bare = `{"properties":{},"type":"object"}`
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, bodies := p.recording(t, p.say("Hi"), p.closing)
		for schema, want := range map[string]string{full: full, "": bare, "null": bare, `{"type":"object"}`: bare} {
			f.req.Tools = []core.ToolSpec{{Name: "find", Schema: json.RawMessage(schema)}}
			f.reply()
			tool := (<-bodies).Get("tools.0")
			assert.Equal(t, want, cmp.Or(tool.Get("function.parameters").Raw, tool.Get("input_schema").Raw))
		}
		f.req.Tools[0].Schema = json.RawMessage(`[]`)
		assert.Contains(t, f.failure().Message, `the schema of the tool "find" is not a JSON object`)
	})
}

func TestTextArrivesBeforeTheEnd(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		hold := make(chan struct{})
		f, _ := p.scripted(t, modeltest.Answer{Text: "abc", Hold: hold})
		var pieces []string
		_, err := f.model.Complete(t.Context(), f.req, func(text string) {
			if text == "a" {
				close(hold)
			}
			if text != "" {
				pieces = append(pieces, text)
			}
		})
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b", "c"}, pieces)
	})
}

func TestCommentsAreSignsOfLife(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		signs := make(chan string, 100)
		f := p.raw(t, func(w http.ResponseWriter, _ *http.Request) {
			for range 5 {
				sendRaw(w, ": still here\n\n")
				assert.Empty(t, <-signs)
			}
			send(w, p.say("Hi"), p.closing)
		})
		_, err := f.model.Complete(t.Context(), f.req, func(text string) { signs <- text })
		require.NoError(t, err)
	})
}

func TestCancelHangsUpAndCountsUsage(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, server := p.scripted(t, modeltest.Answer{Text: strings.Repeat("four", 30), Hold: make(chan struct{})})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		reply, err := f.model.Complete(ctx, f.req, func(text string) {
			if text != "" {
				cancel()
			}
		})
		assert.Equal(t, context.Canceled, err)
		assert.Positive(t, reply.Usage.Input)
		assert.Equal(t, 10, reply.Usage.Output)
		<-server.Calls()[0].Context.Done()
	})
}

func TestMissingUsageIsEstimated(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f := p.streaming(t, p.say("123456789"), p.closing)
		f.req.System = strings.Repeat("x", 395)
		assert.Equal(t, core.Usage{Input: 100, Output: 3}, f.reply().Usage)
	})
}

func TestCRLFAndPings(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		stream := "event: ping\ndata: tick\n\n" + frames("", p.say("Hi"), `{"type":"new_kind","error":null}`, p.closing)
		f := p.raw(t, func(w http.ResponseWriter, _ *http.Request) { sendRaw(w, strings.ReplaceAll(stream, "\n", "\r\n")) })
		assert.Equal(t, "Hi", f.reply().Text)
	})
}

func TestAResponseLeftOpenStillEnds(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f := p.raw(t, func(w http.ResponseWriter, r *http.Request) {
			send(w, p.say("Hi"), p.closing)
			<-r.Context().Done()
		})
		assert.Equal(t, "Hi", f.reply().Text)
	})
}

func TestConnectionsAreReused(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, _ := p.scripted(t, modeltest.Answer{Text: "Hi"})
		reused := 0
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) {
			if c.Reused {
				reused++
			}
		}})
		for range 20 {
			_, err := f.model.Complete(ctx, f.req, nil)
			require.NoError(t, err)
		}
		assert.Greater(t, reused, 10)
	})
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, server := p.scripted(t)
		f.req.APIKey = " " + testKey + "\r\n"
		for _, path := range []string{"/v1", "/v1/", "/v1// \n", p.endpoint, p.base} {
			f.req.BaseURL = " " + strings.Replace(server.URL, "http", "HTTP", 1) + path
			f.reply()
		}
		assert.Equal(t, testKey, server.Calls()[0].APIKey)
	})
}

func TestDefaultsIgnoreTheEnvironment(t *testing.T) {
	for _, vendor := range []string{"OPENAI_", "ANTHROPIC_"} {
		for _, name := range []string{"API_KEY", "AUTH_TOKEN", "BASE_URL", "ORG_ID", "PROJECT_ID"} {
			t.Setenv(vendor+name, "http://environment.test")
		}
		t.Setenv(vendor+"CUSTOM_HEADERS", "X-Extra: environment")
	}
	eachProtocol(t, func(t *testing.T, p protocol) {
		var got *http.Request
		f := p.inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			got = r
			send(w, p.say("Hi"), p.closing)
		})
		f.req.BaseURL, f.req.APIKey = "", ""
		f.reply()
		assert.Equal(t, p.vendor+p.endpoint, got.URL.String())
		assert.NotContains(t, got.Header, "Authorization")
		assert.NotContains(t, got.Header, "X-Api-Key")
		for name := range got.Header {
			assert.NotContains(t, got.Header.Get(name), "environment")
		}
	})
}
