package server_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/cli"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/source/slack/slacktest"
	"rouse/internal/tool/tooltest"
)

// terminal is a command-line client, with what it has printed.
type terminal struct {
	*cli.Client
	out, remarks *apitest.Log
}

func (h *harness) terminal() terminal {
	out, remarks := &apitest.Log{}, &apitest.Log{}
	client, err := cli.New(h.URL, adminToken, out, remarks)
	require.NoError(h.t, err)
	return terminal{client, out, remarks}
}

// printed gives the output of a command that must succeed.
func (h *harness) printed(command func(*cli.Client, context.Context) error) string {
	h.t.Helper()
	term := h.terminal()
	require.NoError(h.t, command(term.Client, h.t.Context()))
	return strings.TrimSuffix(term.out.String(), "\n") + "\n"
}

func (h *harness) export() string { return h.printed((*cli.Client).Export) }

type env = map[string]string

func application(file string, secrets env, how cli.Application) func(*cli.Client, context.Context) error {
	how.Name, how.File, how.Getenv = "f.yaml", strings.NewReader(file), func(name string) string { return secrets[name] }
	return func(c *cli.Client, ctx context.Context) error { return c.Apply(ctx, how) }
}

func (h *harness) apply(file string, secrets env) string {
	h.t.Helper()
	return h.printed(application(file, secrets, cli.Application{}))
}

const signingKey = "whsec_c2l4dGVlbiBieXRlcyB0d2ljZSBvdmVyIQ=="

var everySecret = env{
	"PROVIDER_LOCAL_API_KEY": modelKey, "TOOL_SERVER_TRACKER_TOKEN": "the-tracker-token", "CONNECTOR_DOOR_SECRET": "the-door-secret",
	"CONNECTOR_SLACK_SECRET": slacktest.SigningSecret, "CONNECTOR_SLACK_BOT_TOKEN": slacktest.BotToken, "ALERT_CHANNEL_PAGER_SECRET": signingKey,
	"AGENT_DOCTOR_WEEKLY_REPLY_SECRET": signingKey, "AGENT_OUTSIDER_SIGNING_SECRET": "the-outsider-secret",
}

// withFullFile gives an empty server, and a file for it with one of each thing, spelled as an export.
func withFullFile(t *testing.T) (*harness, *fakeClock, string) {
	data, err := os.ReadFile("testdata/everything.yaml")
	require.NoError(t, err)
	model := modeltest.New(modeltest.Sequence())
	t.Cleanup(model.Close)
	tools := tooltest.New(map[string]func(context.Context, json.RawMessage) core.ToolResult{
		"close": func(context.Context, json.RawMessage) core.ToolResult { return core.ToolResult{} },
	})
	t.Cleanup(tools.Close)
	file, clock := strings.NewReplacer("MODEL_URL", model.URL, "TOOLS_URL", tools.URL, "SLACK_URL", slacktest.New(t).APIURL).Replace(string(data)), newClock()
	return start(t, clock.use), clock, file
}

func edited(t *testing.T, file string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, file, pairs[i])
	}
	return strings.NewReplacer(pairs...).Replace(file)
}

func (h *harness) nodeIDs() []string {
	return texts(h.do(`{ agent_active_triggers(agent_id: 1) { node_id } }`), "#.node_id")
}

