package e2e

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everySecond = "* * * * * *"

func TestFaultSIGKILLs(t *testing.T) {
	r := startRig(t, rouse(t), 1)
	r.schedule(everySecond)
	r.stuck.answer.Store(true)
	load, dice := r.load(5000), rand.New(rand.NewPCG(1, 2))
	// The short form stays below the five crashes that fail a run.
	for range form(4, 100) {
		load.await(1 + dice.IntN(100))
		<-time.After(time.Duration(dice.Int64N(int64(50 * time.Millisecond))))
		r.last().Kill()
		r.servers[0] = r.last().Restart()
	}
	r.last().Log.Await(t, 1, sessionLine, "source=SCHEDULE")
	found := r.verify(load)
	assert.Positive(t, load.retries.Load(), "the crashes cut off no delivery")
	assert.Positive(t, found.continued)
	assert.Equal(t, r.count("runs WHERE crashes >= 5"), found.givenUp)

	// Whether a crash falls between a commit and its answer is luck, so this repeat is made on purpose.
	load.deliver(t.Context(), "job-0-0")
	assert.Equal(t, "DUPLICATE", outcomeOf(r.last(), load.receipts()["job-0-0"]))
}

// On SQLite there is one server to restart, and senders try again until it is back.
func TestFaultRollingRestart(t *testing.T) {
	servers := 1
	if hasPostgres() {
		servers = 3
	}
	r := startRig(t, rouse(t), servers)
	r.schedule(everySecond)
	r.stuck.answer.Store(true)
	load := r.load(form(100, 300))
	for turn := range form(3, 15) {
		load.await(form(30, 200))
		s := r.servers[turn%servers]
		s.Stop()
		r.servers[turn%servers] = s.Restart()
	}
	load.stop()
	require.Zero(t, r.count("runs WHERE crashes > 0"), "a clean stop hands its runs back")
	assert.Zero(t, r.verify(load).givenUp)
}
