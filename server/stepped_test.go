package server_test

import (
	"cmp"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/server"
)

// steppedClock shows the time that a test sets, and fires no timer.
type steppedClock struct {
	clockwork.Clock
	passed atomic.Int64
}

func (c *steppedClock) Now() time.Time { return c.Clock.Now().Add(time.Duration(c.passed.Load())) }

func (c *steppedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// stepped is a server with a connector, whose schedules, groups and alerts move only in pass.
// It starts at 2030-01-07T08:00:00Z.
type stepped struct {
	*harness
	clock *steppedClock
	door  apitest.Connector
}

func startStepped(t *testing.T, options ...option) *stepped {
	clock := &steppedClock{Clock: newClock().FakeClock}
	h := start(t, append(options, func(c *server.Config) { c.Clock = clock })...)
	return &stepped{h, clock, h.Connector("TOKEN")}
}

func (s *stepped) pass(d time.Duration) {
	s.clock.passed.Add(int64(d))
	require.NoError(s.t, s.server.Turn(s.t.Context()))
}

// hook gives an agent a route with these fields, by default on the connector's own URL.
func (s *stepped) hook(agent string, fields vars) string {
	fields["connector_id"], fields["path"] = s.door.ID, cmp.Or(fields["path"], "/")
	return s.Trigger(agent, "webhook-ref", fields)
}

// send posts a body, and gives its event.
func (s *stepped) send(format string, args ...any) gjson.Result {
	return s.event(s.post(s.door, "", fmt.Sprintf(format, args...)))
}

// outcome posts a body, and gives what its first trigger made of it.
func (s *stepped) outcome(format string, args ...any) string {
	return outcomes(s.send(format, args...))[0]
}

// finish posts a body, and gives the status that its run ends with.
func (s *stepped) finish(format string, args ...any) string {
	event := s.send(format, args...)
	require.Equal(s.t, []string{"STARTED"}, outcomes(event), event.Raw)
	return s.ended(event.Get("decisions.0.run_id").String()).Get("status").String()
}

// costlyModel answers each call with 3,000 tokens, unless its prompt is "fail".
func (h *harness) costlyModel() *modeltest.Server {
	return h.model(func(call modeltest.Call) modeltest.Answer {
		if call.Last().Text == "fail" {
			return modeltest.Answer{Status: http.StatusBadRequest, Error: "no such model"}
		}
		return modeltest.Answer{Text: "Done.", Usage: core.Usage{Input: 500, Output: 2500}}
	})
}

// decisions gives the first decision of each event that the arguments select, oldest first.
func (h *harness) decisions(arguments string) gjson.Result {
	return h.do(`{ events(limit: 500, %s) { items { decisions { outcome reason session_id run_id } } } }`, arguments).Get("items|@reverse|#.decisions.0")
}

func (h *harness) prompts() []string {
	return texts(h.do(`{ sessions(limit: 500) { items { prompt } } }`), "items|@reverse|#.prompt")
}

// alerts gives the kind of each alert, oldest first, with " over" after one that has ended.
func (h *harness) alerts() (kinds []string) {
	for _, alert := range h.do(`{ alerts { items { kind closed_at } } }`).Get("items|@reverse").Array() {
		kind := alert.Get("kind").String()
		if alert.Get("closed_at").String() != "" {
			kind += " over"
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// replay gives the outcomes of a replay.
func (h *harness) replay(selection string, force bool) counts {
	return countsIn(h.do(`mutation { replay_events(selection: {%s}, force: %t) { outcomes { outcome count } } }`, selection, force))
}

type counts = map[string]int

func countsIn(result gjson.Result) counts {
	all := counts{}
	for _, row := range result.Get("outcomes").Array() {
		all[row.Get("outcome").String()] = int(row.Get("count").Int())
	}
	return all
}

func countEach(items []string) counts {
	all := counts{}
	for _, item := range items {
		all[item]++
	}
	return all
}
