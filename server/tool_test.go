package server_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/tool/tooltest"
)

// obey plays a model that takes each line of a message as a tool's name and arguments, and answers with the last result.
func obey(call modeltest.Call) (answer modeltest.Answer) {
	if last := call.Last(); last.Role == core.FromTool {
		return modeltest.Answer{Text: "Got: " + last.Text}
	}
	for line := range strings.Lines(call.Last().Text) {
		name, arguments, _ := strings.Cut(strings.TrimSpace(line), " ")
		answer.Calls = append(answer.Calls, core.ToolCall{Name: name, Arguments: arguments})
	}
	return answer
}

// kit is the tool server "kit".
type kit struct {
	*tooltest.Server
	// hung gets the context of each call of the tool hang, which never answers.
	hung chan context.Context
}

func (h *harness) kit() kit {
	hung := make(chan context.Context, 10)
	answering := func(result core.ToolResult) func(context.Context, json.RawMessage) core.ToolResult {
		return func(context.Context, json.RawMessage) core.ToolResult { return result }
	}
	server := tooltest.New(map[string]func(context.Context, json.RawMessage) core.ToolResult{
		"echo": func(_ context.Context, arguments json.RawMessage) core.ToolResult {
			return core.ToolResult{Text: string(arguments)}
		},
		"hang": func(ctx context.Context, _ json.RawMessage) core.ToolResult {
			hung <- ctx
			<-ctx.Done()
			return core.ToolResult{}
		},
		"deploy":   answering(core.ToolResult{Text: "deployed"}),
		"break":    answering(core.ToolResult{Text: "no such job", Failed: true}),
		"jobs.log": answering(core.ToolResult{Text: "Start" + strings.Repeat("é", 50_000) + "End"}),
		"shoot":    answering(core.ToolResult{Text: "A screen", Images: []core.Image{{MediaType: "image/png", Data: pngOf(2, 2)}}}),
	})
	h.t.Cleanup(server.Close)
	h.do(`mutation { create_tool_server(input: {name: " Kit ", url: %q}) { id } }`, server.URL)
	return kit{server, hung}
}

const setTools = `mutation($id: ID!, $tools: [String!]!) { set_agent_tools(agent_id: $id, tools: $tools) { tools } }`

// toolAgent makes an active agent with these tools.
func (h *harness) toolAgent(settings vars, tools ...string) string {
	agent := h.Agent("Handy", settings)
	h.Do(setTools, vars{"id": agent, "tools": tools})
	return agent
}

func TestAnAgentCallsItsTools(t *testing.T) {
	onBothProtocols(t, func() script { return obey }, func(t *testing.T, h *harness, model *modeltest.Server) {
		h.kit()
		agent := h.toolAgent(nil, "KIT/echo", " kit / shoot ", "kit/deploy")
		run := h.ended(h.wake(agent, "kit__deploy\n"+`kit__echo {"job":12345678901234567890}`))
		assert.Equal(t, []string{"COMPLETED", "success", `Got: {"job":12345678901234567890}`}, texts(run, "[status,outcome_status,summary]"))
		assert.Equal(t, []string{"RUN_STARTED", "STEP_COMPLETED", "TOOL_CALLED", "TOOL_COMPLETED", "TOOL_CALLED", "TOOL_COMPLETED", "STEP_COMPLETED", "RUN_COMPLETED"},
			texts(run, "events.#.event_type"))
		assert.ElementsMatch(t, []string{"kit__deploy", "kit__echo", "kit__shoot"}, lastCall(model).Tools)
		assert.JSONEq(t, `{"tool_calls_count": 2, "mcp_servers_used": ["kit"]}`, h.do(`{ run(run_id: 1) { tool_calls_count mcp_servers_used } }`).Raw)
		assert.Equal(t, []string{"USER", "ASSISTANT", "TOOL", "TOOL", "ASSISTANT"}, texts(h.do(`{ session(id: 1) { messages { role } } }`), "messages.#.role"))

		h.wake(agent, "kit__shoot")
		h.log.Await(t, 2, "run ended")
		assert.Equal(t, pngOf(2, 2), model.Calls()[3].Last().Images[0].Data)
		assert.Equal(t, "image/png", h.do(`{ session(id: 2) { messages { images { media_type } } } }`).Get("messages.2.images.0.media_type").String())
	})
}

func TestTheModelHearsWhyACallDidNotWork(t *testing.T) {
	onBothProtocols(t, func() script { return obey }, func(t *testing.T, h *harness, _ *modeltest.Server) {
		tools := h.kit()
		agent := h.toolAgent(nil, "kit/echo", "kit/break")
		for call, want := range map[string]string{
			`kit__echo {"job": `: "must be one valid JSON object",
			`kit__echo [1]`:      "must be one valid JSON object",
			`kit__deploy {}`:     "There is no tool.*The tools are: kit__break, kit__echo",
			`memory__read {}`:    "There is no tool",
			`kit__break {}`:      "no such job",
		} {
			run := h.ended(h.wake(agent, call))
			assert.Regexp(t, want, run.Get("summary").String(), call)
			assert.Regexp(t, `tool_errors.*1 of its tool calls did not succeed`, run.Get("[outcome_status,outcome_reason]").Raw, call)
		}
		assert.Zero(t, tools.Calls("echo")+tools.Calls("deploy"))
	})
}

