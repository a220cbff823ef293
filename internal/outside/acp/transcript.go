package acp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/internal/core"
)

const maxAnswerBytes = 4 << 20

// transcript gathers the answer, and is the one way to the host.
type transcript struct {
	host    core.OutsideHost
	scrub   func(string) string
	permits sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	text    strings.Builder
	message sdk.MessageId
	// paused is set when a tool call has come between two pieces of text.
	paused bool
	calls  map[sdk.ToolCallId]*toolCall
}

// toolCall is what the updates about one call add up to.
type toolCall struct {
	id, title, name, kind  string
	input, content, output string
	status                 sdk.ToolCallStatus
	started, ended         bool
}

func (t *transcript) whileOpen(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		do()
	}
}

func (t *transcript) alive() { t.whileOpen(func() { t.host.Progress("") }) }

func (t *transcript) answer() (text string) {
	t.whileOpen(func() { text = t.scrub(t.text.String()) }) // A credential may have spanned two pieces.
	return text
}

func (t *transcript) say(message sdk.MessageId, text string) (err error) {
	t.whileOpen(func() {
		if text = t.scrub(text); text != "" {
			if (t.paused || message != t.message) && t.text.Len() > 0 && !strings.HasSuffix(t.text.String(), "\n") && text[0] != '\n' {
				text = "\n\n" + text
			}
			t.paused, t.message = false, message
		}
		if t.text.Len()+len(text) > maxAnswerBytes {
			err = fmt.Errorf("the agent's answer is larger than %d MiB", maxAnswerBytes>>20)
			return
		}
		t.text.WriteString(text)
		t.host.Progress(text)
	})
	return err
}

func (t *transcript) track(update sdk.ToolCallUpdate) {
	t.whileOpen(func() {
		t.host.Progress("")
		switch call := t.merge(update); {
		case call.status == sdk.ToolCallStatusCompleted, call.status == sdk.ToolCallStatusFailed:
			t.end(call, core.ToolResult{Text: t.scrub(cmp.Or(call.content, call.output)), Failed: call.status == sdk.ToolCallStatusFailed})
		// Agents announce a call before their model has written its arguments.
		case call.status == sdk.ToolCallStatusInProgress, call.input != "":
			t.start(call)
		}
	})
}

func (t *transcript) permit(ctx context.Context, update sdk.ToolCallUpdate) (bool, error) {
	var asked *core.ToolCall
	t.whileOpen(func() {
		call := t.merge(update)
		t.start(call)
		asked = new(t.describe(call))
		t.permits.Add(1)
	})
	if asked == nil {
		return false, context.Canceled
	}
	defer t.permits.Done()
	return t.host.Permit(ctx, *asked)
}

// close waits for the calls of Permit, and may tell the host of the tool calls left unfinished.
func (t *transcript) close(tell bool) {
	t.whileOpen(func() { t.closed = true })
	t.permits.Wait()
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		if tell {
			t.end(t.calls[id], core.ToolResult{Text: "The agent stopped without saying how this call ended.", Failed: true})
		}
	}
}

func (t *transcript) merge(update sdk.ToolCallUpdate) *toolCall {
	call := t.calls[update.ToolCallId]
	if call == nil {
		call = &toolCall{id: string(update.ToolCallId)}
		t.calls[update.ToolCallId], t.paused = call, true
	}
	call.title = cmp.Or(valueOf(update.Title.Ptr()), call.title)
	call.name = cmp.Or(valueOf(update.Name.Ptr()), call.name)
	call.kind = cmp.Or(string(valueOf(update.Kind.Ptr())), call.kind)
	call.status = cmp.Or(valueOf(update.Status.Ptr()), call.status)
	call.output = cmp.Or(string(valueOf(update.RawOutput.Ptr())), call.output)
	call.content = cmp.Or(contentText(valueOf(update.Content.Ptr())), call.content)
	if input := string(valueOf(update.RawInput.Ptr())); input != "" && input != "{}" {
		call.input = input
	}
	return call
}

func (t *transcript) start(call *toolCall) {
	if !call.started {
		call.started = true
		t.host.ToolStarted(t.describe(call))
	}
}

func (t *transcript) end(call *toolCall, result core.ToolResult) {
	if call.ended {
		return
	}
	call.content = "" // By now it is the result, and no stand-in for the arguments.
	t.start(call)
	t.host.ToolEnded(t.describe(call), result)
	*call = toolCall{id: call.id, started: true, ended: true}
}

// describe shows an approver the content, such as a diff, if the agent gives no arguments.
func (t *transcript) describe(c *toolCall) core.ToolCall {
	arguments := c.input
	if arguments == "" && c.content != "" {
		arguments = string(core.Object(map[string]string{"content": c.content}))
	}
	return core.ToolCall{
		ID:        t.scrub(c.id),
		Name:      t.scrub(cmp.Or(c.title, c.name, c.kind, "tool")),
		Arguments: t.scrub(cmp.Or(arguments, "{}")),
	}
}
