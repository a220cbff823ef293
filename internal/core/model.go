package core

import (
	"context"
	"encoding/json"
	"time"
)

// Model speaks one provider protocol.
//
// Complete makes one attempt at an answer; retries belong to the caller. It passes each piece of the
// answer to progress as it arrives, and "" for any other sign of life. A failure is a *ModelError,
// or the context's error. The reply's Usage counts even when there is an error.
type Model interface {
	Complete(ctx context.Context, req *ModelRequest, progress func(text string)) (ModelReply, error)
}

// ModelRequest is one call to a model.
type ModelRequest struct {
	BaseURL         string
	APIKey          Secret
	Model           string
	System          string
	Turns           []Turn
	Tools           []ToolSpec
	MaxOutputTokens int
}

// MessageRole says who speaks in a turn.
type MessageRole string

// The speakers of a conversation.
const (
	FromUser      MessageRole = "USER"
	FromAssistant MessageRole = "ASSISTANT"
	FromTool      MessageRole = "TOOL"
)

// Turn is one message of a conversation, as a model sees it.
type Turn struct {
	Role   MessageRole
	Text   string
	Images []Image

	// An assistant's turn may ask for tools, and may carry its reply's Native part.
	Calls  []ToolCall
	Native json.RawMessage

	// A tool's turn answers the call CallID.
	CallID string
	Failed bool
}

// Image is a picture for a model to look at.
type Image struct {
	MediaType string
	Data      []byte
}

// ToolSpec offers a tool to a model. Schema is the JSON Schema of its arguments.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// ToolCall is a model's request for a tool. Arguments is what the model wrote, valid JSON or not.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// ModelStop says why a model stopped writing.
type ModelStop string

// The reasons for a stop.
const (
	StopDone    ModelStop = "done"
	StopTools   ModelStop = "tools"
	StopLength  ModelStop = "length"
	StopRefused ModelStop = "refused"
)

// ModelReply is a model's whole answer to one call.
type ModelReply struct {
	Text  string
	Calls []ToolCall
	// Native is what the protocol needs back unchanged with this turn, such as signed thinking.
	Native json.RawMessage
	Stop   ModelStop
	Usage  Usage
	Model  string
}

// Usage counts tokens. Input includes cached ones.
type Usage struct {
	Input  int
	Output int
}

// ModelError is a failed call. Message is the provider's own wording, free of the API key.
type ModelError struct {
	Message string
	// Passing is set when the same call may succeed later.
	Passing    bool
	RetryAfter time.Duration
	// ContextFull is set when the conversation is too long for the model.
	ContextFull bool
}

func (e *ModelError) Error() string { return e.Message }