func TestALongResultKeepsItsStartAndEnd(t *testing.T) {
	h := start(t)
	h.kit()
	h.model(func(call modeltest.Call) modeltest.Answer {
		if call.Last().Role == core.FromTool {
			return obey(call)
		}
		return modeltest.Answer{Calls: []core.ToolCall{{Name: call.Tools[0]}}}
	})
	answer := h.ended(h.wake(h.toolAgent(vars{"max_tool_result_kb": 1}, "kit/jobs.log"), "Go")).Get("summary").String()
	assert.Regexp(t, `^Got: Starté+\n\[… \d+ bytes are left out here …\]\né+End$`, answer)
	assert.InDelta(t, 1024, len(answer), 60)
}

func TestStepLimit(t *testing.T) {
	h := start(t)
	tools := h.kit()
	model := h.model(modeltest.Sequence(modeltest.Answer{Calls: []core.ToolCall{{ID: "same", Name: "kit__echo"}}}))
	run := h.ended(h.wake(h.toolAgent(vars{"max_steps": 10}, "kit/*"), "Go"))
	assert.Regexp(t, `STOPPED_BY_SYSTEM.*10 model calls \(max_steps\)`, run.Get("[status,outcome_reason]").Raw)
	assert.Equal(t, []int{10, 10}, []int{len(model.Calls()), tools.Calls("echo")})

	h.do(`mutation { retry_run(run_id: 1) { run_id } }`)
	h.log.Await(t, 2, "run ended")
	assert.Equal(t, []int{20, 20}, []int{len(model.Calls()), tools.Calls("echo")})
}

func TestACallOfUnknownOutcomeIsNotRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		cut  func(*harness, *fakeClock, kit)
		want string
	}{
		"the tool hangs":     {func(_ *harness, clock *fakeClock, _ kit) { clock.Advance(2 * time.Minute) }, "no answer within 120 seconds"},
		"its server dies":    {func(_ *harness, _ *fakeClock, tools kit) { tools.Close() }, "broke off"},
		"Rouse is restarted": {func(h *harness, _ *fakeClock, _ kit) { h.restart() }, "interrupted"},
		"the run is stopped and retried": {func(h *harness, _ *fakeClock, _ kit) {
			h.do(`mutation { stop_run(run_id: 1) { success } retry_run(run_id: 1) { run_id } }`)
		}, "interrupted"},
		"the run is stopped and followed up": {func(h *harness, _ *fakeClock, _ kit) {
			h.do(`mutation { stop_run(run_id: 1) { success } send_message(session_id: 1, text: "kit__echo {}") { run_id } }`)
		}, "ended before this call had a result"},
	} {
		t.Run(name, func(t *testing.T) {
			clock := newClock()
			h := start(t, clock.use)
			tools, model := h.kit(), h.model(obey)
			h.wake(h.toolAgent(nil, "kit/*"), "kit__hang {}")
			call := <-tools.hung
			c.cut(h, clock, tools)
			h.log.Await(t, 1, "run ended", "COMPLETED")
			assert.Regexp(t, c.want+".*unknown", lastCall(model).Turns[2].Text)
			assert.Equal(t, 1, tools.Calls("hang"))
			<-call.Done()
		})
	}
}

func TestARunFailsIfItsToolsAreNotToBeHad(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	model := h.model(obey)
	h.kit().Close()
	run := h.wake(h.toolAgent(nil, "kit/echo"), "kit__echo {}")
	for range 4 {
		clock.Advance(<-clock.pauses)
	}
	assert.Regexp(t, `FAILED.*cannot list the tools of kit`, h.ended(run).Get("[status,outcome_reason]").Raw)
	assert.Empty(t, model.Calls())
	assert.Contains(t, h.fail(string(core.CodeUpstream), `{ tools(server: "kit") { id } }`), "cannot list the tools of kit")
}

func TestManagingToolServers(t *testing.T) {
	h := start(t)
	tools := h.kit()
	agent := h.toolAgent(nil, "kit/echo")
	assert.Contains(t, texts(h.do(`{ tools(server: "Kit") { id } }`), "#.id"), "kit/jobs.log")
	h.do(`mutation { update_tool_server(id: 1, input: {token: "the-token-of-kit", header: "X-Key"}) { id } }`)
	assert.JSONEq(t, `[{"name": "kit", "has_token": true, "is_local": false}]`, h.do(`{ tool_servers { name has_token is_local } }`).Raw)

	for mutation, want := range map[string]string{
		`create_tool_server(input: {name: "KIT", url: "` + tools.URL + `"}) { id }`:    "already a tool server kit",
		`create_tool_server(input: {name: "memory", url: "` + tools.URL + `"}) { id }`: "built-in",
		`create_tool_server(input: {name: "local", url: "npx some-server"}) { id }`:    "must be a whole URL",
		`update_tool_server(id: 1, input: {url: "` + tools.URL + `/new"}) { id }`:      "token: must be given again",
		`update_tool_server(id: 1, input: {header: "X-Key: 1"}) { id }`:                "only a header's name",
		`delete_tool_server(id: 1) { success }`:                                        "in use by agent 1 (Handy)",
		`set_agent_tools(agent_id: 1, tools: "echo") { id }`:                           "must be server/tool",
		`set_agent_tools(agent_id: 1, tools: "memory/read") { id }`:                    "configure_agent",
	} {
		assert.Contains(t, h.fail(invalid, `mutation { %s }`, mutation), want)
	}
	assert.Contains(t, h.Fail(notFound, setTools, vars{"id": agent, "tools": "kit/ecko"}), "its tools are")
	assert.Contains(t, h.Fail(notFound, setTools, vars{"id": agent, "tools": "kid/*"}), "no tool server")

	require.JSONEq(t, `{"tools": []}`, h.Do(setTools, vars{"id": agent, "tools": []string{}}).Raw)
	h.do(`mutation { delete_tool_server(id: 1) { success } }`)
	assert.Empty(t, h.do(`{ tool_servers { name } }`).Array())
}
