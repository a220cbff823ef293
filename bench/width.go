package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/source/slack/slacktest"
)

// width times each feature on a small server and on a large one. It has no baseline: it shows how time grows.
type width struct {
	Machine
	Events int `default:"1000000" help:"Events and sessions on the large server."`
}

// scale is the size of a server.
type scale struct{ events, agents, routes, messages, subscribers, bodyKB int }

// sheet collects a column of figures.
type sheet struct {
	*trial
	names   []string
	figures map[string]float64
}

func (w *width) Run() error {
	var sheets []*sheet
	for _, size := range []scale{{10_000, 10, 1, 10, 1, 1}, {w.Events, 10_000, 1000, 1000, 1000, 10_000}} {
		column := &sheet{figures: map[string]float64{}}
		_, err := try(&settings{Machine: w.Machine, Connections: 64}, func(t *trial) float64 {
			column.trial = t
			column.fill(size)
			return 0
		})
		if err != nil {
			return err
		}
		sheets = append(sheets, column)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nMilliseconds, unless it says otherwise\tSmall\tLarge")
	for _, name := range sheets[0].names {
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, figure(sheets[0].figures[name]), figure(sheets[1].figures[name]))
	}
	return table.Flush()
}

func (c *sheet) note(name string, n float64) {
	c.names, c.figures[name] = append(c.names, name), n
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, figure(n))
}

// clock notes the median time of some tries.
func (c *sheet) clock(name string, tries int, do func()) {
	times := make([]float64, tries)
	for i := range times {
		start := time.Now()
		do()
		times[i] = float64(time.Since(start).Microseconds()) / 1000
	}
	c.note(name, median(times))
}

func (c *sheet) restarts(name string, s *apitest.Process) *apitest.Process {
	var times []float64
	for range 5 {
		s.Stop()
		start := time.Now()
		s = s.Restart()
		require.Equal(c, http.StatusOK, s.Send(http.MethodGet, s.URL+"/readyz", "").Status)
		times = append(times, float64(time.Since(start).Microseconds())/1000)
	}
	c.note(name, median(times))
	return s
}

func (c *sheet) fill(size scale) {
	s := c.startRouse()
	c.silentModel(s)
	door := doctor(s, apitest.Vars{})
	s = c.restarts("start to ready, empty", s)

	c.Duration, c.most = time.Hour, int64(size.events)
	c.note("intake while filling, events a second", c.flood(jobEvent(c.trial, door.URL+hookPath, door.Secret, "failed")).perSecond())
	s = c.restarts("start to ready, filled", s)
	file, err := os.Stat(filepath.Join(c.folder, "rouse.db"))
	require.NoError(c, err)
	c.note("disk bytes for a 2 KB event and its session", float64(file.Size())/float64(size.events))
	inBulk(s, size.agents-1, func(i int) string { return fmt.Sprintf(`create_blank_agent(input: {name: "Agent %d"}) { id }`, i) })

	c.reads("", s)
	c.clock("search that finds nothing", 1, func() { s.Do(`{ events(search: "no such text") { items { id } } }`, nil) })
	c.clock("backtest of up to 100,000 events", 1, func() { s.Do(`{ backtest(draft: {node_id: 1, field_values: {filter: "ref = main"}}) { runs } }`, nil) })
	c.wide(s, size)
	c.commands(s)

	c.Duration, c.most = 3*time.Second, 0
	var load sync.WaitGroup
	var sent tally
	load.Go(func() { sent = c.flood(jobEvent(c.trial, door.URL+hookPath, door.Secret, "success")) })
	c.reads(", under full intake", s)
	load.Wait()
	c.note("intake meanwhile, events a second", sent.perSecond())

	s.Stop()
	c.flags = []string{"--keep-events", "1s"}
	time.Sleep(time.Second)
	c.clock("retention: past all unfinished work, and removing that intake", 1, func() {
		s = c.startRouse()
		c.until("retention", 20*time.Millisecond, func() bool {
			return len(s.Do(`{ events(connector_id: 1, outcome: FILTERED, limit: 1) { items { id } } }`, nil).Get("items").Array()) == 0
		})
	})
}

func (c *sheet) reads(when string, s *apitest.Process) {
	for _, read := range [][2]string{
		{"50 sessions with runs", `sessions { items { id prompt runs { status } } }`},
		{"50 events with decisions and bodies", `events(agent_id: 1) { items { id body decisions { outcome reason } } }`},
		{"totals of events and sessions", `events { total } sessions { total }`},
		{"100 runs", `agent_runs(agent_id: 1) { run_id status title }`},
		{"failed runs, of which there are none", `agent_runs(agent_id: 1, status: FAILED) { run_id }`},
		{"dashboard figures", `figures { hour events { count } } queues { age_seconds runs { count } } upcoming_ticks { at }`},
		{"all agents", `custom_agents { id state profile { name } }`},
	} {
		c.clock(read[0]+when, 3, func() { s.Do("{ "+read[1]+" }", nil) })
	}
}