func TestApplyBuildsAServerThatExportsTheSameFile(t *testing.T) {
	h, _, file := withFullFile(t)
	empty := h.export()
	preview := h.printed(application(file, everySecret, cli.Application{DryRun: true}))
	assert.Contains(t, preview, "Dry run: this would create 11, change 1 and delete 0.")
	require.Equal(t, empty, h.export())
	assert.Zero(t, h.do(`{ audit_log { total } }`).Get("total").Int())

	done := h.apply(file, everySecret)
	assert.Equal(t, edited(t, preview, "Dry run: this would create 11, change 1 and delete 0.", "Created 11, changed 1 and deleted 0."), done)
	assert.Equal(t, file, h.export())
	door := apitest.Connector{ID: "1", Secret: "the-door-secret"}
	assert.Equal(t, []string{"STARTED"}, outcomes(h.event(h.post(door, "/ci", `{"status":"failed"}`))))

	audit := h.do(`{ audit_log { items { operation arguments changed } } }`).Get("items")
	assert.Equal(t, []string{"apply_configuration"}, texts(audit, "#.operation"))
	assert.Contains(t, texts(audit, "0.changed"), "created agent 1")
	for _, secret := range everySecret {
		assert.NotContains(t, done+audit.Raw+h.log.String(), secret)
	}
}

func TestApplyIsSafeToRepeat(t *testing.T) {
	h, clock, file := withFullFile(t)
	h.apply(file, everySecret)
	clock.Advance(2 * time.Hour)
	for _, secrets := range []env{everySecret, nil} {
		assert.Equal(t, "Nothing to change.\n", h.apply(file, secrets), "even once the one-time trigger's time has passed")
		assert.Empty(t, h.do(`{ audit_log(limit: 1) { items { changed } } }`).Get("items.0.changed").Array())
	}
	assert.Equal(t, "Nothing to change.\n", h.apply(edited(t, file, "connector: Door", "connector: \u00a0DOOR", "kind: OPENAI", "kind: OpenAI"), nil))
	assert.Equal(t, http.StatusOK, h.post(apitest.Connector{ID: "1", Secret: "the-door-secret"}, "/ci", `{}`).Status)
}

func TestApplyEditsInPlace(t *testing.T) {
	h, _, file := withFullFile(t)
	h.apply(file, everySecret)
	nodes := h.nodeIDs()
	h.do(`mutation { pause_trigger(node_id: %s) { paused } }`, nodes[0])

	file = edited(t, file, "cron: 0 9", "cron: 0 10", "name: mentions", "name: Slack mentions", "path: /ci", "path: /jobs")
	report := h.apply(file, env{"CONNECTOR_DOOR_SECRET": "another-secret"})
	assert.Contains(t, report, "change connector \"Door\"\n name: Door\n scheme: TOKEN\n-secret: (secret)\n+secret: (new secret)\n")
	assert.Contains(t, report, "-          cron: 0 9 * * MON\n+          cron: 0 10 * * MON\n")
	assert.Contains(t, report, "Created 0, changed 2 and deleted 0.")
	assert.Equal(t, nodes, h.nodeIDs())
	event := h.event(h.post(apitest.Connector{ID: "1", Secret: "another-secret"}, "/jobs", `{"status":"failed"}`))
	assert.Equal(t, []string{"PAUSED"}, outcomes(event), "a file that does not say paused leaves the switch alone")
}

func TestApplyDeletesOnlyWhenAsked(t *testing.T) {
	h, _, file := withFullFile(t)
	h.apply(file, everySecret)
	const small = "providers:\n  - name: Dry\n    kind: DRY_RUN\nagents:\n  - name: Doctor\n    active: true\n    provider: Dry\n"
	report := h.apply(small, nil)
	for _, kept := range []string{`trigger "weekly" of agent "Doctor"`, `command "why" of agent "Doctor"`, `connector "Door"`, `agent "Outsider"`} {
		assert.Contains(t, report, "kept without --prune: "+kept)
	}
	assert.Len(t, h.nodeIDs(), 4)

	prune := func(file string) error {
		return application(file, nil, cli.Application{Prune: true})(h.terminal().Client, t.Context())
	}
	require.ErrorContains(t, prune("# nothing\n"), "f.yaml is empty")
	require.ErrorContains(t, prune(small+"    skills: [Style]\n"), `cannot prune skill "Style", which the file lacks: skill Style is in use by agent 1`)
	assert.Len(t, h.nodeIDs(), 4)
	require.NoError(t, prune(small))
	assert.Equal(t, small, h.export())
}

