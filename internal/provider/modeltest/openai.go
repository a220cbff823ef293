package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"rouse/internal/core"
	"rouse/internal/provider"
)

var finishReasons = map[core.ModelStop]string{
	core.StopDone: "stop", core.StopTools: "tool_calls", core.StopLength: "length", core.StopRefused: "content_filter",
}

// chat is a call in OpenAI's Chat Completions protocol.
type chat struct {
	model     string
	withUsage bool
}

type chatRequest struct {
	Model               string        `json:"model"`
	Messages            []chatMessage `json:"messages"`
	Tools               []chatTool    `json:"tools"`
	MaxTokens           int           `json:"max_tokens"`
	MaxCompletionTokens int           `json:"max_completion_tokens"`
	Stream              bool          `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatMessage struct {
	Role    string     `json:"role"`
	Content content    `json:"content"`
	Calls   []chatTool `json:"tool_calls"`
	CallID  string     `json:"tool_call_id"`
}

// chatTool is a tool on offer, or a call of one.
type chatTool struct {
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func (c *chat) read(header http.Header, body []byte) (Call, error) {
	var req chatRequest
	err := json.Unmarshal(body, &req)
	c.model, c.withUsage = req.Model, req.StreamOptions.IncludeUsage
	call := Call{
		Protocol:  OpenAI,
		APIKey:    strings.TrimPrefix(header.Get("Authorization"), "Bearer "),
		Model:     req.Model,
		MaxTokens: cmp.Or(req.MaxCompletionTokens, req.MaxTokens),
	}
	for _, tool := range req.Tools {
		call.Tools = append(call.Tools, tool.Function.Name)
	}
	for _, message := range req.Messages {
		err = cmp.Or(err, message.addTo(&call))
	}
	switch {
	case err != nil:
		return call, err
	case !req.Stream:
		return call, errors.New("this server only streams")
	case req.MaxTokens != 0 && req.MaxCompletionTokens != 0:
		return call, errors.New("max_tokens and max_completion_tokens cannot both be set")
	}
	return call, nil
}

func (m chatMessage) addTo(call *Call) error {
	turn, err := m.Content.turn(core.MessageRole(strings.ToUpper(m.Role)))
	switch {
	case err != nil:
		return err
	case m.Content == nil && len(m.Calls) == 0:
		return errors.New("a message needs content or tool_calls")
	case len(turn.Images) > 0 && m.Role != "user":
		return errors.New("only a user message may hold images")
	}
	switch m.Role {
	case "system", "developer":
		call.System += turn.Text
		return nil
	case "tool":
		turn.CallID = m.CallID
		turn.Text, turn.Failed = strings.CutPrefix(turn.Text, provider.FailedPrefix)
	case "user", "assistant":
		for _, c := range m.Calls {
			turn.Calls = append(turn.Calls, core.ToolCall{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
		}
	default:
		return fmt.Errorf("%q is not a role", m.Role)
	}
	call.Turns = append(call.Turns, turn)
	return nil
}

func (*chat) errorBody(status int, message string) any {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": nil}}
}

func (c *chat) chunk(out stream, choices []object, usage object) {
	out.send("", object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": c.model, "choices": choices, "usage": usage})
}

func (c *chat) delta(out stream, delta object, finish any) {
	c.chunk(out, []object{{"index": 0, "delta": delta, "finish_reason": finish}}, nil)
}

func (c *chat) begin(out stream, _ Answer) {
	c.delta(out, object{"role": "assistant", "content": ""}, nil)
}

func (c *chat) text(out stream, piece string) { c.delta(out, object{"content": piece}, nil) }

func (c *chat) rest(out stream, a Answer) {
	for i, call := range a.Calls {
		head := object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}
		c.delta(out, object{"tool_calls": []object{head}}, nil)
		for _, piece := range pieces(call.Arguments) {
			c.delta(out, object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	c.delta(out, object{}, finishReasons[a.Stop])
	if c.withUsage {
		c.chunk(out, []object{}, object{
			"prompt_tokens": a.Usage.Input, "completion_tokens": a.Usage.Output, "total_tokens": a.Usage.Input + a.Usage.Output,
		})
	}
}

func (c *chat) fail(out stream, message string) {
	out.send("", c.errorBody(http.StatusInternalServerError, message))
}

func (*chat) end(out stream) { out.sendRaw("", []byte("[DONE]")) }
