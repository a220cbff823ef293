package schedule_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/manage"
	"rouse/internal/run"
	"rouse/internal/source/schedule"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

type fields = map[string]any

// rig has one active agent and no runner, so a tick's run stays queued until the test changes it.
type rig struct {
	schedule.Source
	t       *testing.T
	ctx     context.Context
	clock   *clockwork.FakeClock
	log     *apitest.Log
	service *manage.Service
	seen    int
}

// instant reads RFC 3339, or a time of day on 2030-01-07.
func instant(t *testing.T, text string) time.Time {
	if !strings.Contains(text, "T") {
		text = "2030-01-07T" + (text + ":00")[:8] + "Z"
	}
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at
}

func newRig(t *testing.T, now string) *rig {
	r := &rig{t: t, ctx: manage.As(t.Context(), &core.Token{Role: core.Admin}), clock: clockwork.NewFakeClockAt(instant(t, now)), log: &apitest.Log{}}
	r.Store = storetest.Open(t, r.clock)
	r.Dispatcher = dispatch.New(r.Store, slog.New(slog.NewTextHandler(r.log, nil)))
	r.service = manage.New(manage.Options{Store: r.Store, Dispatcher: r.Dispatcher, Clock: r.clock})
	storetest.Agent(t, r.Store, "Clerk")
	return r
}

func (r *rig) must(_ any, err error) { require.NoError(r.t, err) }

func (r *rig) add(given fields) {
	kind := "schedule-ref"
	if given["at"] != nil {
		kind = "once-ref"
	}
	r.must(r.service.AddTrigger(r.ctx, "1", kind, given))
}

// lookAt moves the clock, fires what is due, and gives the new decisions, one a line.
func (r *rig) lookAt(now string) string {
	r.clock.Advance(r.clock.Until(instant(r.t, now)))
	require.NoError(r.t, r.FireDue(r.ctx, r.clock.Now()))
	var lines []string
	for _, event := range storetest.All[core.Event](r.t, r.Store)[r.seen:] {
		decisions, err := r.Store.Read(r.ctx).DecisionsOf([]core.ID{event.ID})
		require.NoError(r.t, err)
		for _, d := range decisions[event.ID] {
			lines = append(lines, fmt.Sprintf("%s %s", d.Outcome, d.Reason))
		}
		r.seen++
	}
	return strings.Join(lines, "\n")
}

func (r *rig) ticks() (scheduled []string) {
	for _, session := range storetest.All[core.Session](r.t, r.Store) {
		scheduled = append(scheduled, session.ScheduledAt.String())
	}
	return scheduled
}

func (r *rig) setFirstRun(status core.RunStatus) {
	stored := storetest.Get[core.Run](r.t, r.Store, 1)
	stored.Status, stored.Owner = status, "a dead process"
	require.NoError(r.t, r.Store.Write(r.ctx, func(tx *store.Tx) error {
		_, err := tx.SaveRun(stored)
		return err
	}))
}

func TestClockChanges(t *testing.T) {
	for _, c := range [][]string{
		{"30 2 * * *", "2027-10-30T12:00:00Z", "2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"},
		{"15 2 * * *", "2027-03-27T12:00:00Z", "2027-03-28T01:00:00Z", "2027-03-29T00:15:00Z"},
	} {
		r := newRig(t, c[1])
		r.add(fields{"cron": c[0], "timezone": "Europe/Warsaw", "overlap": "allow"})
		for range 40 * 4 {
			assert.NotRegexp(t, "MISSED|late", r.lookAt(r.clock.Now().Add(15*time.Minute).Format(time.RFC3339)))
		}
		assert.Equal(t, c[2:], r.ticks())
	}
}

func TestASchedulesFaultIsRefusedAndNotStored(t *testing.T) {
	r := newRig(t, "08:00")
	for cause, given := range map[string]fields{"never": {"cron": "0 9 31 6 *"}, "cron:": {"cron": "CRON_TZ=UTC"}, "Mars/Base": {"cron": "@daily", "timezone": "Mars/Base"}} {
		_, err := r.service.AddTrigger(r.ctx, "1", "schedule-ref", given)
		assert.ErrorContains(t, err, cause)
	}
	assert.Empty(t, storetest.All[core.Trigger](t, r.Store))
}

