package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"rouse/internal/core"
	"rouse/internal/provider"
)

// chunk is what Rouse reads of an event, with the fields that compatible servers add.
type chunk struct {
	Model   string           `json:"model"`
	Object  string           `json:"object"`
	Error   *json.RawMessage `json:"error"`
	Choices [1]*choice       `json:"choices"`
	Usage   struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	} `json:"usage"`
}

type choice struct {
	Finish string `json:"finish_reason"`
	Delta  struct {
		Content          string      `json:"content"`
		Refusal          string      `json:"refusal"`
		Reasoning        string      `json:"reasoning"`
		ReasoningContent string      `json:"reasoning_content"`
		Calls            []callDelta `json:"tool_calls"`
	} `json:"delta"`
}

// answer gathers a reply from a stream.
type answer struct {
	x     *provider.Exchange
	reply core.ModelReply
	begun bool
	calls
}

func newAnswer(x *provider.Exchange) *answer {
	return &answer{x: x, reply: core.ModelReply{Stop: core.StopDone}}
}

func (a *answer) take(event ssestream.Event) (closing bool, err error) {
	data := bytes.TrimSpace(event.Data)
	switch {
	case event.Type == "error":
		return false, a.x.StreamError(data)
	case event.Type == "ping", len(data) == 0:
		return false, nil
	case string(data) == "[DONE]":
		if !a.begun {
			return false, &core.ModelError{Message: "the provider's stream closed without an answer", Passing: true}
		}
		return true, nil
	}
	var c chunk
	if err := a.x.Decode(data, &c); err != nil {
		return false, err
	}
	a.reply.Model = cmp.Or(c.Model, a.reply.Model)
	a.reply.Usage.Input = cmp.Or(c.Usage.Input, a.reply.Usage.Input)
	a.reply.Usage.Output = cmp.Or(c.Usage.Output, a.reply.Usage.Output)
	if c.Error != nil || c.Object == "error" {
		return false, a.x.StreamError(data)
	}
	if c.Choices[0] == nil {
		return false, nil
	}
	return false, a.takeChoice(c.Choices[0])
}

func (a *answer) takeChoice(c *choice) error {
	a.begun = true
	a.x.Count(len(cmp.Or(c.Delta.Reasoning, c.Delta.ReasoningContent)))
	a.x.Say(c.Delta.Content)
	a.x.Say(c.Delta.Refusal)
	for i := range c.Delta.Calls {
		a.add(a.x, &c.Delta.Calls[i])
	}
	switch {
	case c.Finish == "error", c.Finish == "abort":
		return &core.ModelError{Message: fmt.Sprintf("the provider gave up on the answer (finish_reason %q)", c.Finish), Passing: true}
	case c.Finish == "content_filter", c.Delta.Refusal != "":
		a.reply.Stop = core.StopRefused
	case c.Finish == "length":
		a.reply.Stop = core.StopLength
	}
	return nil
}
