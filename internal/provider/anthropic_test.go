package provider_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"rouse/internal/core"
)

var thinkingAnswer = []string{
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":" a <b>\n"}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"é"}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s/1="}}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Oné."}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"opaque"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"text","text":"Two."}}`,
	`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"a","name":"f","input":{"n":1}}}`,
	`{"type":"content_block_start","index":5,"content_block":{"type":"thinking","thinking":"","signature":"s2"}}`,
	`{"type":"content_block_start","index":6,"content_block":{"type":"tool_use","id":"b","name":"f","input":{}}}`,
	`{"type":"content_block_delta","index":6,"delta":{"type":"input_json_delta","partial_json":"{\"n\":2}"}}`,
	messages.closing,
}

func TestAnthropicThinkingGoesBackUnchanged(t *testing.T) {
	f, bodies := messages.recording(t, thinkingAnswer...)
	reply := f.reply()
	<-bodies
	assert.Equal(t, "Oné.Two.", reply.Text)

	f.follow(reply)
	f.reply()
	assert.JSONEq(t, `[
		{"type":"thinking","thinking":" a <b>\né","signature":"s/1="},
		{"type":"text","text":"Oné."},
		{"type":"redacted_thinking","data":"opaque"},
		{"type":"text","text":"Two."},
		{"type":"tool_use","id":"a","name":"f","input":{"n":1}},
		{"type":"thinking","thinking":"","signature":"s2"},
		{"type":"tool_use","id":"b","name":"f","input":{"n":2}}
	]`, (<-bodies).Get("messages.1.content").Raw)

	f.req.Turns[1].Text, f.req.Turns[1].Calls = "A", nil
	f.reply()
	assert.JSONEq(t, `["thinking","text","redacted_thinking","thinking"]`,
		(<-bodies).Get("messages.1.content.#.type").Raw, "a shortened turn keeps its thinking")
}

func TestAnthropicUsageAndFullWindow(t *testing.T) {
	reply := messages.streaming(t,
		`{"type":"message_start","message":{"model":"m-2026","usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":1}}}`,
		thinkingAnswer[0], thinkingAnswer[1],
		`{"type":"message_delta","usage":{"output_tokens":5}}`,
		`{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"},"usage":{"input_tokens":2,"cache_read_input_tokens":null,"output_tokens":9}}`,
		messages.closing,
	).reply()
	assert.Equal(t, core.ModelReply{Stop: core.StopLength, Usage: core.Usage{Input: 322, Output: 9}, Model: "m-2026"}, reply)
}

func TestAnthropicGetsNothingThatItRefuses(t *testing.T) {
	f, server := messages.scripted(t)
	f.req.System, f.req.MaxOutputTokens = " \n", 0
	f.req.Turns = []core.Turn{
		user(" "),
		{Role: core.FromAssistant, Text: "\n\n", Calls: []core.ToolCall{call("functions.f:0", "f", "")}},
		result("functions.f:0", ""),
	}
	f.reply()
	got := server.Calls()[0]
	assert.Equal(t, []core.Turn{user("(empty)"), asking(call("functions_f_0", "f", "{}")), result("functions_f_0", "(empty)")}, got.Turns)
	assert.Equal(t, 8192, got.MaxTokens)
}
