package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
	"rouse/internal/store/storetest"
)

// tools calls the MCP server with no handshake, as a client does that another replica has greeted.
type tools struct{ apitest.Client }

func (h *harness) tools() tools { return tools{h.Client} }

func (c tools) post(body string) apitest.Response {
	return c.Send(http.MethodPost, c.URL+"/mcp", body, "Authorization", "Bearer "+c.Token, "Accept", "application/json, text/event-stream")
}

func (c tools) try(tool, format string, args ...any) (content gjson.Result, failed bool) {
	res := c.post(fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, fmt.Sprintf(format, args...)))
	content = res.Get("result.structuredContent")
	require.True(c.T, content.IsObject(), res.Body)
	require.JSONEq(c.T, content.Raw, res.Get("result.content.0.text").String())
	return content, res.Get("result.isError").Bool()
}

func (c tools) do(tool, format string, args ...any) gjson.Result {
	content, failed := c.try(tool, format, args...)
	require.False(c.T, failed, content.Raw)
	return content
}

func (c tools) fail(code, tool, format string, args ...any) string {
	content, failed := c.try(tool, format, args...)
	require.True(c.T, failed, content.Raw)
	require.Equal(c.T, code, content.Get("error.code").String(), content.Raw)
	return content.Get("error.message").String()
}

func TestMCPManagesAnAgentAndItsSkills(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: `{"name": "Scout", "plan": "Look around."}`}, modeltest.Answer{Text: "All quiet."}))
	c := h.tools()
	assert.JSONEq(t, `["1", "INACTIVE", "Scout", "Look around."]`,
		c.do("manage_agent", `{"action": "create", "prompt": "Watch the site"}`).Get("agent.[id,state,profile.name,plan]").Raw)
	blank := c.do("manage_agent", `{"action": "create_blank", "name": "Second", "plan": "Unused", "agent_id": "", "role": null}`)
	assert.JSONEq(t, `["Second", null, ["plan"]]`, blank.Get("[agent.profile.name,agent.plan,ignored_arguments]").Raw)
	c.do("manage_agent", `{"action": " Update", "agent_id": 1, "plan": "Look twice.", "agent_model": "gpt_5_2"}`)
	assert.Equal(t, "1", c.do("manage_agent_skills", `{"action": "create", "name": "Maps", "content": "North is up."}`).Get("skill.id").String())
	c.do("manage_agent_skills", `{"action": "add", "agent_id": 1, "skill_id": "1"}`)
	c.do("manage_agent", `{"action": "activate", "agent_id": "1"}`)

	run := c.do("manage_agent", `{"action": "run", "agent_id": 1, "prompt": "Go"}`).Get("trigger_uuid").String()
	h.ended(run)
	assert.JSONEq(t, `["COMPLETED", "success", "Go", "All quiet."]`,
		c.do("read_runs", `{"action": "get", "run_id": %s}`, run).Get("run.[status,outcome_status,prompt,summary]").Raw)
	assert.Regexp(t, `(?s)Look twice.*North is up`, model.Calls()[1].System)
	assert.Equal(t, "gpt-5.2", model.Calls()[1].Model)

	c.do("manage_agent_skills", `{"action": "remove", "agent_id": 1, "skill_id": 1}`)
	c.do("manage_agent", `{"action": "deactivate", "agent_id": 1}`)
	c.do("manage_agent", `{"action": "delete", "agent_id": 2}`)
	assert.JSONEq(t, `[{"state": "INACTIVE", "skill_ids": []}]`, h.do(`{ custom_agents { state skill_ids } }`).Raw)
}

func TestMCPNumbersKeepTheirDigits(t *testing.T) {
	h := start(t)
	agent, c := h.dryAgent(), h.tools()
	for _, fields := range []string{`{"board_id": 9007199254740993}`, `"{\"board_id\": {\"value\": 9007199254740993, \"label\": \"Big\"}}"`} {
		c.do("manage_agent_triggers", `{"action": "add", "agent_id": %s, "block_reference_id": "item-created-ref", "field_values": %s}`, agent, fields)
	}
	assert.Equal(t, []string{"board_id=9007199254740993", "board_id=9007199254740993"},
		texts(c.do("manage_agent_triggers", `{"action": "list", "agent_id": %q}`, agent), "triggers.#.field_summary"))
	assert.Contains(t, c.fail(notFound, "manage_agent", `{"action": "get", "agent_id": 9007199254740993}`), `"9007199254740993"`)
	for _, ids := range []string{`["once-ref"]`, `"once-ref"`, `"[\"once-ref\"]"`} {
		assert.Equal(t, []string{"once-ref"}, texts(c.do("agent_catalog", `{"action": "list_triggers", "block_reference_ids": %s}`, ids), "triggers.#.block_reference_id"))
	}
}

