package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"rouse/internal/core"
)

const statusOverloaded = 529

var (
	stopReasons = map[core.ModelStop]string{
		core.StopDone: "end_turn", core.StopTools: "tool_use", core.StopLength: "max_tokens", core.StopRefused: "refusal",
	}
	errorTypes = map[int]string{
		http.StatusBadRequest:            "invalid_request_error",
		http.StatusUnauthorized:          "authentication_error",
		http.StatusForbidden:             "permission_error",
		http.StatusNotFound:              "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large",
		http.StatusTooManyRequests:       "rate_limit_error",
		statusOverloaded:                 "overloaded_error",
	}
)

// messages is a call in Anthropic's Messages protocol.
type messages struct {
	model string
	// blocks counts the content blocks begun; deltas go to the last.
	blocks int
}

type messagesRequest struct {
	Model     string  `json:"model"`
	MaxTokens int     `json:"max_tokens"`
	Stream    bool    `json:"stream"`
	System    content `json:"system"`
	Tools     []block `json:"tools"`
	Messages  []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
}

func (m *messages) read(header http.Header, body []byte) (Call, error) {
	var req messagesRequest
	err := json.Unmarshal(body, &req)
	m.model = req.Model
	system, systemErr := req.System.turn("")
	err = cmp.Or(err, systemErr, checkBlocks(req.System))
	call := Call{Protocol: Anthropic, APIKey: header.Get("X-Api-Key"), Model: req.Model, System: system.Text, MaxTokens: req.MaxTokens}
	for _, tool := range req.Tools {
		call.Tools = append(call.Tools, tool.Name)
	}
	for _, message := range req.Messages {
		err = cmp.Or(err, checkBlocks(message.Content), addMessage(&call, message.Role, message.Content))
	}
	switch {
	case err != nil:
		return call, err
	case !req.Stream:
		return call, errors.New("this server only streams")
	case req.MaxTokens <= 0, header.Get("Anthropic-Version") == "":
		return call, errors.New("max_tokens and the header anthropic-version are required")
	}
	return call, nil
}

func checkBlocks(blocks content) error {
	for _, b := range blocks {
		if b.Type == "text" && strings.TrimSpace(b.Text) == "" {
			return errors.New("a text block must not be blank")
		}
		if b.Type == "tool_use" && !strings.HasPrefix(string(b.Input), "{") {
			return errors.New("the input of a tool_use block must be an object")
		}
		if err := checkBlocks(b.Content); err != nil {
			return err
		}
	}
	return nil
}

// addMessage makes a turn of each leading tool result, and one more of what follows them.
func addMessage(call *Call, role string, blocks content) error {
	switch {
	case role != "user" && role != "assistant":
		return fmt.Errorf("%q is not a role", role)
	case len(blocks) == 0:
		return errors.New("a message needs content")
	case blocks[0].Type == "tool_result" && call.Last().Role == core.FromTool:
		return errors.New("the results of one turn's calls must share one message")
	}
	for ; len(blocks) > 0 && blocks[0].Type == "tool_result"; blocks = blocks[1:] {
		turn, err := blocks[0].Content.turn(core.FromTool)
		if err != nil {
			return err
		}
		turn.CallID, turn.Failed = blocks[0].ToolUseID, blocks[0].IsError
		call.Turns = append(call.Turns, turn)
	}
	if len(blocks) == 0 {
		return nil
	}
	turn, err := blocks.turn(core.MessageRole(strings.ToUpper(role)))
	call.Turns = append(call.Turns, turn)
	return err
}

func (*messages) errorBody(status int, message string) any {
	return object{"type": "error", "error": object{"type": cmp.Or(errorTypes[status], "api_error"), "message": message}}
}

func (*messages) event(out stream, kind string, fields object) {
	fields["type"] = kind
	out.send(kind, fields)
}

func (m *messages) startBlock(out stream, b object) {
	m.stopBlock(out)
	m.event(out, "content_block_start", object{"index": m.blocks, "content_block": b})
	m.blocks++
}

func (m *messages) delta(out stream, delta object) {
	m.event(out, "content_block_delta", object{"index": m.blocks - 1, "delta": delta})
}

func (m *messages) stopBlock(out stream) {
	if m.blocks > 0 {
		m.event(out, "content_block_stop", object{"index": m.blocks - 1})
	}
}

func (m *messages) begin(out stream, a Answer) {
	m.event(out, "message_start", object{"message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": m.model, "content": []object{},
		"usage": object{"input_tokens": a.Usage.Input, "output_tokens": min(1, a.Usage.Output)},
	}})
	m.event(out, "ping", object{})
	if a.Text != "" {
		m.startBlock(out, object{"type": "text", "text": ""})
	}
}

func (m *messages) text(out stream, piece string) {
	m.delta(out, object{"type": "text_delta", "text": piece})
}

func (m *messages) rest(out stream, a Answer) {
	for _, call := range a.Calls {
		m.startBlock(out, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
		for _, piece := range pieces(call.Arguments) {
			m.delta(out, object{"type": "input_json_delta", "partial_json": piece})
		}
	}
	m.stopBlock(out)
	m.event(out, "message_delta", object{
		"delta": object{"stop_reason": stopReasons[a.Stop]}, "usage": object{"output_tokens": a.Usage.Output},
	})
}

func (m *messages) fail(out stream, message string) {
	out.send("error", m.errorBody(statusOverloaded, message))
}

func (m *messages) end(out stream) { m.event(out, "message_stop", object{}) }
