package server_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"

	"rouse/internal/outside/acp/acptest"
	"rouse/server"
)

// outsider is an active agent behind a callback.
type outsider struct {
	id, url, secret, token string
	requests               chan received
}

// callbackAgent connects an agent whose callback is answer. Nil answers "Done.".
func (h *harness) callbackAgent(answer http.HandlerFunc) outsider {
	if answer == nil {
		answer = answerWith("application/json", `{"success": true, "message": "Done."}`)
	}
	url, requests := h.listen(answer)
	made := h.do(`mutation { connect_external_agent_sync(input: {custom: {name: "Far", callback_url: %q}}) { agent_id signing_secret api_token } }`, url)
	h.do(`mutation { activate_agent(id: %s) { success } }`, made.Get("agent_id"))
	return outsider{made.Get("agent_id").String(), url, made.Get("signing_secret").String(), made.Get("api_token").String(), requests}
}

func answerWith(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// task gives the next request's body, once its signature has been checked.
func (o outsider) task(t *testing.T) gjson.Result {
	request := <-o.requests
	mac := hmac.New(sha256.New, []byte(o.secret))
	_, _ = fmt.Fprintf(mac, "%s.%s", request.header.Get("X-Monday-Timestamp"), request.body)
	require.Equal(t, fmt.Sprintf("sha256=%x", mac.Sum(nil)), request.header.Get("X-Monday-Signature"))
	return gjson.ParseBytes(request.body)
}

func TestACallbackAgentFromConnectToDisconnect(t *testing.T) {
	h := start(t)
	far, door := h.callbackAgent(nil), h.Connector("TOKEN")
	h.route(door, far.id, vars{"prompt": "Look at {body.job}"})
	h.post(door, "", `{"job": "lint"}`)
	assert.Equal(t, []string{"Look at lint", "1", "AUTOMATION"}, texts(far.task(t), "payload.[text,conversationId,source]"))
	assert.Equal(t, []string{"COMPLETED", "Done."}, texts(h.ended("1"), "[status,summary]"))

	const update = `mutation { update_custom_agent(input: {agent_id: %s, %s}) { signing_secret } }`
	assert.JSONEq(t, `{"signing_secret": null}`, h.do(update, far.id, `name: "Near"`).Raw)
	far.secret = h.do(update, far.id, `callback_url: "`+far.url+`/new"`).Get("signing_secret").String()
	h.do(`mutation { send_message(session_id: 1, text: "Why?") { run_id } }`)
	assert.Equal(t, []string{"chat", "Why?"}, texts(far.task(t), "[triggerType,payload.text]"))

	const disconnect = `mutation { disconnect_external_agent(id: %s) { success } }`
	assert.Contains(t, h.fail(invalid, disconnect, h.dryAgent()), "not an outside agent")
	h.do(disconnect, far.id)
	assert.Equal(t, http.StatusUnauthorized, h.as(far.token).Try(`{ me { name } }`, nil).Status)
}

func TestHowACallbacksAnswersEndARun(t *testing.T) {
	h := start(t)
	const json, events, piece = "application/json", "text/event-stream", `data: {"type":"text","content":"Hi"}` + "\n\n"
	for want, answer := range map[string]http.HandlerFunc{
		`COMPLETED","success","HiHi"`:   answerWith(events, piece+piece+"data: [DONE]\n\n"),
		`COMPLETED","nothing_to_report`: answerWith(json, `{"success": true}`),
		`FAILED.*without its end`:       answerWith(events, piece),
		`FAILED.*out of paper`:          answerWith(json, `{"success": false, "message": "out of paper"}`),
		`FAILED.*larger than 1 MiB`:     answerWith(json, strings.Repeat(" ", 2<<20)),
		`FAILED.*503`:                   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		`FAILED.*is not followed`:       http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP,
	} {
		far := h.callbackAgent(answer)
		assert.Regexp(t, want, h.ended(h.wake(far.id, "Go")).Get("[status,outcome_status,summary,outcome_reason]").Raw)
		assert.Len(t, far.requests, 1, "a task that arrived is not sent again")
	}
}

func TestARestartFailsACallbackAgentsRun(t *testing.T) {
	h := start(t)
	far := h.callbackAgent(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	run := h.wake(far.id, "Go")
	far.task(t)
	h.restart()
	assert.Regexp(t, `FAILED.*a restart.*does not repeat it`, h.run(run).Get("[status,outcome_reason]").Raw)
	assert.Empty(t, far.requests)
}

// everything selects all of a type's fields that need no argument.
func everything(kind *ast.Type, depth int) string {
	definition := schema.Types[kind.Name()]
	if definition.IsLeafType() {
		return ""
	}
	selection := "{ __typename"
	for _, field := range definition.Fields {
		if depth > 0 && !slices.ContainsFunc(field.Arguments, func(a *ast.ArgumentDefinition) bool { return a.Type.NonNull }) {
			selection += " " + field.Name + everything(field.Type, depth-1)
		}
	}
	return selection + "}"
}

// Every row with the id 1 is another agent's, and all its text holds the word "hidden".
func TestAnOutsideAgentsTokenReachesOnlyThatAgent(t *testing.T) {
	h := start(t)
	other := h.Agent("hidden", vars{"provider_id": h.Provider(vars{"name": "hidden", "kind": "DRY_RUN"})})
	h.route(h.Connector("TOKEN"), other, vars{"prompt": "hidden"})
	h.ended(h.wake(other, "hidden"))
	h.show(other, pngOf(1, 1))
	h.do(setNote, other, "1", "hidden")
	far := h.callbackAgent(nil)
	own := h.ended(h.wake(far.id, "Mine"))

	var allowed []string
	for _, root := range []*ast.Definition{schema.Query, schema.Mutation, schema.Subscription} {
		for _, field := range root.Fields {
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			call := strings.NewReplacer(`"999"`, `"1"`, "{ __typename }", everything(field.Type, 4)).Replace(sampleCall(field))
			operation := fmt.Sprintf("%s { %s }", strings.ToLower(root.Name), call)
			var res gjson.Result
			if root == schema.Subscription {
				res = overSSE(h, far.token, operation).next()
			} else {
				res = h.as(far.token).Try(operation, nil).Result
			}
			assert.NotContains(t, res.Raw, "hidden", field.Name)
			if code := res.Get("errors.0.extensions.code").String(); code == "" {
				allowed = append(allowed, field.Name)
			} else {
				assert.Contains(t, []string{forbidden, notFound}, code, "%s: %s", field.Name, res.Raw)
			}
		}
	}
	assert.ElementsMatch(t, []string{"me", "custom_agents", "agent_triggers_catalog", "agent_run_event", "run", "sessions", "session"}, allowed)
	assert.Equal(t, http.StatusNotFound, h.Send(http.MethodGet, h.URL+"/images/1", "", "Authorization", far.token).Status)
	assert.Equal(t, http.StatusOK, h.Send(http.MethodGet, h.URL+"/images/1", "", "Authorization", h.Token).Status)

	client := h.as(far.token)
	assert.Empty(t, client.Do(`{ custom_agents(ids: [1]) { id } }`, nil).Array())
	assert.Equal(t, []string{"Done."}, texts(client.Do(`{ agent_runs(agent_id: 2, run_ids: [1, 2, 3]) { summary } }`, nil), "#.summary"))
	client.Do(fmt.Sprintf(setNote, far.id, "cursor", "7"), nil)
	assert.Equal(t, []string{"7"}, texts(client.Do(`{ agent_memory(agent_id: 2) { value } }`, nil), "#.value"))
	assert.Equal(t, "Done.", overSSE(h, far.token, updatesOf(own.Get("session_id").String(), "0")).readRun())
}

// startCoding gives a server whose agent 1 is the scripted coding agent.
func startCoding(t *testing.T, options ...option) *harness {
	program, file := acptest.Program(), filepath.Join(t.TempDir(), "rouse.yaml")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "agents:\n  coder: {command: %q, args: %q}\n", program.Command, program.Args), 0o600))
	h := start(t, append(options, func(c *server.Config) { c.ProgramFile = file })...)
	h.do(`mutation { connect_local_agent(name: "Coder", program: " Coder ") { id } activate_agent(id: 1) { success } }`)
	return h
}