func TestMCPMistakesSayWhatToDoNext(t *testing.T) {
	h := start(t)
	c := h.tools()
	c.do("manage_agent", `{"action": "create_blank"}`)
	for _, m := range [][4]string{
		{invalid, "manage_agent", `null`, "action: must be one of create, create_blank, get"},
		{invalid, "manage_agent", `[1]`, "arguments: must be an object"},
		{invalid, "manage_agent", `{"action": "activat"}`, "did you mean activate?"},
		{invalid, "manage_agent", `{"action": "run", "agentId": 1}`, "did you mean agent_id?"},
		{invalid, "manage_agent", `{"action": "run"}`, "agent_id: is missing"},
		{invalid, "manage_agent", `{"action": "run", "agent_id": [1]}`, "agent_id: must be one value"},
		{invalid, "manage_agent", `{"action": "run", "agent_id": 1}`, "agent_id: agent 1 (Agent 1) is inactive; switch it on with manage_agent (action activate)"},
		{invalid, "manage_agent", `{"action": "update", "agent_id": 1}`, "needs something to change"},
		{invalid, "manage_agent", `{"action": "update", "agent_id": 1, "agent_model": "best"}`, "must be one of CLAUDE_SONNET_4_6"},
		{notFound, "manage_agent", `{"action": "delete", "agent_id": "Scout"}`, "from manage_agent (action get)"},
		{invalid, "manage_agent_triggers", `{"action": "add", "agent_id": 1, "block_reference_id": "status-change-ref"}`, "board_id: is missing"},
		{invalid, "manage_agent_triggers", `{"action": "add", "agent_id": 1, "block_reference_id": "once-ref", "field_values": 3}`, "must be an object"},
		{invalid, "manage_agent_triggers", `{"action": "remove", "agent_id": 1, "node_id": "once-ref"}`, "that manage_agent_triggers (action list) lists"},
		{notFound, "manage_agent_skills", `{"action": "add", "agent_id": 1, "skill_id": 9}`, "from agent_catalog (action list_skills)"},
		{invalid, "agent_catalog", `{"action": "list_triggers", "block_reference_ids": [{}]}`, "must be a list of strings"},
		{invalid, "read_runs", `{"action": "list", "agent_id": 1, "limit": 51}`, "from 1 to 50"},
		{invalid, "read_runs", `{"action": "list", "agent_id": 1, "cursor": "next"}`, "cursor: must be the cursor"},
		{notFound, "read_runs", `{"action": "steps", "run_id": 1}`, "there is no run"},
		{notFound, "read_events", `{"action": "get", "event_id": 1}`, "there is no event"},
	} {
		assert.Contains(t, c.fail(m[0], m[1], "%s", m[2]), m[3])
	}

	_, err := storetest.Connect(t, h.place()).Exec("ALTER TABLE skills RENAME TO gone")
	require.NoError(t, err)
	assert.NotContains(t, c.fail("InternalServerError", "agent_catalog", `{"action": "list_skills"}`), "skills")
	h.log.Await(t, 1, "request failed", "skills")
}

// Every action that the server lists is tried, so a new one cannot go without a check.
func TestMCPHoldsEachTokenToItsRights(t *testing.T) {
	h := start(t)
	other := h.dryAgent()
	h.ended(h.wake(other, "Private"))
	outside := h.do(`mutation { connect_external_agent_sync(input: {custom: {name: "Outside", callback_url: %q}}) { agent_id api_token } }`, h.URL+"/unused")
	reader := tools{h.as(h.do(`mutation { create_token(name: "Test", role: READER) { token } }`).Get("token").String())}
	confined := tools{h.as(outside.Get("api_token").String())}
	reads := map[string]string{
		"manage_agent get": notFound, "manage_agent_triggers list": notFound, "agent_catalog list_triggers": "", "agent_catalog list_skills": forbidden,
		"read_runs list": notFound, "read_runs get": notFound, "read_runs steps": notFound, "read_events list": forbidden, "read_events get": forbidden,
	}
	values := vars{"agent_id": other, "run_id": 1, "event_id": 1, "node_id": 1, "skill_id": 1, "name": "N", "content": "C", "prompt": "P", "block_reference_id": "once-ref"}
	tried := 0
	for _, tool := range reader.post(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).Get("result.tools").Array() {
		name, given := tool.Get("name").String(), vars{}
		for key := range tool.Get("inputSchema.properties").Map() {
			given[key] = values[key]
		}
		for _, action := range texts(tool, "inputSchema.properties.action.enum") {
			given["action"] = action
			arguments, err := json.Marshal(given)
			require.NoError(t, err)
			code, isRead := reads[name+" "+action]
			if tried++; isRead {
				reader.do(name, "%s", arguments)
			} else {
				code = forbidden
				assert.False(t, tool.Get("annotations.readOnlyHint").Bool(), name)
				assert.Contains(t, reader.fail(forbidden, name, "%s", arguments), "needs the role OPERATOR")
			}
			content, _ := confined.try(name, "%s", arguments)
			assert.Equal(t, code, content.Get("error.code").String(), "%s %s gave %s", name, action, content.Raw)
		}
	}
	assert.Equal(t, 21, tried)
	own := outside.Get("agent_id").String()
	assert.Equal(t, []string{own}, texts(confined.do("manage_agent", `{"action": "get"}`), "agents.#.id"))
	assert.Contains(t, confined.fail(forbidden, "manage_agent", `{"action": "activate", "agent_id": %s}`, own), "reaches only agent "+own)
}

