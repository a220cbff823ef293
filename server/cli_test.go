package server_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/graph"
	"rouse/internal/cli"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/server"
)

// hostile would clear the screen, set the window's title and reverse the text.
const hostile = "a\x1b[2Jb\u009b2J\x1b]0;x\a\u202ec"

func assertHarmless(t *testing.T, text string) {
	assert.Contains(t, strings.ToLower(text), `a\u001b[2jb`)
	assert.False(t, strings.ContainsAny(text, "\x1b\u009b\a\u202e"), "%q", text)
}

func TestListsShowTablesAndJSON(t *testing.T) {
	h := start(t)
	echo, other := h.dryAgent(), h.Agent(hostile, vars{"provider_id": "1"})
	h.Trigger(echo, "schedule-ref", vars{"cron": "0 9 1 1 *"})
	h.ended(h.wake(echo, "first"))
	h.ended(h.Do(`mutation($id: ID!, $p: String) { run_agent(id: $id, prompt: $p) { trigger_uuid } }`, vars{"id": other, "p": hostile}).Get("trigger_uuid").String())
	h.ended(h.wake(echo, "third\tline\nbelow"))

	agents := h.printed((*cli.Client).Agents)
	assert.Regexp(t, `^ID +NAME +STATE +KIND +ROLE\n1 +Echo +ACTIVE +PERSONAL +-\n`, agents)
	assertHarmless(t, agents)
	assert.Regexp(t, `\n1 +Echo +schedule-ref +READY +\d+-01-01T09:00:00Z +cron=0 9 1 1 \*\n$`,
		h.printed(func(c *cli.Client, ctx context.Context) error { return c.Triggers(ctx, " echo") }))

	runs := func(asJSON bool, agent string, limit int, statuses ...string) string {
		return h.printed(func(c *cli.Client, ctx context.Context) error {
			c.JSON = asJSON
			return c.Runs(ctx, agent, statuses, limit)
		})
	}
	assert.Regexp(t, `\n3 +Echo +COMPLETED +API .* third line below\n2 .*\n$`, runs(false, "", 2))
	assert.Equal(t, []string{"3", "1"}, texts(gjson.Parse(runs(true, echo, 500, "completed")), "#.run_id"))
	assert.Equal(t, "[]\n", runs(true, "", 5, "failed"))
	assertHarmless(t, runs(true, other, 1))
	assert.Equal(t, hostile, gjson.Get(runs(true, other, 1), "0.title").String())

	assert.ErrorContains(t, h.terminal().Triggers(t.Context(), "Eco"), `no agent has the name or id "Eco" (did you mean Echo?)`)
	h.Agent("ECHO", nil)
	assert.ErrorContains(t, h.terminal().Triggers(t.Context(), "echo"), "the agents 1, 3 are all called")
}

func TestRunPrintsTheAnswerAndSaysHowItEnded(t *testing.T) {
	h := start(t)
	h.model(modeltest.Sequence(modeltest.Answer{Text: hostile}, modeltest.Answer{Status: http.StatusBadRequest, Error: hostile}))
	h.Agent("Writer", vars{"runs_per_hour": 2})
	run := func() (string, error) {
		term := h.terminal()
		err := cli.Finish(t.Context(), term.Run(t.Context(), "writer", new("Write."), false))
		return term.out.String(), err
	}
	answer, err := run()
	require.NoError(t, err)
	assertHarmless(t, answer)

	for _, want := range []cli.Failure{{Code: cli.ExitRunFailed, Message: "run 2 is FAILED: "}, {Code: cli.ExitRunHeld, Message: "run 3 is HELD: "}} {
		_, err = run()
		var failure *cli.Failure
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, want.Code, failure.ExitCode())
		assert.Contains(t, failure.Error(), want.Message)
		assert.NotContains(t, failure.Error(), "\x1b")
	}
}

// restartInPlace serves again at the same address, which a client is waiting on.
func (h *harness) restartInPlace() {
	h.config.Addr = strings.TrimPrefix(h.URL, "http://")
	h.restart()
}

func TestRunFollowsItsAnswerAcrossARestart(t *testing.T) {
	h := start(t, func(c *server.Config) { c.ShutdownTimeout = 0 })
	h.model(modeltest.Sequence(modeltest.Answer{Text: strings.Repeat("draft\n", 20), Hold: make(chan struct{})}, modeltest.Answer{Text: "The whole answer."}))
	agent, term, ended := h.Agent("Writer", nil), h.terminal(), make(chan error, 1)
	go func() { ended <- term.Run(t.Context(), agent, nil, false) }()
	term.out.Await(t, 1, "draft")
	h.restartInPlace()
	require.NoError(t, <-ended)
	assert.Regexp(t, `^(draft\n)+.*\n?The whole answer\.\n?$`, term.out.String())
}

func TestEventsAreFollowedWithNoGap(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	h.route(door, agent, vars{"filter": "status = failed"})
	send := func(status string) { h.event(h.post(door, "", fmt.Sprintf(`{"status": %q}`, status))) }
	send("one")
	send("failed")
	assert.Regexp(t, `^EVENT .*\n1 .* FILTERED +Echo +- .*one.*\n2 .* STARTED +Echo +1 `,
		h.printed(func(c *cli.Client, ctx context.Context) error { return c.Events(ctx, cli.EventQuery{Limit: 5}) }))
	assert.Regexp(t, `^EVENT .*\n$`, h.printed(func(c *cli.Client, ctx context.Context) error { return c.Events(ctx, cli.EventQuery{}) }))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	term, ended := h.terminal(), make(chan error, 1)
	term.JSON = true
	go func() {
		ended <- term.Events(ctx, cli.EventQuery{Connector: "door", Outcome: "filtered", Limit: 5, Follow: true})
	}()
	term.out.Await(t, 1, `"id":"1"`)
	send("three")
	term.out.Await(t, 1, `"id":"3"`)
	h.restartInPlace()
	send("failed")
	send("five")
	term.out.Await(t, 1, `"id":"5"`)
	interrupt()
	require.NoError(t, <-ended)
	assert.Equal(t, []string{"1", "3", "5"}, texts(gjson.Get(term.out.String(), "..#.id"), "@this"))
}

func TestListsReachEveryOneOfManyAgents(t *testing.T) {
	h := start(t)
	h.Provider(vars{"name": "Dry", "kind": "DRY_RUN"})
	var last string
	for range 120 {
		last = h.Agent("Clerk", vars{"provider_id": "1", "runs_per_hour": 0})
	}
	h.Trigger(last, "schedule-ref", vars{"cron": "0 9 1 1 *"})
	h.wake("1", "first")
	for range 110 {
		h.wake(last, "later")
	}
	assert.Contains(t, h.printed(func(c *cli.Client, ctx context.Context) error { return c.Triggers(ctx, "") }), "cron=0 9 1 1 *")
	runs := h.printed(func(c *cli.Client, ctx context.Context) error { return c.Runs(ctx, "", nil, 500) })
	assert.Equal(t, 110, strings.Count(runs, "later"))
	assert.Regexp(t, `first\n$`, runs)
}

func TestTheCommandLineKnowsEveryOutcome(t *testing.T) {
	assert.ElementsMatch(t, graph.EnumValues("Outcome"), strings.Fields(strings.Trim(fmt.Sprint(core.Outcomes), "[]")))
}