func TestAMistakeAnywhereChangesNothing(t *testing.T) {
	h, _, file := withFullFile(t)
	refused := func(file string, secrets env, want string) {
		t.Helper()
		before := h.export()
		assert.ErrorContains(t, application(file, secrets, cli.Application{})(h.terminal().Client, t.Context()), want)
		assert.Equal(t, before, h.export())
	}
	refused(file, nil, `f.yaml:9: provider "Local": api_key: the environment variable PROVIDER_LOCAL_API_KEY is not set`)
	for _, c := range [][3]string{
		{"cron: 0 9", "cron: 0 99", `f.yaml:87: agent "Doctor", job "Review", trigger "weekly": cron: `},
		{"filter: status", "filtre: status", `f.yaml:71: agent "Doctor", trigger "failures": filtre: is not a field of webhook-ref (did you mean filter?)`},
		{"connector: Door", "connector: Dor", `f.yaml:69: agent "Doctor", trigger "failures": connector: there is no connector "Dor" in the file or on the server (did you mean Door?)`},
		{"runs_per_hour: 0", "max_steps: 0", `f.yaml:53: agent "Doctor": max_steps: must be from 1 to 1000`},
		{"tracker/close", "tracker/clos", `agent "Doctor": tools: `},
		{"name: Outsider", "name: DOCTOR", `agent "DOCTOR": is in the file twice`},
		{"name: weekly", "name: failures", `trigger "failures": is in the file twice`},
		{"    secret: ${CONNECTOR_DOOR_SECRET}\n", "", `connector "Door": secret: is missing`},
		{"${CONNECTOR_SLACK_BOT_TOKEN}", "${CONNECTOR_DOOR_SECRET}", `f.yaml:37: connector "Slack": bot_token: did not pass its check`},
		{"kind: DRY_RUN", "kind: wet", "kind: must be one of OPENAI, ANTHROPIC, DRY_RUN"},
	} {
		refused(edited(t, file, c[0], c[1]), everySecret, c[2])
	}

	h.apply(file, everySecret)
	// A stored secret never follows its address to a new place.
	refused(edited(t, file, "/v1\n", "/v2\n"), nil, "api_key: must be given again when base_url changes")
	refused(edited(t, file, "/replies", "/other"), nil, "AGENT_DOCTOR_WEEKLY_REPLY_SECRET is not set")
	refused(edited(t, file, "/callback", "/other"), nil, "AGENT_OUTSIDER_SIGNING_SECRET is not set")
	refused(edited(t, file, "scheme: TOKEN", "scheme: github"), nil, "scheme: is TOKEN on the server, and cannot become GITHUB")
}

func TestWhatTheAPIMadeMovesToAnotherServer(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("GITLAB")
	h.route(door, agent, vars{"path": "/a", "prompt": "  Look:\r\n\t{body}\u202e\x1b \n"})
	h.Trigger(agent, "schedule-ref", vars{"schedule": vars{"type": "Daily", "hour": 9}})
	file, nodes := h.export(), h.nodeIDs()
	assert.Equal(t, "Nothing to change.\n", h.apply(file, nil))

	other := start(t)
	other.apply(file, env{"CONNECTOR_DOOR_SECRET": "the-door-secret"})
	assert.Equal(t, file, other.export())
	const fields = `{ agent_active_triggers(agent_id: 1) { field_values } }`
	assert.Equal(t, h.do(fields).Raw, other.do(fields).Raw)

	h.apply(edited(t, file, "path: /a", "path: /b"), nil)
	assert.Equal(t, nodes, h.nodeIDs())

	h.Agent("echo", nil)
	const ambiguous = `the agents 1 and 2 are both called "Echo"`
	assert.ErrorContains(t, h.terminal().Export(t.Context()), ambiguous)
	assert.ErrorContains(t, application(file, nil, cli.Application{})(h.terminal().Client, t.Context()), ambiguous)
}