func TestDowntime(t *testing.T) {
	for _, c := range []struct {
		fields                  fields
		down, up, want, started string
	}{
		{fields{"cron": "0 7 * * *"}, "06:59", "06:59:59", `^$`, ""},
		{fields{"cron": "0 7 * * *"}, "06:59", "07:04", `^STARTED .*4m0s late$`, "07:00"},
		{fields{"cron": "0 7 * * *"}, "06:59", "08:00", `^STARTED .*$`, "07:00"},
		{fields{"cron": "0 7 * * *"}, "06:59", "08:00:01", `^MISSED 1 tick .*$`, ""},
		{fields{"cron": "0 7 * * *"}, "06:59", "19:00", `^MISSED 1 tick .*catch_up allows 1h0m0s$`, ""},
		{fields{"cron": "0 7 * * *", "catch_up": "1d"}, "06:59", "19:00", `^STARTED .*$`, "07:00"},
		{fields{"cron": "0 7 * * *", "catch_up": "0s"}, "06:59", "07:00:01", `^STARTED .*07:00:00Z$`, "07:00"},
		{fields{"cron": "*/5 * * * *"}, "10:01", "10:31", `^MISSED 5 ticks .*\nSTARTED .*$`, "10:30"},
		{fields{"cron": "*/5 * * * *", "catch_up": "30s"}, "10:01", "10:31", `^MISSED 6 ticks .*$`, ""},
		{fields{"cron": "* * * * * *"}, "2029-01-07T10:00:00Z", "10:00", `^MISSED 31535999 ticks .*\nSTARTED .*$`, "10:00"},
		{fields{"at": "2030-01-07T07:00:00Z"}, "06:59", "07:00", `^STARTED .*$`, "07:00"},
		{fields{"at": "2030-01-07T07:00:00Z"}, "06:59", "19:00", `^MISSED 1 tick .*$`, ""},
	} {
		r := newRig(t, c.down)
		r.add(c.fields)
		assert.Regexp(t, c.want, r.lookAt(c.up), c)
		assert.Empty(t, r.lookAt(c.up), "a tick is decided once")
		var ticks []string
		if c.started != "" {
			ticks = append(ticks, core.At(instant(t, c.started)).String())
		}
		assert.Equal(t, ticks, r.ticks(), c)
	}
}

func TestOverlap(t *testing.T) {
	r := newRig(t, "08:59")
	r.add(fields{"cron": "*/10 * * * *"})
	assert.Regexp(t, "^STARTED", r.lookAt("09:00"))
	assert.Regexp(t, "^SKIPPED_OVERLAP .*still QUEUED", r.lookAt("09:10"))
	r.setFirstRun(core.RunRunning)
	assert.Regexp(t, "^SKIPPED_OVERLAP .*still RUNNING", r.lookAt("09:20"))
	r.setFirstRun(core.RunCompleted)
	assert.Regexp(t, "^STARTED", r.lookAt("09:30"))
	r.must(r.service.UpdateTrigger(r.ctx, "1", fields{"overlap": "allow"}))
	assert.Regexp(t, "^STARTED", r.lookAt("09:40"))
}

