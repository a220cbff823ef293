package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
)

const streams = 1000

// streaming has every run stand in the middle of its answer at once, and then lets all finish together.
// With watched, each has a subscriber.
func streaming(watched bool) side {
	return func(t *trial) float64 {
		hold := make(chan struct{})
		model := modeltest.New(modeltest.Sequence(modeltest.Answer{Text: strings.Repeat("So it goes. ", 500), Hold: hold}))
		t.Cleanup(model.Close)
		s := t.startRouse()
		s.Provider(apitest.Vars{"name": "Slow", "kind": "OPENAI", "base_url": model.URL + "/v1", "model": "test"})
		agent := apitest.Vars{"id": s.Agent("CI doctor", apitest.Vars{"runs_per_hour": 0, "max_concurrent_runs": streams}), "job": failedJob}
		// The default budget has room to reserve for only some 200 calls at once.
		s.Do(`mutation($id: ID!) { set_agent_budget(agent_id: $id, input: {tokens_per_day: 100000000}) { tokens_per_day } }`, agent)
		for range streams {
			s.Do(`mutation($id: ID!, $job: String) { run_agent(id: $id, prompt: $job) { trigger_uuid } }`, agent)
		}
		require.Eventually(t, func() bool { return len(model.Calls()) == streams }, time.Minute, 50*time.Millisecond, "model calls")
		var clients []func(string)
		for i := 0; watched && i < streams; i++ {
			clients = append(clients, t.watch(context.Background(), s, i+1))
			clients[i]("So it goes.")
		}

		close(hold)
		for _, await := range clients {
			await("RUN_COMPLETED")
		}
		count := func(status string) int {
			return len(s.Do(`query($id: ID!) { agent_runs(agent_id: $id, status: `+status+`, limit: 1) { run_id } }`, agent).Array())
		}
		require.Eventually(t, func() bool { return count("RUNNING") == 0 }, time.Minute, 50*time.Millisecond, "running runs")
		require.Zero(t, count("[QUEUED, HELD, FAILED, STOPPED_BY_SYSTEM]"), "runs that did not complete")
		require.Equal(t, streams, len(model.Calls()), "model calls")
		return t.peakMB(s)
	}
}

// watch subscribes to a session, and gives the way to wait for some text in its updates.
func (t *trial) watch(ctx context.Context, s *apitest.Process, session int) (await func(text string)) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(cancel)
	query := fmt.Sprintf(`subscription { session_updates(session_id: %d) { text step { event_type } } }`, session)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/graphql?query="+url.QueryEscape(query), nil)
	require.NoError(t, err)
	req.Header = http.Header{"Authorization": {s.Token}, "Accept": {"text/event-stream"}}
	res, err := http.DefaultClient.Do(req) //nolint:bodyclose // Its context ends with the trial.
	require.NoError(t, err)
	lines := bufio.NewScanner(res.Body)
	return func(text string) {
		for !strings.Contains(lines.Text(), text) {
			require.True(t, lines.Scan(), "session %d's updates ended before %q", session, text)
		}
	}
}

// peakMB gives the most resident memory that a server has had. It needs Linux.
func (t *trial) peakMB(s *apitest.Process) float64 { return t.memoryMB(s, "VmHWM") }

// memoryMB reads one of the kernel's figures for a process.
func (t *trial) memoryMB(s *apitest.Process, name string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	require.NoError(t, err)
	_, peak, _ := strings.Cut(string(status), name+":")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	require.NoError(t, err)
	return kib * 1024 / 1e6
}
