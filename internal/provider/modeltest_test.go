package provider_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

func TestServerRefusesBrokenConversations(t *testing.T) {
	hello, ask := user("Hello"), asking(call("a", "f", "{}"), call("b", "f", "{}"))
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, _ := p.scripted(t, modeltest.Answer{Text: "First"}, modeltest.Answer{Text: "Second"})
		for message, turns := range map[string][]core.Turn{
			"at least one message":  nil,
			`"a" has no result`:     {hello, ask},
			`"b" has no result`:     {hello, ask, result("a", "1"), hello, result("b", "2")},
			`"c" answers no call`:   {hello, result("c", "1")},
			`"a" answers no call`:   {hello, ask, result("a", "1"), result("a", "1")},
			`result "" answers no `: {hello, ask, result("", "1")},
		} {
			f.req.Turns = turns
			lasting.check(t, f.failure(), message)
		}
		f.req.Turns = []core.Turn{hello}
		for name, message := range map[string]string{"f": "not unique", "git.log": "does not match"} {
			f.req.Tools = []core.ToolSpec{{Name: "f"}, {Name: name}}
			lasting.check(t, f.failure(), message)
		}
		f.req.Tools = nil
		assert.Equal(t, "First", f.reply().Text, "a refused call does not advance the script")
	})
}

func TestServerPlaysASequence(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, server := p.scripted(t, modeltest.Answer{Status: 503}, modeltest.Answer{Calls: []core.ToolCall{{Name: "f"}}})
		assert.True(t, f.failure().Passing)
		first := f.reply()
		f.follow(first)
		second := f.reply()
		require.Len(t, second.Calls, 1)
		assert.NotEqual(t, first.Calls[0].ID, second.Calls[0].ID)
		assert.Greater(t, second.Usage.Input, first.Usage.Input)
		assert.Positive(t, second.Usage.Output)
		assert.Equal(t, result(first.Calls[0].ID, "ok"), server.Calls()[2].Last())
	})
}

func TestServerCloseEndsHeldCalls(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		f, server := p.scripted(t, modeltest.Answer{Hold: make(chan struct{})})
		_, err := f.model.Complete(t.Context(), f.req, func(string) { server.Close() })
		require.ErrorContains(t, err, "ended before its closing event")
	})
}