func TestACrashDoesNotBlockASchedule(t *testing.T) {
	r := newRig(t, "08:59")
	r.must(r.service.CreateProvider(r.ctx, manage.ProviderInput{Name: "Dry", Kind: core.ProviderDryRun}))
	r.must(r.service.ConfigureAgent(r.ctx, "1", manage.AgentSettingsInput{ProviderID: new("1")}))
	r.add(fields{"cron": "*/10 * * * *"})
	r.lookAt("09:00")
	// A crash leaves a run that is running, with nobody at work on it.
	r.setFirstRun(core.RunRunning)
	r.lookAt("09:05")
	jobs, err := r.Store.NewJobs(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	runner := run.New(run.Options{Jobs: jobs, Store: r.Store, Clock: r.clock, Log: slog.New(slog.NewTextHandler(r.log, nil))})
	defer runner.Drain(r.ctx)
	require.NoError(t, runner.Resume(r.ctx))
	assert.Contains(t, r.log.AwaitRun(t, "1"), "COMPLETED")
	assert.Regexp(t, "^STARTED", r.lookAt("09:10"))
}

func TestTheNextTickReplacesAHeldOne(t *testing.T) {
	r := newRig(t, "08:59")
	r.must(r.service.ConfigureAgent(r.ctx, "1", manage.AgentSettingsInput{RunsPerHour: new(1)}))
	r.add(fields{"cron": "*/20 * * * *"})
	r.lookAt("09:00")
	r.setFirstRun(core.RunCompleted)
	assert.Regexp(t, "^HELD", r.lookAt("09:20"))
	assert.Regexp(t, "^HELD", r.lookAt("09:40"))
	assert.Regexp(t, "^STARTED", r.lookAt("10:00"))
	for _, id := range []core.ID{2, 3} {
		assert.Equal(t, core.RunStoppedBySystem, storetest.Get[core.Run](t, r.Store, id).Status)
		assert.Regexp(t, `"run ended" run=`+id.String()+" .*replaced it", r.log.String())
	}
}

func TestChangesBindTheNextTick(t *testing.T) {
	r := newRig(t, "08:59")
	r.add(fields{"cron": "@hourly", "overlap": "allow"})
	r.must(r.service.PauseTrigger(r.ctx, "1"))
	assert.Regexp(t, "^PAUSED .*resume_trigger$", r.lookAt("09:00"))
	r.must(r.service.ResumeTrigger(r.ctx, "1"))
	require.NoError(t, r.service.DeactivateAgent(r.ctx, "1", nil, false))
	assert.Regexp(t, "^PAUSED .*activate_agent$", r.lookAt("10:00"))
	require.NoError(t, r.service.ActivateAgent(r.ctx, "1"))
	assert.Empty(t, r.lookAt("10:30"), "paused ticks are not caught up")

	r.clock.Advance(31 * time.Minute)
	r.must(r.service.UpdateTrigger(r.ctx, "1", fields{"prompt": "For {scheduled_at}"}))
	assert.Regexp(t, "^STARTED", r.lookAt("11:01"), "an edit keeps a tick that is due")
	assert.Equal(t, "For 2030-01-07T11:00:00Z", storetest.Get[core.Session](t, r.Store, 1).Prompt)

	require.NoError(t, r.service.RemoveTrigger(r.ctx, "1", "1"))
	assert.Empty(t, r.lookAt("12:00"))
}

func TestATickThatComesAgainIsADuplicate(t *testing.T) {
	r := newRig(t, "08:59")
	r.add(fields{"cron": "0 9 * * *", "overlap": "allow"})
	r.lookAt("09:00")
	// The clock steps back, and an edit then works the next tick out afresh.
	assert.Empty(t, r.lookAt("08:59"))
	r.must(r.service.UpdateTrigger(r.ctx, "1", fields{"cron": "@hourly"}))
	assert.Regexp(t, "^DUPLICATE", r.lookAt("09:00"))
}

func TestAnUnreadableScheduleStopsAloneAndSaysSo(t *testing.T) {
	r := newRig(t, "08:59")
	r.add(fields{"cron": "@hourly"})
	r.add(fields{"cron": "@hourly"})
	broken := storetest.Get[core.Trigger](t, r.Store, 1)
	broken.Fields["timezone"] = "Gone/Zone"
	require.NoError(t, r.Store.Write(r.ctx, func(tx *store.Tx) error { return tx.Save(broken) }))
	assert.Regexp(t, "^MISSED .*Gone/Zone.*\nSTARTED .*$", r.lookAt("09:00"))
	assert.NotContains(t, r.lookAt("10:00"), "MISSED")
}

func TestRivalTimersFireEachOfManySchedulesOnce(t *testing.T) {
	const schedules = 1100 // More than two commits take.
	r := newRig(t, "08:59")
	r.add(fields{"cron": "@hourly", "overlap": "allow"})
	first := storetest.Get[core.Trigger](t, r.Store, 1)
	require.NoError(t, r.Store.Write(r.ctx, func(tx *store.Tx) error {
		copies := make([]core.Trigger, schedules-1)
		for i := range copies {
			copies[i] = *first
			copies[i].ID = store.NewID[core.Trigger](tx)
		}
		return tx.Create(copies)
	}))
	r.clock.Advance(time.Minute)
	var timers sync.WaitGroup
	for range 2 {
		timers.Go(func() { assert.NoError(t, r.FireDue(r.ctx, r.clock.Now())) })
	}
	timers.Wait()
	assert.Equal(t, schedules, len(storetest.All[core.Event](t, r.Store)))
	assert.Equal(t, schedules, len(r.ticks()))
}