// assertCoderGone checks that agent 1's latest process has ended.
func (h *harness) assertCoderGone() {
	text, err := os.ReadFile(filepath.Join(h.config.Data, "agents", "1", "pid"))
	require.NoError(h.t, err)
	pid, err := strconv.Atoi(string(text))
	require.NoError(h.t, err)
	assert.ErrorIs(h.t, syscall.Kill(pid, 0), syscall.ESRCH)
}

func TestHowACodingAgentEndsARun(t *testing.T) {
	h := startCoding(t)
	for prompt, want := range map[string]string{
		"hello":    `COMPLETED","All done.`,
		"die":      `FAILED.*` + acptest.LastWords,
		"flood":    `FAILED.*larger than 4 MiB`,
		"refuse":   `FAILED.*refused`,
		"truncate": `STOPPED_BY_SYSTEM.*its own limits`,
		"inspect":  `Dir\\":\\"[^"]*/agents/1\\"`,
	} {
		assert.Regexp(t, want, h.ended(h.wake("1", prompt)).Get("[status,summary,outcome_reason]").Raw)
		h.assertCoderGone()
	}
	run := h.ended(h.wake("1", "tool"))
	assert.Equal(t, []string{"RUN_STARTED", "TOOL_CALLED", "TOOL_COMPLETED", "STEP_COMPLETED", "RUN_COMPLETED"}, texts(run, "events.#.event_type"))
	assert.JSONEq(t, `{"total_tokens": {"input": 30, "output": 4}, "total_cost": null, "mcp_servers_used": []}`,
		h.do(`{ run(run_id: %s) { total_tokens { input output } total_cost mcp_servers_used } }`, run.Get("run_id")).Raw)

	assert.Equal(t, []string{"coder"}, texts(h.do(`{ agent_programs }`), "@this"))
	assert.Contains(t, h.fail(notFound, `mutation { connect_local_agent(name: "Shell", program: "sh") { id } }`), "it has: coder")
}

