package anthropic

import (
	"encoding/json"

	sdk "github.com/anthropics/anthropic-sdk-go"
)

// native is this protocol's core.Turn.Native.
type native struct {
	Thoughts []thought `json:"anthropic_thinking"`
}

// thought is a thinking block and its place in the turn. The text and the calls are not repeated
// here: the turn's own are the ones that count.
type thought struct {
	Thinking    string `json:"thinking,omitempty"`
	Signature   string `json:"signature,omitempty"`
	Redacted    string `json:"redacted,omitempty"`
	TextBefore  int    `json:"text_before,omitempty"`
	CallsBefore int    `json:"calls_before,omitempty"`
}

func (t thought) block() block {
	if t.Redacted != "" {
		return sdk.NewRedactedThinkingBlock(t.Redacted)
	}
	return sdk.NewThinkingBlock(t.Signature, t.Thinking)
}

func readThoughts(data json.RawMessage) []thought {
	var kept native
	if json.Unmarshal(data, &kept) != nil {
		return nil // Another protocol's Native means nothing here.
	}
	return kept.Thoughts
}

func writeThoughts(open []*openThought) json.RawMessage {
	if len(open) == 0 {
		return nil
	}
	var kept native
	for _, t := range open {
		t.Thinking, t.Signature = t.thinking.String(), t.signature.String()
		kept.Thoughts = append(kept.Thoughts, t.thought)
	}
	data, _ := json.Marshal(kept) // Strings and numbers always encode.
	return data
}
