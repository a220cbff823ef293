package e2e

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/store/storetest"
	"rouse/server"
)

// settableClock jumps as a machine's does when it is set: timers and Since take no notice.
type settableClock struct {
	clockwork.Clock
	offset atomic.Int64
}

func (c *settableClock) Now() time.Time { return c.Clock.Now().Add(time.Duration(c.offset.Load())) }

// The server is in this process, since no test may set the machine's clock.
func TestFaultTheClockJumps(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-tests"
	clock, log := &settableClock{Clock: clockwork.NewRealClock()}, &apitest.Log{}
	s, err := server.Start(t.Context(), server.Config{
		Addr: "127.0.0.1:0", Database: server.Database{Data: t.TempDir(), DatabaseURL: storetest.URL(t)},
		ModelTimeout: time.Minute, AdminToken: token, Clock: clock,
	}, slog.New(slog.NewTextHandler(log, nil)), log)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Stop()) })
	api := &apitest.Process{Client: apitest.Client{T: t, URL: s.URL, Token: token}}
	agent := api.Agent("Punctual", apitest.Vars{"runs_per_hour": 0, "provider_id": api.Provider(apitest.Vars{"name": "Dry", "kind": "DRY_RUN"})})

	// After each jump a new schedule must fire, which shows that the timers still turn.
	for jump := range form(4, 20) {
		clock.offset.Store(int64([]time.Duration{0, -time.Hour, 0, time.Hour}[jump%4]))
		node := api.Trigger(agent, "schedule-ref", apitest.Vars{"cron": everySecond, "overlap": "allow"})
		until(t, "the new schedule has fired", func() bool {
			return api.Do(`query($id: ID) { events(node_id: $id, outcome: STARTED) { total } }`, apitest.Vars{"id": node}).Get("total").Int() > 0
		})
	}
	fired := map[string]bool{}
	for _, session := range everyItem(api, "sessions", "node_id scheduled_at") {
		assert.False(t, fired[session.Raw], "%s fired twice", session.Raw)
		fired[session.Raw] = true
	}
	missed := api.Do(`{ events(outcome: MISSED) { total } }`, nil).Get("total").Int()
	assert.Positive(t, missed, "the hour that was skipped is on record")
	assert.Zero(t, api.Do(`{ events(outcome: DUPLICATE) { total } }`, nil).Get("total").Int(), "no tick even came twice")
	t.Logf("%d ticks, %d MISSED records", len(fired), missed)
}
