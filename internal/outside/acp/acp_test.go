package acp

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"rouse/internal/core"
	"rouse/internal/outside/acp/acptest"
	"rouse/internal/program"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

// rig is a task and its host.
type rig struct {
	agent  core.OutsideAgent
	task   core.OutsideTask
	heard  func(text string)
	decide func(context.Context) (bool, error)

	mu     sync.Mutex
	text   strings.Builder
	events []string
}

func newRig(t *testing.T, message string) *rig {
	p := acptest.Program()
	p.Env = map[string]core.Secret{"SECRET": "hunter2"}
	return &rig{agent: New(), heard: func(string) {}, task: core.OutsideTask{
		Program: p, WorkDir: filepath.Join(t.TempDir(), "agents", "1"), Turns: []core.Turn{{Text: message}},
	}}
}

// scripted is an agent that shakes hands, reads the prompt, and then runs a shell script.
func scripted(t *testing.T, script string) *rig {
	r := newRig(t, "go")
	r.task.Program = &core.Program{Command: "sh", Args: []string{"-c", `echo $$ >pid
		send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
		update() { send '"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":'"$1"'}}'; }
		say() { update '"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }
		stop() { send '"id":3,"result":{"stopReason":"'$1'"'"$2"'}'; }
		read -r line; echo Loaded credentials; send '"id":1,"result":{"protocolVersion":1}'
		read -r line; send '"id":2,"result":{"sessionId":"s"}'
		read -r line; echo "$line" >prompt
		` + script}}
	return r
}

func (r *rig) note(parts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, strings.Join(parts, " | "))
}

func (r *rig) Progress(text string) {
	r.text.WriteString(text)
	r.heard(text)
}

func (r *rig) ToolStarted(call core.ToolCall) { r.note("started", call.Name, call.Arguments) }

func (r *rig) ToolEnded(call core.ToolCall, result core.ToolResult) {
	r.note("ended", call.Name, result.Text, strconv.FormatBool(result.Failed))
}

func (r *rig) Permit(ctx context.Context, call core.ToolCall) (bool, error) {
	defer r.note("asked", call.Name, call.Arguments)
	return r.decide(ctx)
}

func (r *rig) file(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(r.task.WorkDir, name))
	require.NoError(t, err)
	return strings.TrimSpace(string(data))
}

// answer also checks that the process is gone.
func (r *rig) answer(ctx context.Context, t *testing.T) (core.ModelReply, error) {
	t.Helper()
	reply, err := r.agent.Answer(ctx, &r.task, r)
	pid, parseErr := strconv.Atoi(r.file(t, "pid"))
	require.NoError(t, parseErr)
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
	return reply, err
}

func TestStops(t *testing.T) {
	for message, want := range map[string]core.ModelReply{
		"hello":    {Text: acptest.Answer, Stop: core.StopDone},
		"truncate": {Text: acptest.Working, Stop: core.StopLength},
		"refuse":   {Stop: core.StopRefused},
	} {
		r := newRig(t, message)
		reply, err := r.answer(t.Context(), t)
		require.NoError(t, err)
		assert.Equal(t, want, reply)
		assert.Equal(t, want.Text, r.text.String())
	}
}

func TestWhatTheAgentIsGiven(t *testing.T) {
	t.Setenv("ROUSE_KEY", "private")
	r := newRig(t, "")
	r.task.System = "Be brief."
	r.task.Turns = []core.Turn{
		{Role: core.FromUser, Text: "first"}, {Role: core.FromAssistant, Text: "second"},
		{Role: core.FromUser, Text: "inspect", Images: []core.Image{{MediaType: "image/png", Data: []byte("png")}}},
	}
	reply, err := r.answer(t.Context(), t)
	require.NoError(t, err)
	var report acptest.Report
	require.NoError(t, json.Unmarshal([]byte(reply.Text), &report))
	require.Len(t, report.Prompt, 5)
	assert.Equal(t, "<instructions>\nBe brief.\n</instructions>\n\n", report.Prompt[0].Text.Text)
	assert.Contains(t, report.Prompt[1].Text.Text, "<earlier_message>\nfirst")
	assert.Contains(t, report.Prompt[2].Text.Text, "<your_earlier_answer>\nsecond")
	assert.Equal(t, "cG5n", report.Prompt[3].Image.Data)
	assert.Zero(t, report.Capabilities)
	assert.Contains(t, report.Env, "SECRET=[redacted]")
	assert.NotContains(t, report.Env, "ROUSE_KEY=private")
	info, err := os.Stat(r.task.WorkDir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())

	blind := scripted(t, "stop end_turn")
	blind.task.Turns = r.task.Turns
	_, err = blind.answer(t.Context(), t)
	require.NoError(t, err)
	assert.Contains(t, blind.file(t, "prompt"), "left out: an image")
	assert.NotContains(t, blind.file(t, "prompt"), "cG5n")
}

func TestTheProgramsOwnFolderWins(t *testing.T) {
	r := newRig(t, "hello")
	r.task.Program.Dir = t.TempDir()
	_, err := r.agent.Answer(t.Context(), &r.task, r)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(r.task.Program.Dir, "pid"))
	assert.NoDirExists(t, r.task.WorkDir)
}

