package provider

import (
	"cmp"
	"crypto/rand"
	"strings"

	"rouse/internal/core"
)

// bytesPerToken is the usual rule of thumb for English and code.
const bytesPerToken = 4

// ToolCall is a tool call whose arguments are still arriving.
type ToolCall struct {
	ID        string
	Name      string
	Arguments strings.Builder
}

// Say adds a piece to the answer's text and passes it on.
func (x *Exchange) Say(text string) {
	if text != "" {
		x.Write(&x.text, text)
		x.progress(text)
	}
}

// Write adds a piece to some other part of the answer.
func (x *Exchange) Write(part *strings.Builder, piece string) {
	x.Count(len(piece))
	part.WriteString(piece)
}

// Count charges bytes of output to MaxAnswerBytes and to the estimate of usage.
func (x *Exchange) Count(bytes int) { x.produced += bytes }

// CountPart charges one part of the answer to MaxParts.
func (x *Exchange) CountPart() { x.parts++ }

// AddCall opens the answer's next tool call.
func (x *Exchange) AddCall(id, name string) *ToolCall {
	x.CountPart()
	x.Count(len(id) + len(name))
	call := &ToolCall{ID: id, Name: name}
	x.calls = append(x.calls, call)
	return call
}

// Position gives how many bytes of text and how many tool calls the answer has so far.
func (x *Exchange) Position() (text, calls int) { return x.text.Len(), len(x.calls) }

// toolCalls gives every call an id of its own, since results are matched by it.
func (x *Exchange) toolCalls() []core.ToolCall {
	calls := make([]core.ToolCall, len(x.calls))
	taken := map[string]bool{"": true}
	for i, call := range x.calls {
		id := call.ID
		if taken[id] {
			id = "call_" + rand.Text()
		}
		taken[id] = true
		calls[i] = core.ToolCall{ID: id, Name: call.Name, Arguments: cmp.Or(call.Arguments.String(), "{}")}
	}
	return calls
}

// usage estimates the counts that a server left out or a broken stream lost, so that token
// budgets bind there too.
func (x *Exchange) usage(told core.Usage, whole bool) core.Usage {
	used := core.Usage{Input: max(told.Input, 0), Output: max(told.Output, 0)}
	if x.produced == 0 {
		return used
	}
	if used.Input == 0 {
		used.Input = tokens(textBytes(x.req))
	}
	if used.Output == 0 || !whole {
		used.Output = max(used.Output, tokens(x.produced))
	}
	return used
}

func tokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

func textBytes(req *core.ModelRequest) int {
	size := len(req.System)
	for _, turn := range req.Turns {
		size += len(turn.Text)
		for _, call := range turn.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	for _, tool := range req.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return size
}
