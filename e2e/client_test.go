package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
)

func TestClientCommandsAndTheirExitCodes(t *testing.T) {
	program := rouse(t, withToken)
	s := program.Start(t, "serve")
	client := program.With("ROUSE_URL="+s.URL, "ROUSE_TOKEN="+s.Token)
	s.Agent("Echo", apitest.Vars{"provider_id": s.Provider(apitest.Vars{"name": "Dry", "kind": "DRY_RUN"}), "runs_per_hour": 1})
	s.Agent("Lost", apitest.Vars{"provider_id": s.Provider(apitest.Vars{"name": "No model", "kind": "OPENAI", "base_url": s.URL + "/none"})})
	const example = "../examples/agents.yaml"
	keyed := client.With("OPENAI_API_KEY=sk-example", "GITLAB_SECRET=example", "ROUSE_PRUNE=true")
	for _, c := range []struct {
		program apitest.Program
		args    string
		code    int
		says    string
	}{
		{client.With("OPENAI_API_KEY="), "apply -f " + example, 1, "examples/agents.yaml:5: "},
		{keyed, "apply --dry-run -f " + example, 0, "would create 4, change 0 and delete 0"},
		{keyed, "apply -f " + example, 0, "Created 4, changed 0 and deleted 0"},
		{client, "export", 0, "secret: ${CONNECTOR_GITLAB_SECRET}"},
		{client, "agents", 0, "CI doctor"},
		{client, "triggers --json", 0, `"cron": "0 9 * * MON"`},
		{client, "run echo say it back", 0, "say it back"},
		{client, "run echo", 4, "run 2 is HELD"},
		{client, "run lost", 3, "run 3 is FAILED"},
		{client, "runs --status held,failed", 0, "HELD"},
		{client, "events -n 1", 0, "Lost"},
		{client, "runs --status done", 80, "--status takes held, queued, "},
		{client, "runs -n 0", 80, "at least 1"},
		{client, "events --outcome lost", 80, "--outcome takes started, "},
		{client, "--version", 0, "rouse "},
		{client, "agents --jsno", 80, "unknown flag"},
		{client.With("ROUSE_TOKEN=wrong"), "agents", 1, "does not accept ROUSE_TOKEN"},
		{client, "agents --url " + s.URL + "/hooks", 1, "check --url"},
		{client, "version", 0, "rouse "},
		{client, "completion -c bash", 0, "complete "},
		{client.With("COMP_LINE=rouse apply --dr"), "", 0, "--dry-run\n"},
	} {
		exit := c.program.Run(t, strings.Fields(c.args)...)
		assert.Equal(t, c.code, exit.Code, "%s: %s", c.args, exit.Stderr)
		assert.Contains(t, exit.Stdout+exit.Stderr, c.says, c.args)
	}
}

func TestJSONLogCarriesTheIDs(t *testing.T) {
	s := rouse(t, withToken).Start(t, "serve", "--log-format", "json")
	agent, door := s.Agent("Echo", apitest.Vars{"provider_id": s.Provider(apitest.Vars{"name": "Dry", "kind": "DRY_RUN"})}), s.Connector("TOKEN")
	s.Trigger(agent, "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": "/in"})
	for _, path := range []string{"/elsewhere", "/in"} {
		s.Send(http.MethodPost, door.URL+path, "{}", "X-Webhook-Secret", door.Secret)
	}
	for _, message := range []string{sessionLine, `"run ended"`} {
		assert.Equal(t, `[2,1,1,1]`, gjson.Get(s.Log.Await(t, 1, message), "[event,run,session,agent]").Raw)
	}
	assert.Equal(t, gjson.Number, gjson.Get(s.Log.Await(t, 1, `"run ended"`), "took_seconds").Type)
	s.Stop()
	for line := range strings.Lines(s.Log.String()) {
		require.True(t, gjson.Valid(line), line)
	}
}