func TestPermissionIsGivenForOneCall(t *testing.T) {
	const call = acptest.ToolName + " | " + acptest.ToolArguments
	for approved, want := range map[bool][2]string{
		true:  {acptest.Allowed, acptest.ToolOutput + " | false"},
		false: {acptest.Denied, acptest.Denied + " | true"},
	} {
		r := newRig(t, "ask permission")
		r.decide = func(context.Context) (bool, error) { return approved, nil }
		reply, err := r.answer(t.Context(), t)
		require.NoError(t, err)
		assert.Equal(t, want[0], reply.Text)
		assert.Equal(t, []string{"started | " + call, "asked | " + call, "ended | " + acptest.ToolName + " | " + want[1]}, r.events)
	}
}

func TestWhatIsNotOnOfferIsRefused(t *testing.T) {
	r := scripted(t, `
		send '"id":1,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c"},"options":[{"kind":"allow_always","name":"","optionId":"a"}]}'
		read -r line; echo "$line" >decision
		send '"id":2,"method":"fs/read_text_file","params":{"sessionId":"s","path":"pid"}'
		read -r line; echo "$line" >read
		stop end_turn`)
	_, err := r.answer(t.Context(), t)
	require.NoError(t, err)
	assert.Contains(t, r.file(t, "decision"), `"outcome":"cancelled"`)
	assert.Contains(t, r.file(t, "read"), "Method not found")
}

func TestToolCallsAreAssembledFromUpdates(t *testing.T) {
	r := scripted(t, `
		say Looking.
		update '"tool_call","toolCallId":"a","title":"Terminal","rawInput":{}'
		update '"tool_call_update","toolCallId":"a","title":"ls","rawInput":{"n":12345678901234567891}'
		update '"tool_call_update","toolCallId":"a","status":"completed","rawOutput":{"exit":0}'
		update '"tool_call_update","toolCallId":"a","status":"completed"'
		update '"agent_thought_chunk","content":{"type":"text","text":"Hm."}'
		update '"not_invented_yet"'
		update '"tool_call","toolCallId":"b","title":"Edit","status":"in_progress","content":[{"type":"diff","path":"f","newText":"x"}]'
		say Found; say " it."
		stop end_turn ',"usage":{"inputTokens":5,"cachedReadTokens":10,"outputTokens":2,"totalTokens":17}'`)
	reply, err := r.answer(t.Context(), t)
	require.NoError(t, err)
	assert.Equal(t, core.ModelReply{Text: "Looking.\n\nFound it.", Stop: core.StopDone, Usage: core.Usage{Input: 15, Output: 2}}, reply)
	assert.Equal(t, []string{
		`started | ls | {"n":12345678901234567891}`,
		`ended | ls | {"exit":0} | false`,
		`started | Edit | {"content":"f, a new file:\nx"}`,
		"ended | Edit | The agent stopped without saying how this call ended. | true",
	}, r.events)
}

func TestABurstAndAnAbruptExitLoseNothing(t *testing.T) {
	reply, err := scripted(t, `for i in $(seq 5000); do say x; done; stop end_turn`).answer(t.Context(), t)
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("x", 5000), reply.Text)
}

func TestFailures(t *testing.T) {
	undecided := newRig(t, "permission")
	undecided.decide = func(context.Context) (bool, error) { return false, errors.New("a day went by") }
	for want, r := range map[string]*rig{
		"ended (exit status 3); it last printed: out of cheese [redacted]": newRig(t, "die"),

		"cannot be read as JSON":         newRig(t, "junk"),
		"larger than 4 MiB":              newRig(t, "flood"),
		"got no decision: a day went by": undecided,
		"ended (exit status 0)":          scripted(t, "say half"),
		"keeps printing text":            scripted(t, "yes some words"),
		`with the reason "cancelled"`:    scripted(t, "stop cancelled"),
		"update that cannot be read":     scripted(t, `update '"agent_message_chunk","content":7'; stop end_turn`),
		"Log in (sign it in":             scripted(t, `send '"id":3,"error":{"code":-32000,"message":"Log in"}'`),
	} {
		_, err := r.answer(t.Context(), t)
		var failure *core.ModelError
		if assert.ErrorAs(t, err, &failure, want) {
			assert.Contains(t, failure.Message, want)
			assert.False(t, failure.Passing)
		}
	}
}

func TestCancelling(t *testing.T) {
	for _, message := range []string{"hang", "freeze", "permission"} {
		r := newRig(t, message)
		ctx, cancel := context.WithCancel(t.Context())
		r.heard = func(text string) {
			if text == acptest.Working {
				cancel()
			}
		}
		r.decide = func(ctx context.Context) (bool, error) {
			cancel()
			<-ctx.Done()
			return false, ctx.Err()
		}
		if message == "hang" {
			r.agent = agent{clockwork.NewFakeClock()} // However slow the machine, it gets to wind up.
		}
		_, err := r.answer(ctx, t)
		assert.Equal(t, context.Canceled, err, message)
		switch message {
		case "hang":
			assert.FileExists(t, filepath.Join(r.task.WorkDir, "cancelled"))
		case "permission":
			assert.Len(t, r.events, 2, "Permit has returned")
		}
	}
}

func TestASilentProgramTimesOut(t *testing.T) {
	r := newRig(t, "hello")
	clock := clockwork.NewFakeClock()
	r.task.Program = &core.Program{Command: "sleep", Args: []string{"600"}}
	go func() {
		if clock.BlockUntilContext(t.Context(), 1) == nil {
			clock.Advance(program.StartTimeout)
		}
	}()
	_, err := agent{clock}.Answer(t.Context(), &r.task, r)
	assert.ErrorContains(t, err, "did not open an Agent Client Protocol session within 60 seconds")
}
