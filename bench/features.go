package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/source/slack/slacktest"
)

func (c *subject) asks(name string, tries int, operation string) feature {
	return feature{name: name, tries: tries, do: func() { c.s.Do(operation, nil) }}
}

func (c *subject) reads() []feature {
	return []feature{
		c.asks("50 sessions with their runs", 3, `{ sessions(agent_id: 1) { items { id prompt runs { status summary } } } }`),
		c.asks("50 events with decisions and bodies", 3, `{ events(agent_id: 1) { items { id body decisions { outcome reason } } } }`),
		c.asks("100 runs", 3, `{ agent_runs(agent_id: 1) { run_id status title } }`),
		c.asks("Runs by status, source or day, finding none", 3, `{ a: agent_runs(agent_id: 1, status: [FAILED, HELD]) { run_id }
			b: agent_runs(agent_id: 1, source: [CHAT]) { run_id } c: agent_runs(agent_id: 1, to: "2020-01-01T00:00:00Z") { run_id } }`),
		c.asks("Events by outcome or day, finding none", 3, `{ a: events(outcome: HELD) { items { id } } b: events(to: "2020-01-01T00:00:00Z") { items { id } } }`),
		c.asks("Events by agent and outcome, finding none", 3, `{ events(agent_id: 1, outcome: FILTERED) { items { id } } }`),
		c.asks("Totals of events and sessions", 3, `{ events { total } sessions { total } }`),
		c.asks("Figures, queues and coming ticks", 3, `{ figures { hour events { count } } queues { age_seconds runs { count } } upcoming_ticks { at } }`),
		c.asks("All agents", 3, `{ custom_agents { id state profile { name } } }`),
		c.asks("A search that fills a page", 3, `{ events(search: "build_status") { items { id } } }`),
		c.asks("A search that finds nothing", 1, `{ events(search: "no such text") { items { id } } }`),
		c.asks("A backtest, of 100,000 events at most", 1, `{ backtest(draft: {node_id: 1, field_values: {filter: "ref = main"}}) { runs } }`),
	}
}

// writes are what grows with routes, bodies, messages, subscribers and queues.
func (c *subject) writes() []feature {
	s := c.s
	agent, door := s.Agent("Echo", apitest.Vars{"provider_id": "1", "runs_per_hour": 0}), s.Connector("TOKEN")
	// An export tells connectors apart by name.
	s.Do(`mutation($id: ID!) { update_connector(id: $id, input: {name: "Wide"}) { id } }`, apitest.Vars{"id": door.ID})
	inBulk(s, c.routes, func(i int) string {
		return fmt.Sprintf(`create_route(input: {connector_id: %s, agent_id: %s, path: "/all", filter: "project = %d"}) { node_id }`, door.ID, agent, i)
	})
	s.Trigger(agent, "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": "/one"})
	post := func(path, body string) func() {
		return func() {
			require.Equal(c, http.StatusOK, s.Send(http.MethodPost, door.URL+path, body, "X-Webhook-Secret", door.Secret).Status)
		}
	}
	chat := func(messages int) (id int) {
		id = int(s.Do(`mutation($id: ID!) { start_session(agent_id: $id, text: "Hello") { id } }`, apitest.Vars{"id": agent}).Get("id").Int())
		inBulk(s, messages/2-1, func(int) string {
			return fmt.Sprintf(`send_message(session_id: %d, text: "And what of the rest?") { run_id }`, id)
		})
		c.until("the chat", 5*time.Millisecond, func() bool {
			return len(s.Do(`query($id: ID!) { agent_runs(agent_id: $id, status: [QUEUED, RUNNING], limit: 1) { run_id } }`, apitest.Vars{"id": agent}).Array()) == 0
		})
		return id
	}
	long, doomed := chat(c.messages), 1
	return []feature{
		{name: "A webhook that meets 1 or 1,000 routes", tries: 5, do: post("/all", `{"project": 0}`)},
		{name: "A webhook of 1 KB or 10 MB", do: post("/one", `{"lines": [`+strings.Repeat(`"a line of the log",`, c.bodyKB*50)+`"the end"]}`)},
		c.asks("Reading a session of 10 or 1,000 messages", 3, fmt.Sprintf(`{ session(id: %d) { messages { role text } } }`, long)),
		{name: "Writing that session, all its turns queued at once", tries: 1, do: func() { chat(c.messages) }},
		{name: "An answer to 1 or 1,000 subscribers", tries: 1, own: func() time.Duration { return c.broadcast(chat(2)) }},
		c.asks("Changing an agent", 3, `mutation { update_agent(id: 1, input: {plan: "Find the cause."}) { id } }`),
		c.asks("Holding and releasing a queue of 1,000 or 100,000", 1, `mutation { deactivate_agent(id: 3) { success } activate_agent(id: 3) { success } release_runs(agent_id: 3) }`),
		// Agent 2 goes first, and agent 3 once the row above has had its last try.
		{name: "Deleting an agent with that queue", tries: 1, do: func() {
			doomed++
			s.Do(fmt.Sprintf(`mutation { delete_agent(id: %d) { id } }`, doomed), nil)
		}},
	}
}

