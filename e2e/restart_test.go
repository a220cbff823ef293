package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
)

// stuckRun is a run whose model calls hang, until answer is set.
type stuckRun struct {
	id     string
	answer atomic.Bool
	// hung gets a value for each call that hangs.
	hung chan struct{}
	// Closing hold lets those calls end, with another answer than "Done."
	hold chan struct{}
}

// startStuckRun gives the server a model that answers "Done." to every other prompt.
func startStuckRun(t *testing.T, s *apitest.Process, agent string) *stuckRun {
	const prompt = "Take your time."
	run := &stuckRun{hung: make(chan struct{}, 100), hold: make(chan struct{})}
	useModel(t, s, func(call modeltest.Call) modeltest.Answer {
		if call.Last().Text != prompt || run.answer.Load() {
			return modeltest.Answer{Text: "Done."}
		}
		run.hung <- struct{}{}
		return modeltest.Answer{Text: "Let me think about it.", Hold: run.hold}
	})
	run.id = s.Do(`mutation($id: ID!, $prompt: String) { run_agent(id: $id, prompt: $prompt) { trigger_uuid } }`,
		apitest.Vars{"id": agent, "prompt": prompt}).Get("trigger_uuid").String()
	<-run.hung
	return run
}

func (r *stuckRun) awaitEnd(s *apitest.Process) gjson.Result {
	s.Log.AwaitRun(s.T, r.id)
	return s.Do(`query($id: ID!) { run(run_id: $id) { status summary outcome_reason events { data } } }`, apitest.Vars{"id": r.id})
}

func TestRunThatSIGTERMCutOffFinishesAfterTheRestart(t *testing.T) {
	s := rouse(t, withToken).Start(t, "serve", "--shutdown-timeout", "100ms")
	stuck := startStuckRun(t, s, s.Agent("Slow", nil))
	s.Stop()
	assert.NotContains(t, s.Log.String(), "run ended")
	assert.Contains(t, s.Log.String(), "run interrupted")

	stuck.answer.Store(true)
	run := stuck.awaitEnd(s.Restart())
	assert.Equal(t, "COMPLETED", run.Get("status").String())
	assert.Equal(t, "Done.", run.Get("summary").String())
	assert.Contains(t, run.Get("events").Raw, "after a restart")
}

// On PostgreSQL each crash would wait for a lease.
func TestRunFailsAtItsFifthCrash(t *testing.T) {
	s := rouse(t, withToken, onSQLite).Start(t, "serve")
	stuck := startStuckRun(t, s, s.Agent("Unlucky", nil))
	for range 4 {
		s.Kill()
		s = s.Restart()
		<-stuck.hung
	}
	s.Kill()
	run := stuck.awaitEnd(s.Restart())
	assert.Equal(t, "FAILED", run.Get("status").String())
	assert.Contains(t, run.Get("outcome_reason").String(), "5 crashes")
}
