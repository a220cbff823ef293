package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"rouse/internal/provider/modeltest"
)

func TestAFailingSchedulePausesItselfWithOneAlert(t *testing.T) {
	s := startStepped(t)
	model, told := s.costlyModel(), s.alertChannel()
	agent := s.Agent("Nightly", nil)
	node := s.Trigger(agent, "schedule-ref", vars{"cron": "* * * * *", "prompt": "fail"})
	for count := range 3 {
		s.pass(time.Minute)
		s.log.Await(t, count+1, "run ended", "FAILED")
	}
	s.restart()
	s.pass(time.Minute)
	assert.Regexp(t, `PAUSED.*after 3 failed runs in a row.*no such model.*from 2030-01-07T08:08:00Z`, s.decisions("").Get("3").Raw)
	assert.Regexp(t, `"paused":true.*paused itself`, s.do(`{ agent_active_triggers(agent_id: %s) { paused description } }`, agent).Raw)
	assert.Len(t, model.Calls(), 3)
	assert.Equal(t, []string{"BREAKER"}, s.alerts())
	assert.Regexp(t, `alert.opened.*no such model`, told())

	s.do(`mutation { update_trigger(node_id: %s, field_values: {prompt: "Go"}) { node_id } }`, node)
	s.pass(4 * time.Minute)
	s.log.Await(t, 1, "run ended", "COMPLETED")
	s.pass(0)
	assert.Regexp(t, `alert.closed.*BREAKER`, told())
	assert.Len(t, s.do(`{ alerts { items { deliveries { id } } } }`).Get("items.#.deliveries|@flatten").Array(), 2)
}

func TestABreakerTriesOneRunAfterAGrowingWait(t *testing.T) {
	s := startStepped(t)
	s.costlyModel()
	node := s.hook(s.Agent("Doctor", nil), vars{"prompt": "{body.say}"})
	const fails, works = `{"say": "fail"}`, `{"say": "go"}`
	for _, body := range []string{fails, fails, works, fails, fails, fails} {
		s.finish("%s", body)
	}
	for _, wait := range []time.Duration{5 * time.Minute, 10 * time.Minute, 20 * time.Minute} {
		s.pass(wait - time.Second)
		assert.Equal(t, "PAUSED", s.outcome(works))
		s.pass(time.Second)
		assert.Equal(t, "FAILED", s.finish(fails))
	}
	s.do(`mutation { resume_trigger(node_id: %s) { paused } }`, node)
	assert.Equal(t, counts{"STARTED": 3}, s.replay("outcome: PAUSED", false))
	assert.Equal(t, counts{"DUPLICATE": 3}, s.replay("outcome: PAUSED", false))
}

func TestABreakerHoldsWhatIsQueuedBehindIt(t *testing.T) {
	s, answer := startStepped(t), make(chan struct{})
	model := s.model(modeltest.Sequence(modeltest.Answer{Status: http.StatusBadRequest, Hold: answer}))
	agent := s.Agent("Doctor", vars{"max_concurrent_runs": 1})
	s.hook(agent, vars{})
	for range 5 {
		s.send(`{}`)
	}
	close(answer)
	s.ended("3")
	assert.Equal(t, []string{"FAILED", "FAILED", "FAILED", "HELD", "HELD"}, s.statuses(agent))
	assert.Len(t, model.Calls(), 3)
	s.pass(0)
	assert.Equal(t, []string{"BREAKER"}, s.alerts())
	s.do(`mutation { resume_trigger(node_id: 1) { paused } }`)
	s.pass(0)
	assert.Equal(t, []string{"BREAKER over", "HELD_WORK"}, s.alerts())
}

func TestOneSwitchStopsAnAgentOrTheServer(t *testing.T) {
	for off, on := range map[string]string{"pause_server(stop_runs: true)": "resume_server", "deactivate_agent(id: 1, stop_runs: true)": "activate_agent(id: 1)"} {
		s := startStepped(t)
		calls := s.heldModel()
		agent := s.Agent("Busy", vars{"max_concurrent_runs": 1})
		s.hook(agent, vars{})
		s.send(`1`)
		s.send(`2`)
		atWork := <-calls
		s.do(`mutation { %s { success } }`, off)
		<-atWork.Context.Done()
		s.restart()
		assert.Equal(t, "PAUSED", s.outcome(`3`))
		s.fail(invalid, release, agent, "")
		s.fail(invalid, `mutation { run_agent(id: 1) { trigger_uuid } }`)
		assert.Equal(t, on == "resume_server", s.do(`{ server_paused }`).Bool())

		s.do(`mutation { %s { success } }`, on)
		assert.Equal(t, []string{"STOPPED", "HELD"}, s.statuses(agent))
		s.do(release, agent, "")
		assert.Equal(t, "2", (<-calls).Last().Text)
	}
}