// broadcast times an answer until all of a session's subscribers have it.
func (c *subject) broadcast(session int) time.Duration {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	clients := make([]func(string), c.subscribers)
	for i := range clients {
		clients[i] = c.watch(ctx, c.s, session)
		clients[i]("RUN_COMPLETED")
	}
	start := time.Now()
	c.s.Do(fmt.Sprintf(`mutation { send_message(session_id: %d, text: "Tell them all") { run_id } }`, session), nil)
	for _, await := range clients {
		await("Tell them all")
	}
	return time.Since(start)
}

// asTest lends a trial to a fake that is written for tests, with the methods that the fake uses.
type asTest struct {
	testing.TB
	trial *trial
}

func (asTest) Helper()                  {}
func (asTest) Context() context.Context { return context.Background() }
func (a asTest) Cleanup(f func())       { a.trial.Cleanup(f) }

// run runs a program that is a client of the server, and gives its output.
func (c *subject) run(program string, args ...string) string {
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "ROUSE_URL="+c.s.URL, "ROUSE_TOKEN="+c.s.Token, "ROUSE_DATA="+c.folder, "ROUSE_DATABASE_URL="+c.database), &stderr
	out, err := cmd.Output()
	require.NoError(c, err, stderr.String())
	return string(out)
}

// commands are MCP, Slack and the command line.
func (c *subject) commands() []feature {
	s, slack := c.s, slacktest.New(asTest{trial: c.trial})
	bot := s.Do(`mutation($input: ConnectorInput!) { create_connector(input: $input) { id url } }`, apitest.Vars{"input": slack.Connector(false)})
	s.Do(`mutation($id: ID!) { create_route(input: {connector_id: $id, agent_id: 4}) { node_id } }`, apitest.Vars{"id": bot.Get("id").String()})
	mcp := func(name, tool, arguments, expected string) feature {
		return feature{name: name, do: func() {
			res := s.Send(http.MethodPost, s.URL+"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`,
				"Authorization", s.Token, "Accept", "application/json, text/event-stream")
			require.Contains(c, res.Body, expected)
		}}
	}
	command := func(args ...string) feature {
		return feature{name: "rouse " + args[0], tries: 1, do: func() { c.run(c.Binary, args...) }}
	}
	file, backup := filepath.Join(c.folder, "rouse.yaml"), filepath.Join(c.folder, "backup.db")
	return []feature{
		mcp("MCP: a page of runs", "read_runs", `{"action":"list","agent_id":"1"}`, "COMPLETED"),
		mcp("MCP: a page of events", "read_events", `{"action":"list","agent_id":"1"}`, "STARTED"),
		{name: "Slack: a mention, until it is acknowledged", tries: 5, do: func() {
			body := fmt.Sprintf(`{"type":"event_callback","event_id":"Ev%d","event":{"type":"app_mention","user":%q,"channel":%q,"ts":"%[1]d.0","text":"%[4]sHello"}}`,
				time.Now().UnixMicro(), slacktest.Person, slacktest.Ops, slacktest.Mention)
			res := s.Send(http.MethodPost, bot.Get("url").String(), body, slacktest.Signature(slacktest.SigningSecret, body, time.Now())...)
			require.True(c, res.Get("event_id").Exists(), res.Body)
		}},
		command("events"), command("agents"), command("runs"), command("triggers"),
		{name: "rouse export", tries: 1, do: func() { require.NoError(c, os.WriteFile(file, []byte(c.run(c.Binary, "export")), 0o600)) }},
		command("apply", "-f", file),
		{name: "rouse backup", tries: 1, do: func() {
			c.run(c.Binary, "backup", backup)
			require.NoError(c, os.Remove(backup))
		}},
	}
}

// pages are the web UI's, each until its first row shows.
func (c *subject) pages() (features []feature) {
	for _, page := range [][3]string{{"the overview", "/", ".rows .avatar"}, {"an agent's sessions", "/agents/1", ".sessions li"}, {"the event log", "/events", ".events li"}, {"all triggers", "/triggers", ".rows li"}} {
		features = append(features, feature{name: "UI: " + page[0], tries: 1, own: func() time.Duration {
			took, err := strconv.Atoi(strings.TrimSpace(c.run("node", "web/test/first-row.js", page[1], page[2])))
			require.NoError(c, err)
			return time.Duration(took) * time.Millisecond
		}})
	}
	return features
}