// wide times what grows with routes, bodies, messages and subscribers.
func (c *sheet) wide(s *apitest.Process, size scale) {
	agent, door := s.Agent("Echo", apitest.Vars{"provider_id": s.Provider(apitest.Vars{"name": "Dry", "kind": "DRY_RUN"})}), s.Connector("TOKEN")
	// An export tells connectors apart by name.
	s.Do(`mutation($id: ID!) { update_connector(id: $id, input: {name: "Wide"}) { id } }`, apitest.Vars{"id": door.ID})
	inBulk(s, size.routes, func(i int) string {
		return fmt.Sprintf(`create_route(input: {connector_id: %s, agent_id: %s, path: "/all", filter: "project = %d"}) { node_id }`, door.ID, agent, i)
	})
	s.Trigger(agent, "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": "/one"})
	post := func(path, body string) func() {
		return func() {
			require.Equal(c, http.StatusOK, s.Send(http.MethodPost, door.URL+path, body, "X-Webhook-Secret", door.Secret).Status)
		}
	}
	c.clock("a webhook that meets 1 or 1,000 routes", 5, post("/all", `{"project": 0}`))
	c.clock("a webhook of 1 KB or 10 MB", 3, post("/one", `{"lines": [`+strings.Repeat(`"a line of the log",`, size.bodyKB*50)+`"the end"]}`))

	chat := s.Do(`mutation($id: ID!) { start_session(agent_id: $id, text: "Hello") { id } }`, apitest.Vars{"id": agent}).Get("id")
	say := fmt.Sprintf(`send_message(session_id: %s, text: "And what of the rest?") { run_id }`, chat)
	inBulk(s, size.messages/2-1, func(int) string { return say })
	read := func() int {
		return len(s.Do(`{ session(id: `+chat.String()+`) { messages { role text } } }`, nil).Get("messages").Array())
	}
	c.until("the chat", 50*time.Millisecond, func() bool { return read() == size.messages })
	c.clock("a session of 10 or 1,000 messages", 3, func() { read() })

	short := s.Do(`mutation($id: ID!) { start_session(agent_id: $id, text: "Hello") { id } }`, apitest.Vars{"id": agent}).Get("id")
	clients := make([]func(string), size.subscribers)
	for i := range clients {
		clients[i] = c.watch(s, int(short.Int()))
		clients[i]("RUN_COMPLETED")
	}
	c.clock("an answer to 1 or 1,000 subscribers", 1, func() {
		s.Do(fmt.Sprintf(`mutation { send_message(session_id: %s, text: "Tell them all") { run_id } }`, short), nil)
		for _, await := range clients {
			await("Tell them all")
		}
	})
}

// asTest lends a trial to a fake that is written for tests, with the methods that the fake uses.
type asTest struct {
	testing.TB
	trial *trial
}

func (asTest) Helper()                  {}
func (asTest) Context() context.Context { return context.Background() }
func (a asTest) Cleanup(f func())       { a.trial.Cleanup(f) }

// commands times the other interfaces.
func (c *sheet) commands(s *apitest.Process) {
	c.clock("MCP: a page of runs", 3, func() {
		res := s.Send(http.MethodPost, s.URL+"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_runs","arguments":{"action":"list","agent_id":"1"}}}`,
			"Authorization", s.Token, "Accept", "application/json, text/event-stream")
		require.Contains(c, res.Body, "QUEUED")
	})
	slack := slacktest.New(asTest{trial: c.trial})
	bot := s.Do(`mutation($input: ConnectorInput!) { create_connector(input: $input) { id url } }`, apitest.Vars{"input": slack.Connector(false)})
	s.Do(`mutation($id: ID!) { create_route(input: {connector_id: $id, agent_id: 1}) { node_id } }`, apitest.Vars{"id": bot.Get("id").String()})
	c.clock("Slack: a mention, until it is acknowledged", 5, func() {
		body := fmt.Sprintf(`{"type":"event_callback","event_id":"Ev%d","event":{"type":"app_mention","user":%q,"channel":%q,"ts":"%[1]d.0","text":"%[4]sHello"}}`,
			time.Now().UnixMicro(), slacktest.Person, slacktest.Ops, slacktest.Mention)
		res := s.Send(http.MethodPost, bot.Get("url").String(), body, slacktest.Signature(slacktest.SigningSecret, body, time.Now())...)
		require.True(c, res.Get("event_id").Exists(), res.Body)
	})
	program := apitest.Program{Path: c.Binary}.With("ROUSE_URL="+s.URL, "ROUSE_TOKEN="+s.Token)
	for _, args := range [][]string{{"agents"}, {"events"}, {"export"}, {"backup", filepath.Join(c.folder, "backup.db"), "--data", c.folder}} {
		c.clock("rouse "+args[0], 1, func() {
			exit := program.Run(c, args...)
			require.Zero(c, exit.Code, exit.Stderr)
		})
	}
}
