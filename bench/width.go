package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
)

// width times each feature on a small server and on a large one. It has no baseline: it shows how time grows.
type width struct {
	Machine
	Events   int    `default:"1000000" help:"Events and sessions on the large server."`
	Postgres string `placeholder:"URL" help:"Use this PostgreSQL server in place of SQLite."`
	UI       bool   `help:"Time the web UI too. That needs Chromium, and npm ci in web."`
}

// scale is the size of a server.
type scale struct{ events, agents, routes, messages, subscribers, bodyKB int }

// The columns of the table.
const (
	small = iota
	large
	peakMB
	underIntake
	intakeRate
	slowestWebhook
	columns
)

// sheet is the table of figures.
type sheet struct {
	names []string
	rows  map[string]*[columns]string
}

func (s *sheet) note(name string, column int, n float64) {
	if s.rows[name] == nil {
		s.names, s.rows[name] = append(s.names, name), new([columns]string)
	}
	s.rows[name][column] = figure(n)
	fmt.Fprintln(os.Stderr, name, *s.rows[name])
}

// subject is a server of one size, whose figures go into one column.
type subject struct {
	*trial
	*sheet
	scale
	column int
	s      *apitest.Process
	door   apitest.Connector
}

func (w *width) Run() error {
	figures := &sheet{rows: map[string]*[columns]string{}}
	for column, size := range []scale{small: {10_000, 10, 1, 10, 1, 1}, large: {w.Events, 10_000, 1000, 1000, 1000, 10_000}} {
		run := installed(func(t *trial) float64 {
			(&subject{trial: t, sheet: figures, scale: size, column: column}).measure(w.UI)
			return 0
		})
		if w.Postgres != "" {
			run = onPostgres(run)
		}
		if _, err := try(&settings{Machine: w.Machine, Connections: 64, Duration: time.Hour, Postgres: w.Postgres}, run); err != nil {
			return err
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nMilliseconds, unless it says otherwise\tSmall\tLarge\tPeak MB\tUnder intake\tEvents a second\tSlowest webhook")
	for _, name := range figures.names {
		fmt.Fprint(table, name)
		for _, cell := range figures.rows[name] {
			fmt.Fprint(table, "\t", cell)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

func (c *subject) measure(ui bool) {
	c.fill()
	features := append(c.reads(), c.commands()...)
	if ui {
		features = append(features, c.pages()...)
	}
	features = append(features, c.writes()...)
	for _, f := range features {
		// This sets the kernel's peak back to what is resident now.
		require.NoError(c, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", c.s.PID()), []byte("5"), 0))
		c.note(f.name, c.column, f.time())
		if c.column == large {
			c.note(f.name, peakMB, c.peakMB(c.s))
		}
	}
	// These add events, so they come after all the others.
	for _, f := range features {
		if c.column == large {
			c.beside(f)
		}
	}

	c.s.Stop()
	time.Sleep(time.Second)
	c.flags = append(c.flags, "--addr", c.s.URL[len("http://"):], "--keep-events", "1s", "--keep-sessions", "1s")
	c.s = c.startRouse()
	c.beside(feature{name: "Retention removes all of it, under intake", tries: 1, do: func() {
		c.until("retention", 100*time.Millisecond, func() bool {
			return len(c.s.Do(`{ events(agent_id: 1, limit: 1) { items { id } } }`, nil).Get("items").Array()) == 0
		})
	}})
}

// beside times a feature while filtered events come in as fast as they are stored.
func (c *subject) beside(f feature) {
	c.most = 0
	end := c.startFlood(jobEvent(c.trial, c.door.URL+floodPath, c.door.Secret, "success"))
	time.Sleep(100 * time.Millisecond)
	took := f.time()
	sent := end(true)
	if c.column == small {
		c.note(f.name, small, took)
		return
	}
	c.note(f.name, underIntake, took)
	c.note(f.name, intakeRate, sent.perSecond())
	c.note(f.name, slowestWebhook, milliseconds(sent.slowest))
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (c *subject) restarts(name string) {
	c.note(name, c.column, feature{tries: 5, own: func() time.Duration {
		c.s.Stop()
		start := time.Now()
		c.s = c.s.Restart()
		require.Equal(c, http.StatusOK, c.s.Send(http.MethodGet, c.s.URL+"/readyz", "").Status)
		return time.Since(start)
	}}.time())
}

const (
	floodPath = "/flood"
	// swamped are the agents whose model never answers.
	swamped = 2
)

// fill gives agent 1 a finished run for each event. Agents 2 and 3 each get a queue a tenth as long, and agent 4 takes the floods.
func (c *subject) fill() {
	// Runs that never end would hold up each stop.
	c.flags = append(c.flags, "--shutdown-timeout", "0s")
	c.s = c.startRouse()
	c.s.Provider(apitest.Vars{"name": "Dry", "kind": "DRY_RUN"})
	c.silentModel(c.s)
	c.door = doctor(c.s, apitest.Vars{"max_concurrent_runs": 64, "provider_id": "1"})
	for i := range swamped + 1 {
		path := map[bool]string{true: "/queue", false: floodPath}[i < swamped]
		c.s.Trigger(c.s.Agent(fmt.Sprint("Helper ", i), apitest.Vars{"runs_per_hour": 0, "max_run_seconds": 86400}), "webhook-ref",
			apitest.Vars{"connector_id": c.door.ID, "path": path, "filter": "build_status = failed"})
	}
	c.restarts("Start to ready, empty")

	start := time.Now()
	c.most = int64(c.events)
	sent := c.flood(jobEvent(c.trial, c.door.URL+hookPath, c.door.Secret, "failed"))
	sent.took = c.untilIdle(c.s).Sub(start)
	c.note("Runs finished a second while filling", c.column, sent.perSecond())
	c.restarts("Start to ready, filled")
	c.note("Disk bytes for a 2 KB event and its finished session", c.column, c.diskBytes()/float64(sent.acknowledged))

	c.most /= 10
	c.flood(jobEvent(c.trial, c.door.URL+"/queue", c.door.Secret, "failed"))
	inBulk(c.s, c.agents-swamped-2, func(i int) string { return fmt.Sprintf(`create_blank_agent(input: {name: "Agent %d"}) { id }`, i) })
}

// feature is a row of the table.
type feature struct {
	name  string
	tries int
	do    func()
	// own stands in for do where only a part of a try counts.
	own func() time.Duration
}

// time gives the median of the tries, in milliseconds.
func (f feature) time() float64 {
	times := make([]float64, cmp.Or(f.tries, 3))
	for i := range times {
		if start := time.Now(); f.own != nil {
			times[i] = milliseconds(f.own())
		} else {
			f.do()
			times[i] = milliseconds(time.Since(start))
		}
	}
	return median(times)
}
