package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/packages/ssestream"

	"rouse/internal/core"
	"rouse/internal/provider"
)

// event is what Rouse reads of a stream's events, of whatever type.
type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   piece  `json:"content_block"`
	Delta   piece  `json:"delta"`
	Usage   usage  `json:"usage"`
	Message struct {
		Model string `json:"model"`
		Usage usage  `json:"usage"`
	} `json:"message"`
}

// piece is the start of a content block, or a delta.
type piece struct {
	Type       string          `json:"type"`
	Text       string          `json:"text"`
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	Input      json.RawMessage `json:"input"`
	Partial    string          `json:"partial_json"`
	Thinking   string          `json:"thinking"`
	Signature  string          `json:"signature"`
	Data       string          `json:"data"`
	StopReason string          `json:"stop_reason"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

// answer gathers a reply from a stream. The SDK's accumulator copies a block's whole text for
// each delta, and replaces arguments that are not valid JSON.
type answer struct {
	x        *provider.Exchange
	reply    core.ModelReply
	usage    usage
	calls    map[int]openCall
	thinking map[int]*openThought
	thoughts []*openThought
}

type openCall struct {
	*provider.ToolCall
	// input came with the block's start, and counts only if no delta follows.
	input string
}

type openThought struct {
	thought
	thinking, signature strings.Builder
}

func newAnswer(x *provider.Exchange) *answer {
	return &answer{
		x:        x,
		reply:    core.ModelReply{Stop: core.StopDone},
		calls:    map[int]openCall{},
		thinking: map[int]*openThought{},
	}
}

func (a *answer) take(raw ssestream.Event) (closing bool, err error) {
	if raw.Type == "error" {
		return false, a.x.StreamError(raw.Data)
	}
	if raw.Type == "ping" || len(bytes.TrimSpace(raw.Data)) == 0 {
		return false, nil
	}
	var e event
	if err := a.x.Decode(raw.Data, &e); err != nil {
		return false, err
	}
	switch cmp.Or(e.Type, raw.Type) {
	case "error":
		return false, a.x.StreamError(raw.Data)
	case "message_start":
		a.reply.Model = e.Message.Model
		a.count(e.Message.Usage)
	case "content_block_start":
		a.start(e.Index, &e.Block)
		a.extend(e.Index, &e.Block)
	case "content_block_delta":
		a.extend(e.Index, &e.Delta)
	case "message_delta":
		a.count(e.Usage)
		a.stop(e.Delta.StopReason)
	case "message_stop":
		a.finish()
		return true, nil
	}
	return false, nil
}

func (a *answer) start(index int, p *piece) {
	switch p.Type {
	case "tool_use":
		a.x.Count(len(p.Input))
		a.calls[index] = openCall{a.x.AddCall(p.ID, p.Name), string(p.Input)}
	case "thinking", "redacted_thinking":
		a.x.CountPart()
		a.x.Count(len(p.Data))
		t := &openThought{thought: thought{Redacted: p.Data}}
		t.TextBefore, t.CallsBefore = a.x.Position()
		a.thinking[index], a.thoughts = t, append(a.thoughts, t)
	}
}

func (a *answer) extend(index int, p *piece) {
	a.x.Say(p.Text)
	if call, ok := a.calls[index]; ok {
		a.x.Write(&call.Arguments, p.Partial)
	}
	if t, ok := a.thinking[index]; ok {
		a.x.Write(&t.thinking, p.Thinking)
		a.x.Write(&t.signature, p.Signature)
	}
}

// count takes the counts that an event has. They are totals so far, not increments.
func (a *answer) count(u usage) {
	a.usage = usage{
		Input:      cmp.Or(u.Input, a.usage.Input),
		CacheWrite: cmp.Or(u.CacheWrite, a.usage.CacheWrite),
		CacheRead:  cmp.Or(u.CacheRead, a.usage.CacheRead),
		Output:     cmp.Or(u.Output, a.usage.Output),
	}
	a.reply.Usage = core.Usage{Input: a.usage.Input + a.usage.CacheWrite + a.usage.CacheRead, Output: a.usage.Output}
}

func (a *answer) stop(reason string) {
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		a.reply.Stop = core.StopLength
	case "refusal":
		a.reply.Stop = core.StopRefused
	}
}

func (a *answer) finish() {
	for _, call := range a.calls {
		if call.Arguments.Len() == 0 {
			call.Arguments.WriteString(call.input)
		}
	}
	// Thinking of an answer cut short may lack its signature, and would be refused for it.
	if a.reply.Stop == core.StopDone {
		a.reply.Native = writeThoughts(a.thoughts)
	}
}