func TestMCPGivesHistoryInBoundedParts(t *testing.T) {
	h := start(t)
	agent, door, c := h.dryAgent(), h.Connector("TOKEN"), h.tools()
	for i := range 7 {
		h.route(door, agent, vars{"filter": fmt.Sprintf("route = %d", i)})
	}
	body := `{"route": 0, "pad": "` + strings.Repeat("żółw ", 8000) + `"}`
	for run := range 3 {
		h.post(door, "", body)
		h.ended(fmt.Sprint(run + 1))
	}
	walk := func(tool, arguments, next, parameter, path string) (parts []string) {
		for position := "null"; len(parts) == 0 || position != "null"; {
			page := c.do(tool, `{%s, %q: %s}`, arguments, parameter, position)
			require.Less(t, len([]rune(page.Raw)), 34_000)
			parts, position = append(parts, page.Get(path).String()), page.Get(next).Raw
		}
		return parts
	}
	assert.Equal(t, []string{`["3","2"]`, `["1"]`}, walk("read_runs", `"action": "list", "agent_id": 1, "limit": 2`, "cursor", "cursor", "runs.#.run_id"))
	assert.Equal(t, []string{`["3","2"]`, `["1"]`}, walk("read_events", `"action": "list", "limit": 2`, "cursor", "cursor", "events.#.event_id"))
	assert.Equal(t, []string{`["RUN_STARTED","STEP_COMPLETED"]`, `["RUN_COMPLETED"]`},
		walk("read_runs", `"action": "steps", "run_id": 1, "limit": 2`, "cursor", "cursor", "steps.#.event_type"))
	for _, parts := range [][]string{
		walk("read_events", `"action": "get", "event_id": 1`, "event.next_offset", "offset", "event.body"),
		walk("read_runs", `"action": "get", "run_id": 1`, "run.next_offset", "offset", "run.summary"),
	} {
		assert.Len(t, parts, 3)
		assert.Equal(t, body, strings.Join(parts, ""))
	}
	assert.JSONEq(t, `[7, 5, "1"]`, c.do("read_events", `{"action": "list", "cursor": 2}`).Get("events.0.[decision_count,decisions.#,decisions.0.run_id]").Raw)
	assert.Zero(t, c.do("read_events", `{"action": "list", "outcome": "held"}`).Get("count").Int())
	assert.Zero(t, c.do("read_runs", `{"action": "list", "agent_id": 1, "status": "FAILED"}`).Get("count").Int())
}

func TestMCPRequestLimits(t *testing.T) {
	h := start(t)
	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	for _, c := range []struct {
		res    apitest.Response
		status int
		want   string
	}{
		{tools{h.as("wrong")}.post(ping), 401, "valid token"},
		{h.Send(http.MethodGet, h.URL+"/mcp/", "", "Authorization", h.Token), 405, "Not Allowed"},
		{h.tools().post("[" + strings.Repeat(ping+",", 20) + ping + "]"), 400, "up to 20"},
		{h.tools().post(strings.Repeat("[", 1<<20)), 400, "nested deeper"},
		{h.Send(http.MethodPost, h.URL+"/mcp", strings.Repeat(" ", 4<<20+1), "Authorization", h.Token, "Expect", "100-continue"), 413, "4 MB"},
	} {
		assert.Equal(t, c.status, c.res.Status, c.res.Body)
		assert.Contains(t, c.res.Body, c.want)
	}

	proxied, err := http.NewRequest(http.MethodPost, h.URL+"/mcp", strings.NewReader(ping))
	require.NoError(t, err)
	proxied.Host = "rouse.example"
	proxied.Header = http.Header{"Authorization": {h.Token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	res, err := http.DefaultClient.Do(proxied)
	require.NoError(t, err)
	require.NoError(t, res.Body.Close())
	assert.Equal(t, http.StatusOK, res.StatusCode, "a proxy on the same machine passes its own Host on")
}
