package e2e

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
)

// mcpClient is the official MCP client for Node.
type mcpClient struct {
	t   *testing.T
	ask func(any) gjson.Result
}

func (c mcpClient) try(tool string, input apitest.Vars) gjson.Result {
	result := c.ask(apitest.Vars{"tool": tool, "input": input})
	require.JSONEq(c.t, result.Get("structuredContent").Raw, result.Get("content.0.text").String())
	return result
}

func (c mcpClient) do(tool string, input apitest.Vars) gjson.Result {
	result := c.try(tool, input)
	require.False(c.t, result.Get("isError").Bool(), result.Raw)
	return result.Get("structuredContent")
}

func TestOfficialMCPClientManagesTriggers(t *testing.T) {
	for name, command := range map[string]string{"over HTTP": "", "through rouse mcp": binary} {
		t.Run(name, func(t *testing.T) {
			s := rouse(t, withToken).Start(t, "serve")
			agent := s.Agent("Board watcher", nil)
			client := mcpClient{t, nodeClient(t, "mcp.js", s.URL+"/mcp", s.Token, command)}
			assert.JSONEq(t, `["agent_catalog", "manage_agent", "manage_agent_skills", "manage_agent_triggers", "read_events", "read_runs"]`,
				client.ask(apitest.Vars{}).Get("tools.#.name").Raw)

			const tool = "manage_agent_triggers"
			list := apitest.Vars{"action": "list", "agent_id": agent}
			assert.JSONEq(t, `[0, []]`, client.do(tool, list).Get("[count,triggers]").Raw)
			assert.True(t, client.do(tool, apitest.Vars{
				"action": "add", "agent_id": agent, "block_reference_id": "status-change-ref", "field_values": apitest.Vars{"board_id": "42"},
			}).Get("success").Bool())

			s.Stop()
			if command != "" {
				assert.Contains(t, client.try(tool, list).Get("structuredContent.error.message").String(), "cannot reach Rouse")
			}
			s.Restart()
			listed := client.do(tool, list)
			assert.JSONEq(t, `[1, "board_id=42"]`, listed.Get("[count,triggers.0.field_summary]").Raw)
			remove := apitest.Vars{"action": "remove", "agent_id": agent, "node_id": listed.Get("triggers.0.node_id").Int()}
			assert.True(t, client.do(tool, remove).Get("success").Bool())
			assert.JSONEq(t, `[0, []]`, client.do(tool, list).Get("[count,triggers]").Raw)
			assert.JSONEq(t, `[true, "ResourceNotFoundException"]`, client.try(tool, remove).Get("[isError,structuredContent.error.code]").Raw)
		})
	}
}

func TestMCPResultsEqualThoseOfMondaysToolkit(t *testing.T) {
	monday, s := startToolkit(t)
	client := mcpClient{t, nodeClient(t, "mcp.js", s.URL+"/mcp", s.Token)}
	agent := client.do("manage_agent", apitest.Vars{"action": "create_blank", "name": "Scout", "role": "Lookout"}).Get("agent.id").String()
	client.do("manage_agent_skills", apitest.Vars{"action": "create", "name": "Maps", "content": "North is up."})
	s.Trigger(agent, "schedule-ref", apitest.Vars{"cron": "@daily"})
	for _, call := range []struct {
		tool  string
		input apitest.Vars
	}{
		{"manage_agent", apitest.Vars{"action": "get"}},
		{"manage_agent", apitest.Vars{"action": "get", "agent_id": agent}},
		{"manage_agent", apitest.Vars{"action": "activate", "agent_id": agent}},
		{"manage_agent_triggers", apitest.Vars{"action": "list", "agent_id": agent}},
		{"manage_agent_skills", apitest.Vars{"action": "add", "agent_id": agent, "skill_id": "1"}},
		{"agent_catalog", apitest.Vars{"action": "list_triggers"}},
		{"agent_catalog", apitest.Vars{"action": "list_skills"}},
	} {
		theirs, ours := monday.do(call.tool, call.input).Value().(map[string]any), client.do(call.tool, call.input).Value().(map[string]any)
		theirs["message"] = ours["message"]
		assert.Equal(t, theirs, ours, call)
	}
}

// Node would round the number before sending it, so this client is Go's, which also speaks the newest protocol.
func TestMCPBridgeKeepsDigits(t *testing.T) {
	s := rouse(t, withToken).Start(t, "serve")
	agent := s.Agent("Board watcher", nil)
	cmd := exec.Command(binary, "mcp", "--url", s.URL)
	cmd.Env = []string{"ROUSE_TOKEN=" + s.Token}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	require.NoError(t, err)
	defer session.Close()
	_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "manage_agent_triggers", Arguments: json.RawMessage(
		`{"action": "add", "agent_id": ` + agent + `, "block_reference_id": "item-created-ref", "field_values": {"board_id": 9007199254740993}}`)})
	require.NoError(t, err)
	assert.Equal(t, "board_id=9007199254740993", s.Do(`{ agent_active_triggers(agent_id: `+agent+`) { field_summary } }`, nil).Get("0.field_summary").String())
}

func TestMCPBridgeSaysWhyItCannotStart(t *testing.T) {
	program := rouse(t, withToken)
	s := program.Start(t, "serve")
	refused := func(token, url, want string) {
		exit := program.With("ROUSE_TOKEN="+token).Run(t, "mcp", "--url", url)
		assert.NotZero(t, exit.Code)
		assert.Empty(t, exit.Stdout)
		assert.Contains(t, exit.Stderr, want)
	}
	refused("", s.URL, "set ROUSE_TOKEN")
	refused("wrong", s.URL, "does not accept ROUSE_TOKEN")
	refused(s.Token, s.URL[len("http://"):], "with http:// or https://")
	refused(s.Token, s.URL+"/elsewhere", "cannot reach Rouse at "+s.URL+"/elsewhere/mcp")
	for _, path := range []string{"", "/", "/mcp/", "/graphql"} {
		assert.Equal(t, apitest.Exit{}, program.With("ROUSE_URL="+s.URL+path, "ROUSE_TOKEN=Bearer "+s.Token+"\n").Run(t, "mcp"), "it ends with its input")
	}
}
