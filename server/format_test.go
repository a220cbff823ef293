package server_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/pretty"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
	"rouse/internal/upkeep"
	"rouse/server"
)

var record = flag.Bool("record-format", false, "write the dump of today's storage format to testdata, before a release that changes it")

const (
	formatKey    = "the-encryption-key-of-the-stored-dumps"
	formatSecret = "the-secret-of-the-stored-door"
	// storedQuery is kept beside each dump, so that later changes to it leave old dumps alone.
	storedQuery = `{
  custom_agents { id state profile { name } plan provider_id memory skill_ids tools commands { name prompt } policies { target_id } runs_per_hour created_at }
  providers { id name kind has_api_key } model_prices { model input_per_million } tool_servers { name url has_token }
  connectors { id name scheme } agent_skills_catalog { id name content } agent_memory(agent_id: 1) { key value } tokens { name role }
  agent_active_triggers(agent_id: 1) { node_id block_reference_id field_values paused reply_url job_id }
  sessions { items { id source prompt created_at messages { role text } runs { run_id status summary total_cost total_tokens { input output } events { event_type data } } } }
  events { items { id received_at delivery_id body headers decisions { outcome reason session_id checks { rule found passed } } } }
  audit_log { items { operation token_name changed } }
}`
)

func withFormatKey(c *server.Config) { c.SecretKey = core.Secret(formatKey) }

// What was stored with a release opens whole in this one, on either database.
func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	if *record {
		recordFormat(t)
	}
	dumps, err := filepath.Glob("testdata/format-*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		read := func(extension string) string {
			text, err := os.ReadFile(strings.TrimSuffix(dump, ".sql") + extension)
			require.NoError(t, err)
			return string(text)
		}
		// The dump's instants must not come due, however old it gets.
		clock := newClock()
		h := start(t, withFormatKey, clock.use, func(c *server.Config) {
			lite := store.Options{Dir: c.Data, Clock: clock}
			db := storetest.Connect(t, lite)
			_, err := db.Exec(read(".sql"))
			require.NoError(t, err)
			if c.DatabaseURL != "" {
				require.NoError(t, upkeep.Move(t.Context(), lite, c.DatabaseURL, func(string, int) {}))
			}
		})
		assert.JSONEq(t, read(".json"), h.Try(read(".graphql"), nil).Body, dump)
		const day = `from: "2030-01-07T00:00:00Z", to: "2030-01-08T00:00:00Z"`
		assert.JSONEq(t, `{"events": {"total": 3}, "agent_runs": [{"run_id": "2"}, {"run_id": "1"}]}`,
			h.Try(`{ events(`+day+`) { total } agent_runs(agent_id: 1, `+day+`) { run_id } }`, nil).Get("data").Raw, dump)

		door := apitest.Connector{ID: "1", Secret: formatSecret}
		assert.Equal(t, []string{"DUPLICATE"}, outcomes(h.event(h.post(door, "/jobs", `{"status":"failed"}`, "Idempotency-Key", "first"))),
			"the secret decrypts, and the delivery is remembered")
		assert.Equal(t, []string{"HELD"}, outcomes(h.event(h.post(door, "/jobs", `{"status":"failed"}`, "Idempotency-Key", "new"))), "the hour's count is kept")
	}
}

func recordFormat(t *testing.T) {
	h := start(t, withFormatKey, newClock().use, func(c *server.Config) { c.DatabaseURL = "" })
	h.model(modeltest.Sequence(
		modeltest.Answer{Calls: []core.ToolCall{{ID: "c1", Name: "memory__write", Arguments: `{"key":"last","value":"zażółć 🚀"}`}}},
		modeltest.Answer{Text: "The cache is cold."}))
	agent := h.Agent("Doctor", vars{"runs_per_hour": 1, "memory": true})
	h.do(`mutation {
		create_connector(input: {name: "Door", kind: WEBHOOK, secret: %q}) { id }
		set_model_price(model: "small", input_per_million: 2, output_per_million: 8) { model }
		create_tool_server(input: {name: "files", url: "http://127.0.0.1:9/mcp", token: "a-tool-token"}) { id }
		create_agent_skill(name: "Logs", content: "Read the end first.") { id } add_skill_to_agent(agent_id: 1, skill_id: 1) { success }
		set_agent_command(agent_id: 1, name: "why", prompt: "Explain {args}") { id }
		update_agent(id: 1, input: {plan: "Find the cause.", policies: [{target_id: "memory/delete", policy_type: "requires_approval", enabled: true}]}) { id }
		create_token(name: "Dashboard", role: READER) { id }
		upsert_job_on_agent(agent_id: 1, name: "Report", instructions: "Be brief.",
			triggers: [{block_reference_id: "schedule-ref", field_values: {cron: "0 9 * * MON", timezone: "America/New_York"}}]) { job_id }
		set_trigger_reply(node_id: 1, url: "http://127.0.0.1:9/reply") { url }
	}`, formatSecret)
	door := apitest.Connector{ID: "1", Secret: formatSecret}
	h.route(door, agent, vars{"path": "/jobs", "filter": "status = failed", "prompt": "Look at {body}"})
	h.ended(h.event(h.post(door, "/jobs", `{"status":"failed","id":9007199254740993}`, "Idempotency-Key", "first")).Get("decisions.0.run_id").String())
	h.post(door, "/jobs", `{"status":"failed"}`, "Idempotency-Key", "second")
	h.post(door, "/jobs", `{"status":"passed"}`)
	answer := h.Try(storedQuery, nil)
	require.False(t, answer.Get("errors").Exists(), answer.Body)
	h.stop()

	db := storetest.Connect(t, h.place())
	column := func(query string) (values []string) {
		rows, err := db.Query(query)
		require.NoError(t, err)
		defer rows.Close()
		for rows.Next() {
			values = append(values, "")
			require.NoError(t, rows.Scan(&values[len(values)-1]))
		}
		return values
	}
	dump := column("SELECT sql || ';' FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%' ORDER BY rowid")
	for _, table := range column("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid") {
		values := column(fmt.Sprintf(`SELECT 'quote("' || name || '")' FROM pragma_table_info('%s')`, table))
		dump = append(dump, column(fmt.Sprintf(`SELECT 'INSERT INTO %s VALUES (' || %s || ');' FROM %[1]s`, table, strings.Join(values, " || ', ' || ")))...)
	}
	name := "testdata/format-" + column("SELECT max(version_id) FROM goose_db_version")[0]
	for extension, text := range map[string]string{".sql": strings.Join(dump, "\n") + "\n", ".graphql": storedQuery + "\n", ".json": string(pretty.Pretty([]byte(answer.Body)))} {
		require.NoError(t, os.WriteFile(name+extension, []byte(text), 0o644))
	}
}
