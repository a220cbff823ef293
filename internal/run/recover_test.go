package run_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/run"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// call is a model call that waits to be told what to say. Told nothing, it panics.
type call struct {
	ctx context.Context
	say chan string
}

type heldModel chan call

func (m heldModel) Complete(ctx context.Context, _ *core.ModelRequest, _ func(string)) (core.ModelReply, error) {
	c := call{ctx, make(chan string)}
	m <- c
	select {
	case text, told := <-c.say:
		if !told {
			panic("a fault in the provider")
		}
		return core.ModelReply{Text: text, Stop: core.StopDone}, nil
	case <-ctx.Done():
		return core.ModelReply{}, ctx.Err()
	}
}

// rig is a database whose run 1 is at work.
type rig struct {
	*run.Runner
	t     *testing.T
	clock *clockwork.FakeClock
	place store.Options
	calls heldModel
	log   *apitest.Log
}

func newRig(t *testing.T) (*rig, call) {
	r := &rig{t: t, clock: clockwork.NewFakeClock(), calls: make(heldModel, 100), log: &apitest.Log{}}
	r.place = storetest.Place(t, r.clock)
	r.boot()
	storetest.Agent(t, r.Store, "Scout")
	r.write(func(tx *store.Tx) error {
		return tx.Create(&core.Provider{ID: 1, Kind: core.ProviderOpenAI, Model: "small", CreatedAt: tx.Now})
	})
	r.queue()
	return r, <-r.calls
}

// queue gives the agent another run.
func (r *rig) queue() {
	r.write(func(tx *store.Tx) error {
		task := dispatch.Candidate{Decision: core.Decision{AgentID: 1}, Prompt: "Go"}
		return dispatch.New(r.Store, r.Log).Apply(tx, &dispatch.Intake{Event: core.Event{Source: core.SourceAPI}, Candidates: []dispatch.Candidate{task}})
	})
}

func (r *rig) boot() {
	s, log := storetest.OpenAt(r.t, r.place), slog.New(slog.NewTextHandler(r.log, nil))
	jobs, err := s.NewJobs(r.t.Context(), log)
	require.NoError(r.t, err)
	runner := run.New(run.Options{
		Store: s, Jobs: jobs, Clock: r.clock, Log: log, Silence: time.Hour,
		Models: map[core.ProviderKind]core.Model{core.ProviderOpenAI: r.calls},
	})
	r.t.Cleanup(func() { runner.Drain(r.t.Context()) })
	r.Runner = runner
}

// crash takes the database from the runner without a word, and starts another.
func (r *rig) crash() {
	require.NoError(r.t, r.Store.Close())
	r.boot()
	// On SQLite, a start does not wait for leases.
	if r.Store.Shared() {
		r.clock.Advance(store.Lease + time.Second)
	}
	require.NoError(r.t, r.Resume(r.t.Context()))
}

func (r *rig) write(fn func(*store.Tx) error) { require.NoError(r.t, r.Store.Write(r.t.Context(), fn)) }

func (r *rig) run() *core.Run { return storetest.Get[core.Run](r.t, r.Store, 1) }

func (r *rig) steps() (kinds []core.StepKind) {
	for _, step := range storetest.All[core.Step](r.t, r.Store) {
		kinds = append(kinds, step.Kind)
	}
	return kinds
}

// loseRun gives the run to another process, as a sweep there would after a long stall here.
func (r *rig) loseRun() {
	taken := r.run()
	taken.Owner = "another process"
	r.write(func(tx *store.Tx) error {
		_, err := tx.SaveRun(taken)
		return err
	})
}

func TestARunContinuesAfterACrash(t *testing.T) {
	r, _ := newRig(t)
	r.crash()
	(<-r.calls).say <- "Done"
	r.log.AwaitRun(t, "1")
	ended := r.run()
	assert.Equal(t, []any{core.RunCompleted, "Done", "", 1}, []any{ended.Status, ended.Answer, ended.Reason, ended.Crashes})
	assert.Equal(t, []core.StepKind{core.StepRunStarted, core.StepRunStarted, core.StepAnswered, core.StepRunCompleted}, r.steps())
}

func TestTheFifthCrashFailsARun(t *testing.T) {
	r, _ := newRig(t)
	for range 4 {
		r.crash()
		require.Equal(t, core.RunRunning, r.run().Status)
		<-r.calls
	}
	r.crash()
	assert.Equal(t, core.RunFailed, r.run().Status)
	assert.Contains(t, r.log.AwaitRun(t, "1"), "5 crashes")
}

func TestAWorkerWithAnOldEpochWritesNothing(t *testing.T) {
	r, call := newRig(t)
	r.loseRun()
	before := r.run()
	call.say <- "Too late"
	r.Drain(t.Context())
	assert.Equal(t, before, r.run())
	assert.Equal(t, []core.StepKind{core.StepRunStarted}, r.steps())
	assert.NotContains(t, r.log.String(), "run ended")
}

func TestASweepKeepsItsOwnRunsAfterAStall(t *testing.T) {
	r, call := newRig(t)
	r.clock.Advance(3 * store.Lease)
	require.NoError(t, r.Sweep(t.Context()))
	assert.Equal(t, core.At(r.clock.Now()).Add(store.Lease), r.run().LeaseUntil)
	require.NoError(t, call.ctx.Err())
	call.say <- "Done"
	assert.Contains(t, r.log.AwaitRun(t, "1"), "COMPLETED")
	assert.Zero(t, r.run().Crashes)
}

func TestASweepLeavesAnothersRunUntilItsLeaseEnds(t *testing.T) {
	r, call := newRig(t)
	r.loseRun()
	r.clock.Advance(store.Lease)
	require.NoError(t, r.Sweep(t.Context()))
	<-call.ctx.Done()
	assert.Equal(t, "another process", r.run().Owner)

	r.clock.Advance(time.Second)
	require.NoError(t, r.Sweep(t.Context()))
	(<-r.calls).say <- "Done"
	assert.Contains(t, r.log.AwaitRun(t, "1"), "COMPLETED")
}

func TestAnAnswerOutwaitsTheDatabase(t *testing.T) {
	r, call := newRig(t)
	db := storetest.Connect(t, r.place)
	_, err := db.Exec("ALTER TABLE steps RENAME TO gone")
	require.NoError(t, err)
	call.say <- "Paid for"
	r.log.Await(t, 1, "run waits for the database")
	require.NoError(t, r.clock.BlockUntilContext(t.Context(), 1))
	_, err = db.Exec("ALTER TABLE gone RENAME TO steps")
	require.NoError(t, err)
	r.clock.Advance(time.Second)
	r.log.AwaitRun(t, "1")
	assert.Equal(t, "Paid for", r.run().Answer)
	assert.Equal(t, []core.StepKind{core.StepRunStarted, core.StepAnswered, core.StepRunCompleted}, r.steps())
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	r, call := newRig(t)
	close(call.say)
	assert.Contains(t, r.log.AwaitRun(t, "1"), "FAILED")
	assert.Contains(t, r.log.String(), "a fault in the provider")
	assert.NotContains(t, r.run().Reason, "a fault in the provider")
}
