package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
)

// toolkit is monday.com's agent toolkit, pointed at a server.
type toolkit struct {
	t   *testing.T
	ask func(any) gjson.Result
}

func startToolkit(t *testing.T) (toolkit, *apitest.Process) {
	s := rouse(t, withToken).Start(t, "serve")
	token := s.Do(`mutation { create_token(name: "toolkit", role: OPERATOR) { token } }`, nil).Get("token").String()
	return toolkit{t, nodeClient(t, "monday.js", s.URL+"/v2", token)}, s
}

func (k toolkit) try(tool string, input apitest.Vars) gjson.Result {
	return k.ask(apitest.Vars{"tool": tool, "input": input})
}

func (k toolkit) do(tool string, input apitest.Vars) gjson.Result {
	answer := k.try(tool, input)
	require.True(k.t, answer.Get("result").IsObject(), "%s %v gave %s", tool, input, answer.Raw)
	return answer.Get("result")
}

func TestMondayToolkitSetsUpABoardTrigger(t *testing.T) {
	monday, s := startToolkit(t)
	useModel(t, s, modeltest.Sequence(modeltest.Answer{Text: "Noted."}))
	door := s.Connector("MONDAY")
	changeStatus := func(board int, delivery string) string {
		res := s.Send(http.MethodPost, door.URL+"?token="+door.Secret, fmt.Sprintf(`{"event": {"type": "update_column_value",
			"boardId": %d, "pulseId": 7, "pulseName": "Fix the login", "columnId": "status", "columnType": "color",
			"value": {"label": {"index": 1, "text": "Done"}}, "triggerUuid": %q}}`, board, delivery))
		require.Equal(t, http.StatusOK, res.Status, res.Body)
		return outcomeOf(s, res.Get("event_id").String())
	}

	catalog := monday.do("agent_catalog", apitest.Vars{"action": "list_triggers"})
	assert.EqualValues(t, 7, catalog.Get("count").Int())
	assert.Equal(t, "board_id", catalog.Get(`triggers.#(block_reference_id=="status-change-ref").required_fields.0.field_key`).String())

	created := monday.do("manage_agent", apitest.Vars{"action": "create_blank", "name": "Board watcher"}).Get("agent")
	assert.Equal(t, "INACTIVE", created.Get("state").String())
	agent := created.Get("id").String()
	assert.True(t, monday.do("manage_agent", apitest.Vars{"action": "activate", "agent_id": agent}).Get("success").Bool())
	assert.True(t, monday.do("manage_agent_triggers", apitest.Vars{
		"action": "add", "agent_id": agent, "block_reference_id": "status-change-ref", "field_values": apitest.Vars{"board_id": "42"},
	}).Get("success").Bool())

	list := apitest.Vars{"action": "list", "agent_id": agent}
	triggers := monday.do("manage_agent_triggers", list).Get("triggers").Array()
	require.Len(t, triggers, 1)
	assert.Equal(t, "board_id=42", triggers[0].Get("field_summary").String())

	assert.Equal(t, "STARTED", changeStatus(42, "first"))
	assert.Equal(t, "NO_ROUTE", changeStatus(43, "second"))

	assert.True(t, monday.do("manage_agent_triggers", apitest.Vars{
		"action": "remove", "agent_id": agent, "node_id": triggers[0].Get("node_id").String(),
	}).Get("success").Bool())
	assert.JSONEq(t, `[]`, monday.do("manage_agent_triggers", list).Get("triggers").Raw)
	assert.Equal(t, "NO_ROUTE", changeStatus(42, "third"))

	run := monday.do("manage_agent", apitest.Vars{"action": "run", "agent_id": agent}).Get("trigger_uuid").String()
	awaitIdle(s, agent)
	sessions := everyItem(s, "sessions", "source prompt runs { run_id status summary }")
	require.Len(t, sessions, 2)
	assert.Equal(t, "API", sessions[0].Get("source").String())
	assert.JSONEq(t, `[{"run_id": "`+run+`", "status": "COMPLETED", "summary": "Noted."}]`, sessions[0].Get("runs").Raw)
	assert.Equal(t, "AUTOMATION", sessions[1].Get("source").String())
	assert.Contains(t, sessions[1].Get("prompt").String(), "Fix the login")
	assert.Equal(t, "COMPLETED", sessions[1].Get("runs.0.status").String())
}

func TestMondayToolkitManagesAnAgentAndShowsOurErrors(t *testing.T) {
	monday, s := startToolkit(t)
	agent := s.Agent("Draft", nil)

	monday.do("manage_agent", apitest.Vars{"action": "update", "agent_id": agent, "name": "Reporter", "agent_model": "CLAUDE_SONNET_4_6"})
	monday.do("manage_agent", apitest.Vars{"action": "deactivate", "agent_id": agent})
	shown := monday.do("manage_agent", apitest.Vars{"action": "get", "agent_id": agent}).Get("agent")
	assert.JSONEq(t, `["Reporter", "INACTIVE"]`, shown.Get("[profile.name,state]").Raw)

	// The toolkit lets no nested object through, so a schedule travels as a string.
	monday.do("manage_agent_triggers", apitest.Vars{"action": "add", "agent_id": agent, "block_reference_id": "schedule-ref", "field_values": apitest.Vars{
		"schedule": `{"type": "Weekly", "hour": 9, "days": [3, 4]}`, "timezone": apitest.Vars{"value": "Europe/Warsaw", "label": "Warsaw"},
	}})
	listed := monday.do("manage_agent_triggers", apitest.Vars{"action": "list", "agent_id": agent})
	assert.Equal(t, "type=Weekly, hour=9, days=3/4, timezone=Europe/Warsaw", listed.Get("triggers.0.field_summary").String())

	assert.Contains(t, monday.try("manage_agent_triggers", apitest.Vars{"action": "remove", "agent_id": agent, "node_id": "schedule-ref"}).Raw,
		"is a block_reference_id")
	assert.Contains(t, monday.try("manage_agent", apitest.Vars{"action": "run", "agent_id": agent}).Raw, "is inactive")

	assert.Equal(t, "DELETED", monday.do("manage_agent", apitest.Vars{"action": "delete", "agent_id": agent}).Get("agent.state").String())
	assert.JSONEq(t, `[]`, monday.do("manage_agent", apitest.Vars{"action": "get"}).Get("agents").Raw)
}
