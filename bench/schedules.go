package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"rouse/internal/apitest"
)

const (
	burstSize   = 10_000
	burstAgents = 50
)

// inBulk runs count mutations, many to a request. Each is made from its number.
func inBulk(s *apitest.Process, count int, mutation func(int) string) {
	const perRequest = 200
	var clients errgroup.Group
	clients.SetLimit(16)
	for start := 0; start < count; start += perRequest {
		var fields strings.Builder
		for i := start; i < min(count, start+perRequest); i++ {
			fmt.Fprintf(&fields, "m%d: %s ", i, mutation(i))
		}
		clients.Go(func() error {
			s.Do("mutation { "+fields.String()+"}", nil)
			return nil
		})
	}
	_ = clients.Wait()
}

func addSchedules(s *apitest.Process, count int, cron string) {
	agents := make([]string, burstAgents)
	for i := range agents {
		agents[i] = s.Agent("Clerk", apitest.Vars{"runs_per_hour": 0})
	}
	inBulk(s, count, func(i int) string {
		return fmt.Sprintf(`add_trigger_to_agent(agent_id: %s, block_reference_id: "schedule-ref", field_values: {cron: %q}) { success }`, agents[i%len(agents)], cron)
	})
}

// dueIn gives a whole second a while from now, and a daily cron expression for it.
func dueIn(wait time.Duration) (time.Time, string) {
	due := time.Now().UTC().Add(wait).Truncate(time.Second)
	return due, fmt.Sprintf("%d %d %d * * *", due.Second(), due.Minute(), due.Hour())
}

// burstTime is how many milliseconds after due the last session or job is stored.
func (t *trial) burstTime(due time.Time, newest func() int64) float64 {
	require.Positive(t, time.Until(due), "the schedules were not all set up in time")
	time.Sleep(time.Until(due))
	return float64(t.until("the ticks", 10*time.Millisecond, func() bool { return newest() == burstSize }).Sub(due).Milliseconds())
}

func rouseBurst(t *trial) float64 {
	s := t.startRouse()
	t.silentModel(s)
	due, cron := dueIn(t.SetUp)
	addSchedules(s, burstSize, cron)
	return t.burstTime(due, func() int64 { return s.Do(`{ sessions(limit: 1) { items { id } } }`, nil).Get("items.0.id").Int() })
}

func baselineBurst(t *trial) float64 {
	s := t.startBaseline()
	due, cron := dueIn(t.SetUp / 4)
	require.Equal(t, http.StatusOK, s.Send(http.MethodPost, s.URL+"/schedules?cron="+url.QueryEscape(cron), "").Status)
	return t.burstTime(due, func() int64 { return s.Send(http.MethodGet, s.URL+"/newest", "").Int() })
}

// idle starts a server again on a database with so many schedules, and lets it stand.
func (t *trial) idle(schedules int) *apitest.Process {
	s := t.startRouse()
	_, cron := dueIn(-time.Hour)
	addSchedules(s, schedules, cron)
	s.Stop()
	s = s.Restart()
	time.Sleep(2 * time.Second)
	return s
}

func idleMemory(schedules int, name string) side {
	return func(t *trial) float64 {
		s := t.idle(schedules)
		// The timers' garbage takes this long to fill the heap.
		time.Sleep(20 * time.Second)
		return t.memoryMB(s, name)
	}
}

// idleCPU is in percent of one core. It needs Linux.
func idleCPU(t *trial) float64 {
	s := t.idle(100)
	busy := func() (total time.Duration) {
		tasks := fmt.Sprintf("/proc/%d/task/", s.PID())
		threads, err := os.ReadDir(tasks)
		require.NoError(t, err)
		for _, thread := range threads {
			stat, _ := os.ReadFile(tasks + thread.Name() + "/schedstat")
			running, _, _ := strings.Cut(string(stat), " ")
			nanoseconds, _ := strconv.ParseInt(running, 10, 64)
			total += time.Duration(nanoseconds)
		}
		require.Positive(t, total, "the kernel keeps no scheduler statistics")
		return total
	}
	const watched = 10 * time.Second
	before := busy()
	time.Sleep(watched)
	return 100 * (busy() - before).Seconds() / watched.Seconds()
}
