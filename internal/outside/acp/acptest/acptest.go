// Package acptest is a scripted coding agent, which tests run by starting their own binary again.
//
// The first of these words in the task's message chooses what it does:
//
//	permission  asks to run ToolName with ToolArguments, then answers Allowed or Denied
//	tool        runs that tool without asking, then answers Answer and reports 30 and 4 tokens
//	hang        says Working and waits; on session/cancel it writes the file "cancelled" and stops
//	freeze      says Working and heeds nothing any more
//	die         says Working, prints LastWords and its variable SECRET, and exits with status 3
//	junk        sends half a message and waits
//	flood       talks without end
//	inspect     answers with a Report as JSON
//	refuse      stops with a refusal
//	truncate    stops at the token limit
//
// Any other message gets Answer, in two pieces. Its process id is in the file "pid" in its folder.
package acptest

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/internal/core"
)

// What the agent says and does.
const (
	Answer        = "All done."
	Allowed       = "The tool was allowed."
	Denied        = "The tool was denied."
	Working       = "Working."
	LastWords     = "out of cheese"
	ToolName      = "Run ci/deploy"
	ToolArguments = `{"command":"make deploy"}`
	ToolOutput    = "deployed"
)

const (
	flag    = "-acptest-agent"
	session = "only"
	callID  = "call-1"
)

var wordPattern = regexp.MustCompile(`\b(permission|tool|hang|freeze|die|junk|flood|inspect|refuse|truncate)\b`)

// Report is what the agent was given.
type Report struct {
	Dir          string
	Env          []string
	Capabilities sdk.ClientCapabilities
	Prompt       []sdk.ContentBlock
}

// Program gives the agent as a program. The test binary's TestMain must call Main first.
func Program() *core.Program {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return &core.Program{Command: self, Args: []string{flag}}
}

// Main acts as the agent and exits if this process was started as Program. Otherwise it returns.
func Main() {
	if len(os.Args) < 2 || os.Args[1] != flag {
		return
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	_ = os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
	a := &agent{}
	a.cancelled, a.cancel = context.WithCancel(context.Background())
	a.connected.Add(1)
	a.conn = sdk.NewConnection(a.serve, os.Stdout, os.Stdin)
	a.connected.Done()
	<-a.conn.Done()
	os.Exit(0)
}

type agent struct {
	connected sync.WaitGroup
	conn      *sdk.Connection
	cancelled context.Context
	cancel    context.CancelFunc
	hello     sdk.InitializeRequest
	usage     *sdk.Usage
}

func (a *agent) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	a.connected.Wait()
	switch method {
	case sdk.AgentMethodInitialize:
		if err := json.Unmarshal(params, &a.hello); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		able := sdk.AgentCapabilities{PromptCapabilities: sdk.PromptCapabilities{Image: true}}
		return sdk.InitializeResponse{ProtocolVersion: sdk.ProtocolVersionNumber, AgentCapabilities: able}, nil
	case sdk.AgentMethodSessionNew:
		return sdk.NewSessionResponse{SessionId: session}, nil
	case sdk.AgentMethodSessionCancel:
		a.cancel()
		return nil, nil
	case sdk.AgentMethodSessionPrompt:
		var asked sdk.PromptRequest
		if json.Unmarshal(params, &asked) != nil || len(asked.Prompt) == 0 || asked.Prompt[len(asked.Prompt)-1].Text == nil {
			return nil, sdk.NewInvalidParams("the prompt must end in text")
		}
		stop := a.act(ctx, asked.Prompt)
		return sdk.PromptResponse{StopReason: stop, Usage: a.usage}, nil
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (a *agent) act(ctx context.Context, prompt []sdk.ContentBlock) sdk.StopReason {
	switch wordPattern.FindString(strings.ToLower(prompt[len(prompt)-1].Text.Text)) {
	case "permission":
		return a.askPermission(ctx)
	case "tool":
		a.startTool()
		a.endTool(sdk.ToolCallStatusCompleted, ToolOutput)
		a.say(Answer)
		a.usage = &sdk.Usage{InputTokens: 30, OutputTokens: 4, TotalTokens: 34}
	case "hang":
		a.say(Working)
		<-a.cancelled.Done()
		_ = os.WriteFile("cancelled", nil, 0o600)
		return sdk.StopReasonCancelled
	case "freeze":
		a.say(Working)
		<-ctx.Done()
	case "die":
		a.say(Working)
		fmt.Fprintln(os.Stderr, LastWords, os.Getenv("SECRET"))
		os.Exit(3)
	case "junk":
		fmt.Println(`{"jsonrpc":"2.0","method":"session/upd`)
		<-a.cancelled.Done()
	case "flood":
		for a.cancelled.Err() == nil {
			a.say(strings.Repeat("and on ", 10_000))
		}
	case "inspect":
		dir, _ := os.Getwd()
		report, _ := json.Marshal(Report{dir, os.Environ(), a.hello.ClientCapabilities, prompt})
		a.say(string(report))
	case "refuse":
		return sdk.StopReasonRefusal
	case "truncate":
		a.say(Working)
		return sdk.StopReasonMaxTokens
	default:
		a.say(Answer[:4])
		a.say(Answer[4:])
	}
	return sdk.StopReasonEndTurn
}

func (a *agent) askPermission(ctx context.Context) sdk.StopReason {
	a.startTool()
	asked := sdk.RequestPermissionRequest{SessionId: session, ToolCall: sdk.ToolCallUpdate{ToolCallId: callID}}
	for _, kind := range []sdk.PermissionOptionKind{
		sdk.PermissionOptionKindAllowAlways, sdk.PermissionOptionKindAllowOnce,
		sdk.PermissionOptionKindRejectAlways, sdk.PermissionOptionKindRejectOnce,
	} {
		asked.Options = append(asked.Options, sdk.PermissionOption{Kind: kind, Name: string(kind), OptionId: sdk.PermissionOptionId(kind)})
	}
	decision, err := sdk.SendRequest[sdk.RequestPermissionResponse](a.conn, ctx, sdk.ClientMethodSessionRequestPermission, asked)
	if err != nil || decision.Outcome.Selected == nil {
		return sdk.StopReasonCancelled
	}
	switch kind := sdk.PermissionOptionKind(decision.Outcome.Selected.OptionId); kind {
	case sdk.PermissionOptionKindAllowOnce:
		a.endTool(sdk.ToolCallStatusCompleted, ToolOutput)
		a.say(Allowed)
	case sdk.PermissionOptionKindRejectOnce:
		a.endTool(sdk.ToolCallStatusFailed, Denied)
		a.say(Denied)
	default:
		a.say("The client chose " + string(kind))
	}
	return sdk.StopReasonEndTurn
}

func (a *agent) startTool() {
	a.send(sdk.StartToolCall(callID, ToolName, sdk.WithStartRawInput(json.RawMessage(ToolArguments))))
}

func (a *agent) endTool(status sdk.ToolCallStatus, output string) {
	a.send(sdk.UpdateToolCall(callID, sdk.WithUpdateStatus(status),
		sdk.WithUpdateContent([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(output))})))
}

func (a *agent) say(text string) { a.send(sdk.UpdateAgentMessageText(text)) }

func (a *agent) send(update sdk.SessionUpdate) {
	// If the client has gone, Main is about to exit.
	_ = a.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, sdk.SessionNotification{SessionId: session, Update: update})
}
