// Package acp hands tasks to a local coding agent over the Agent Client Protocol.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/jonboulle/clockwork"

	"rouse/internal/core"
	"rouse/internal/outside"
	"rouse/internal/program"
)

const codeAuthRequired = -32000

type agent struct{ clock clockwork.Clock }

// New makes the driver of coding agents, which starts one process for each task.
func New() core.OutsideAgent { return agent{clockwork.NewRealClock()} }

// Answer implements core.OutsideAgent.
func (a agent) Answer(ctx context.Context, task *core.OutsideTask, host core.OutsideHost) (core.ModelReply, error) {
	if err := ctx.Err(); err != nil {
		return core.ModelReply{}, err
	}
	reply, err := a.answer(ctx, task, host)
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return core.ModelReply{}, ctx.Err()
	}
	return core.ModelReply{}, &core.ModelError{Message: err.Error()}
}

func (a agent) answer(caller context.Context, task *core.OutsideTask, host core.OutsideHost) (core.ModelReply, error) {
	dir, err := folder(task)
	if err != nil {
		return core.ModelReply{}, err
	}
	process, err := program.Start(task.Program, dir)
	if err != nil {
		return core.ModelReply{}, err
	}
	defer process.Close()

	c := &conversation{
		process: process, clock: a.clock, scrubber: outside.NewScrubber(program.Secrets(task.Program)...),
		log: transcript{
			host: host, calls: map[sdk.ToolCallId]*toolCall{},
			scrub: outside.NewScrubber(program.Credentials(task.Program)...).Scrub,
		},
	}
	c.ctx, c.abort = context.WithCancelCause(caller)
	c.connect()
	defer c.finish(caller)

	// A write to a program that does not read heeds no context, so the talking is done aside.
	var stop sdk.PromptResponse
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stop, err = c.talk(task, dir)
	}()
	select {
	case <-ended:
	case <-c.ctx.Done():
		c.cancel(ended)
	}
	if err = cmp.Or(context.Cause(c.ctx), err); err != nil {
		return core.ModelReply{}, err
	}
	return c.reply(stop)
}

func folder(task *core.OutsideTask) (string, error) {
	if task.Program == nil || len(task.Turns) == 0 || task.Program.Dir == "" && task.WorkDir == "" {
		return "", errors.New("a coding agent's task needs a program, a folder and a message")
	}
	if task.Program.Dir == "" {
		if err := os.MkdirAll(task.WorkDir, 0o700); err != nil {
			return "", fmt.Errorf("cannot make the agent's folder: %w", err)
		}
	}
	return filepath.Abs(cmp.Or(task.Program.Dir, task.WorkDir))
}

// conversation is one task with its process. The cause of ctx is why it failed.
type conversation struct {
	ctx      context.Context
	abort    context.CancelCauseFunc
	clock    clockwork.Clock
	process  *program.Process
	scrubber outside.Scrubber
	conn     *sdk.Connection
	session  atomic.Pointer[sdk.SessionId]
	log      transcript
	answered bool // Only next uses it.
}

func (c *conversation) connect() {
	quiet := make(chan struct{})
	defer close(quiet)
	c.conn = sdk.NewConnection(c.serve, c.process, &program.Messages{Next: func() ([]byte, error) {
		<-quiet
		return c.next()
	}})
	// The SDK would log what the program sent, secrets and all.
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
}

func (c *conversation) talk(task *core.OutsideTask, dir string) (stop sdk.PromptResponse, err error) {
	timer := c.clock.AfterFunc(program.StartTimeout, func() {
		c.abort(c.process.Explain(fmt.Sprintf(
			"did not open an Agent Client Protocol session within %.0f seconds; check its args", program.StartTimeout.Seconds())))
	})
	defer timer.Stop()
	hello, err := ask[sdk.InitializeResponse](c, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "rouse", Version: "1"},
	})
	if err != nil {
		return stop, err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return stop, c.process.Explain(fmt.Sprintf(
			"speaks version %d of the Agent Client Protocol, and Rouse speaks version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber))
	}
	session, err := ask[sdk.NewSessionResponse](c, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	if err != nil {
		return stop, err
	}
	timer.Stop()
	c.session.Store(&session.SessionId)
	return ask[sdk.PromptResponse](c, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: session.SessionId, Prompt: prompt(task, hello.AgentCapabilities.PromptCapabilities.Image),
	})
}

// ask outlasts a cancellation, so that the agent can wind up; the program's end ends it.
func ask[T any](c *conversation, method string, params any) (response T, err error) {
	if err := c.ctx.Err(); err != nil {
		return response, err
	}
	if response, err = sdk.SendRequest[T](c.conn, context.Background(), method, params); err == nil {
		return response, nil
	}
	refusal, _ := errors.AsType[*sdk.RequestError](err)
	if c.ctx.Err() != nil || refusal == nil {
		return response, err
	}
	did := fmt.Sprintf("failed at %s: %s", method, c.scrubber.Quote(refusal.Message+" "+string(refusal.Data)))
	if refusal.Code == codeAuthRequired {
		did += " (sign it in as the user that runs Rouse, or give it its key with env or pass_env)"
	}
	return response, c.process.Explain(did)
}

// cancel tells the agent to stop, gives it a moment to do so, and ends its processes.
func (c *conversation) cancel(ended <-chan struct{}) {
	if session := c.session.Load(); session != nil {
		go func() {
			_ = c.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: *session})
		}()
		select {
		case <-ended:
		case <-c.clock.After(program.Grace):
		}
	}
	_ = c.process.Close()
	<-ended
}

// finish returns once the host will hear no more.
func (c *conversation) finish(caller context.Context) {
	c.abort(nil)
	c.log.close(caller.Err() == nil)
}

func (c *conversation) reply(stop sdk.PromptResponse) (core.ModelReply, error) {
	reply := core.ModelReply{Text: c.log.answer()}
	switch stop.StopReason {
	case sdk.StopReasonEndTurn:
		reply.Stop = core.StopDone
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		reply.Stop = core.StopLength
	case sdk.StopReasonRefusal:
		reply.Stop = core.StopRefused
	default:
		return core.ModelReply{}, c.process.Explain(fmt.Sprintf(
			"stopped before it was done, with the reason %q", c.scrubber.Quote(string(stop.StopReason))))
	}
	if used := stop.Usage; used != nil {
		// Agents differ on whether inputTokens includes cached ones. The total always does.
		reply.Usage.Output = int(max(0, used.OutputTokens))
		reply.Usage.Input = int(max(0, used.InputTokens, used.TotalTokens-used.OutputTokens-valueOf(used.ThoughtTokens)))
	}
	return reply, nil
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
