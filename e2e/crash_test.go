package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
)

// senders deliver events as a careful outside system does: each until it is acknowledged.
type senders struct {
	door   apitest.Connector
	client *http.Client
	// outage is locked while the server is down. A sender that failed waits for it.
	outage  sync.RWMutex
	enough  atomic.Bool
	retries atomic.Int64
	working sync.WaitGroup

	mu sync.Mutex
	// acknowledged gives the event_id that answered each delivery id.
	acknowledged map[string]string
}

func startSenders(t *testing.T, door apitest.Connector, count int) *senders {
	l := &senders{door: door, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: count}}, acknowledged: map[string]string{}}
	t.Cleanup(l.working.Wait)
	for sender := range count {
		l.working.Go(func() {
			for n := 0; !l.enough.Load() && t.Context().Err() == nil; n++ {
				l.deliver(t.Context(), fmt.Sprintf("job-%d-%d", sender, n))
			}
		})
	}
	return l
}

func (l *senders) deliver(ctx context.Context, id string) {
	for ctx.Err() == nil {
		if event, err := l.post(ctx, id); err == nil {
			l.mu.Lock()
			l.acknowledged[id] = event
			l.mu.Unlock()
			return
		}
		l.outage.RLock()
		l.retries.Add(1)
		l.outage.RUnlock()
	}
}

func (l *senders) post(ctx context.Context, id string) (event string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.door.URL, strings.NewReader(`{"job":"`+id+`"}`))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"X-Webhook-Secret": {l.door.Secret}, "Idempotency-Key": {id}}
	res, err := l.client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if res.StatusCode != http.StatusOK {
		return "", fmt.Errorf("status %d: %s", res.StatusCode, body)
	}
	return gjson.GetBytes(body, "event_id").String(), err
}

func (l *senders) crash(s *apitest.Process) *apitest.Process {
	l.outage.Lock()
	defer l.outage.Unlock()
	s.Kill()
	return s.Restart()
}

// everyItem reads all the pages of a list.
func everyItem(s *apitest.Process, list, fields string) (items []gjson.Result) {
	query := fmt.Sprintf(`query($cursor: String) { %s(limit: 500, cursor: $cursor) { cursor items { %s } } }`, list, fields)
	for cursor := ""; ; {
		page := s.Do(query, apitest.Vars{"cursor": cursor})
		items = append(items, page.Get("items").Array()...)
		if cursor = page.Get("cursor").String(); cursor == "" {
			return items
		}
	}
}

func awaitIdle(s *apitest.Process, agent string) {
	for {
		open := s.Do(`query($id: ID!) { agent_runs(agent_id: $id, status: [QUEUED, RUNNING], limit: 1) { run_id } }`, apitest.Vars{"id": agent})
		if len(open.Array()) == 0 {
			return
		}
		s.Log.AwaitRun(s.T, open.Get("0.run_id").String())
	}
}

func TestSIGKILLUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	// A fifth crash would fail a run.
	const crashes = 4
	s := rouse(t, withToken).Start(t, "serve")
	agent := s.Agent("Busy", apitest.Vars{"runs_per_hour": 0, "max_concurrent_runs": 32})
	// Whatever the timing, this one is at work when the first crash comes.
	stuck := startStuckRun(t, s, agent)
	door := s.Connector("TOKEN")
	s.Trigger(agent, "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": "/", "prompt": "{body.job}"})
	schedule := s.Trigger(agent, "schedule-ref", apitest.Vars{"cron": "* * * * * *", "overlap": "allow"})

	load := startSenders(t, door, 8)
	awaitWork := func() {
		s.Log.Await(t, 100, sessionLine, "source=AUTOMATION")
		s.Log.Await(t, 1, sessionLine, "source=SCHEDULE")
	}
	for range crashes {
		awaitWork()
		stuck.answer.Store(true)
		s = load.crash(s)
	}
	awaitWork()
	load.enough.Store(true)
	load.working.Wait()
	require.Positive(t, load.retries.Load(), "the crashes cut off no delivery")
	s.Do(`mutation($id: ID!) { pause_trigger(node_id: $id) { paused } }`, apitest.Vars{"id": schedule})
	awaitIdle(s, agent)

	deliveries, ticks := map[string]int{}, map[string]int{}
	for _, session := range everyItem(s, "sessions", "source prompt scheduled_at runs { status summary }") {
		require.JSONEq(t, `[{"status": "COMPLETED", "summary": "Done."}]`, session.Get("runs").Raw, session.Raw)
		switch session.Get("source").String() {
		case "AUTOMATION":
			deliveries[session.Get("prompt").String()]++
		case "SCHEDULE":
			ticks[session.Get("scheduled_at").String()]++
		}
	}
	stored := map[string]string{}
	for _, event := range everyItem(s, "events", "id delivery_id") {
		stored[event.Get("id").String()] = event.Get("delivery_id").String()
	}
	for id, event := range load.acknowledged {
		require.Equal(t, 1, deliveries[id], "sessions of delivery %s", id)
		require.Equal(t, id, stored[event], "event %s", event)
	}
	assert.Equal(t, len(load.acknowledged), len(deliveries))
	assert.Greater(t, len(ticks), crashes)
	for at, sessions := range ticks {
		assert.Equal(t, 1, sessions, "sessions of the tick of %s", at)
	}

	// Whether a crash falls between a commit and its answer is luck, so this repeat is made on purpose.
	event, err := load.post(t.Context(), "job-0-0")
	require.NoError(t, err)
	assert.Equal(t, "DUPLICATE", outcomeOf(s, event))
	t.Logf("%d deliveries, %d retries, %d ticks", len(deliveries), load.retries.Load(), len(ticks))
}

func outcomeOf(s *apitest.Process, event string) string {
	return s.Do(`query($id: ID!) { event(id: $id) { decisions { outcome } } }`, apitest.Vars{"id": event}).Get("decisions.0.outcome").String()
}
