package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// next gives the SDK the next message that is not an update. Updates are taken here, so that a slow
// host slows the agent down; the SDK would queue them, and hang up when 1,024 are waiting.
func (c *conversation) next() ([]byte, error) {
	if c.answered {
		// If it saw the program end now, the SDK might drop the answer that it has just read.
		<-c.ctx.Done()
		return nil, io.EOF
	}
	for {
		message, err := c.process.Next()
		if err != nil {
			c.abort(err)
			return nil, err
		}
		fields := gjson.GetManyBytes(message, "method", "params.update", "id", "error", "result.stopReason")
		method, update, id, failure, stop := fields[0], fields[1], fields[2], fields[3], fields[4]
		if method.Str != sdk.ClientMethodSessionUpdate {
			c.answered = id.Type == gjson.Number && (failure.IsObject() || stop.Exists())
			c.log.alive()
			return message, nil
		}
		if err := c.update(update); err != nil {
			c.abort(err)
			return nil, err
		}
	}
}

// update decodes only the kinds that Rouse uses, so that new ones do no harm.
func (c *conversation) update(update gjson.Result) (err error) {
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		var chunk sdk.SessionUpdateAgentMessageChunk
		if err = json.Unmarshal([]byte(update.Raw), &chunk); err == nil {
			return c.log.say(valueOf(chunk.MessageId), blockText(chunk.Content))
		}
	case "tool_call", "tool_call_update":
		var call sdk.ToolCallUpdate
		if err = json.Unmarshal([]byte(update.Raw), &call); err == nil {
			c.log.track(call)
			return nil
		}
	default:
		c.log.alive()
		return nil
	}
	return c.process.Explain("sent an update that cannot be read: " + c.scrubber.Quote(err.Error()))
}

// serve answers the agent's requests. Rouse offers it no files and no terminal.
func (c *conversation) serve(request context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var asked sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &asked); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	return sdk.RequestPermissionResponse{Outcome: c.decide(ctx, asked)}, nil
}

// decide never picks "always allow": a person approves one call, and the agent would remember it.
func (c *conversation) decide(ctx context.Context, asked sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	pick := func(kinds ...sdk.PermissionOptionKind) sdk.RequestPermissionOutcome {
		for _, kind := range kinds {
			if at := slices.IndexFunc(asked.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); at >= 0 {
				return sdk.NewRequestPermissionOutcomeSelected(asked.Options[at].OptionId)
			}
		}
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
	if allow := pick(sdk.PermissionOptionKindAllowOnce); allow.Selected != nil {
		switch approved, err := c.log.permit(ctx, asked.ToolCall); {
		case ctx.Err() != nil:
			return pick()
		case err != nil:
			c.abort(fmt.Errorf("the agent's request for permission got no decision: %w", err))
			return pick()
		case approved:
			return allow
		}
	}
	return pick(sdk.PermissionOptionKindRejectOnce, sdk.PermissionOptionKindRejectAlways)
}