func TestACodingAgentsPermissionsAreApprovals(t *testing.T) {
	h := startCoding(t)
	for i, want := range []string{acptest.Allowed, acptest.Denied} {
		run := h.wake("1", "permission")
		approval := h.approval(i + 1)
		assert.Equal(t, []string{acptest.ToolName, acptest.ToolArguments}, texts(approval, "[tool,arguments]"))
		assert.Equal(t, "NEEDS_CONFIRMATION", h.run(run).Get("status").String())
		h.decide(approval, want == acptest.Allowed)
		assert.Equal(t, []string{"COMPLETED", want}, texts(h.ended(run), "[status,summary]"))
	}
	run := h.wake("1", "permission")
	h.approval(3)
	h.restart()
	assert.Regexp(t, `FAILED.*a restart`, h.run(run).Get("[status,outcome_reason]").Raw)
	assert.Empty(t, h.do(`{ approvals { id } }`).Array())
	h.assertCoderGone()
}

func TestACodingAgentThatHangsIsEndedAtTheTimeLimit(t *testing.T) {
	clock := newClock()
	h := startCoding(t, clock.use)
	h.do(`mutation { configure_agent(id: 1, input: {max_run_seconds: 10}) { id } }`)
	run := h.wake("1", "hang")
	updates := overSSE(h, h.Token, updatesOf("1", "0"))
	updates.next()
	assert.Equal(t, acptest.Working, updates.next().Get("data.*.text").String())
	clock.Advance(10 * time.Second)
	assert.Regexp(t, `STOPPED_BY_SYSTEM.*max_run_seconds`, h.ended(run).Get("[status,outcome_reason]").Raw)
	h.assertCoderGone()
}
