package server_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/store/storetest"
	"rouse/server"
)

const (
	setBudget = `mutation { set_agent_budget(agent_id: %s, input: {%s}) { tokens_per_day } }`
	release   = `mutation { release_runs(agent_id: %s, %s) }`
)

// spender makes an agent whose calls reserve about 3,000 tokens.
func (h *harness) spender(budget string) string {
	agent := h.Agent("Spender", vars{"max_output_tokens": 2800})
	h.do(setBudget, agent, budget)
	return agent
}

func (h *harness) spent(arguments string) []string {
	return texts(h.do(`{ budget%s { tokens_today tokens_this_month } }`, arguments), "[tokens_today,tokens_this_month]")
}

func TestRunsAtOnceCannotOvershootABudget(t *testing.T) {
	s, answer := startStepped(t), make(chan struct{})
	model := s.model(modeltest.Sequence(modeltest.Answer{Text: "All done.", Usage: core.Usage{Input: 200, Output: 2800}, Hold: answer}))
	agent := s.spender("tokens_per_day: 10000")
	s.hook(agent, vars{})
	var senders sync.WaitGroup
	for range 20 {
		senders.Go(func() { s.post(s.door, "", `{}`) })
	}
	senders.Wait()
	close(answer)
	s.log.Await(t, 17, "run held")
	s.log.Await(t, 3, "run ended")
	s.restart()
	s.pass(0)
	assert.Equal(t, counts{"COMPLETED": 3, "HELD": 17}, countEach(s.statuses(agent)))
	assert.Equal(t, counts{"STARTED": 3, "HELD": 17}, countEach(texts(s.decisions(""), "#.outcome")))
	assert.Len(t, model.Calls(), 3)
	assert.Equal(t, []string{"HELD_WORK"}, s.alerts())
	assert.Regexp(t, `HELD.*tokens_per_day is 10000, 9000 is used`, s.send(`{}`).Get("decisions").Raw)

	s.do(`mutation { set_model_price(model: "small", input_per_million: 0, output_per_million: 10) { model } }`)
	assert.JSONEq(t, `{"runs": 18, "tokens": 54000, "cost": 0.504}`, s.do(`{ held_preview(agent_id: %s) { runs tokens cost } }`, agent).Raw)
	assert.EqualValues(t, 1, s.do(release, agent, "run_ids: [21]").Int())
	assert.Zero(t, s.do(release, agent, "run_ids: [21]").Int())
	assert.Equal(t, "COMPLETED", s.ended("21").Get("status").String())
	assert.Equal(t, []string{"12000", "12000"}, s.spent("(agent_id: 1)"))

	s.pass(24 * time.Hour)
	assert.Equal(t, "COMPLETED", s.finish(`{}`))
	assert.Equal(t, []string{"3000", "15000"}, s.spent(""))
	assert.EqualValues(t, 17, s.do(`mutation { drop_runs(agent_id: %s) }`, agent).Int())
	s.pass(0)
	assert.Equal(t, []string{"HELD_WORK over"}, s.alerts())
	assert.Len(t, model.Calls(), 5)
}

func TestEachLimitOfABudgetHolds(t *testing.T) {
	s := startStepped(t)
	s.costlyModel()
	assert.EqualValues(t, 2_000_000, s.do(`{ budget(agent_id: %s) { tokens_per_day } }`, s.Agent("New", nil)).Get("tokens_per_day").Int())
	reason := func(agent string) string { return s.run(s.wake(agent, "Go")).Get("outcome_reason").String() }
	assert.Contains(t, reason(s.spender("cost_per_day: 1")), "set one with set_model_price")
	s.do(`mutation { set_model_price(model: "small", input_per_million: 100, output_per_million: 100) { model } }`)
	for limit, amount := range map[string]string{"tokens_per_day": "4000", "tokens_per_month": "4000", "cost_per_day": "0.4", "cost_per_month": "0.4"} {
		agent := s.spender(limit + ": " + amount)
		s.ended(s.wake(agent, "Go"))
		assert.Contains(t, reason(agent), limit+" is "+amount)
	}
	assert.Contains(t, s.fail(invalid, setBudget, "1", "tokens_per_day: 1.5"), "tokens_per_day: must be a whole number")
	assert.Contains(t, s.fail(invalid, setBudget, "1", "cost_per_month: -1"), "cost_per_month: must be a number from 0 up")
}

func TestOnlyAnAdminReleasesPastTheServersBudget(t *testing.T) {
	s := startStepped(t)
	s.costlyModel()
	s.do(`mutation { set_server_budget(input: {tokens_per_day: 4000}) { tokens_per_day } }`)
	first, second := s.spender("tokens_per_day: 0"), s.spender("tokens_per_day: 100")
	s.ended(s.wake(first, "Go"))
	assert.Contains(t, s.run(s.wake(first, "Go")).Get("outcome_reason").String(), "the server's budget has no room")
	assert.Contains(t, s.run(s.wake(second, "Go")).Get("outcome_reason").String(), "the agent's budget has no room")
	assert.Equal(t, "COMPLETED", s.ended(s.wake(s.dryAgent(), "A dry run is free")).Get("status").String())

	operator := s.as(s.do(`mutation { create_token(name: "Ops", role: OPERATOR) { token } }`).Get("token").String())
	for i, agent := range []string{first, second} {
		operator.Do(fmt.Sprintf(release, agent, ""), nil)
		s.log.Await(t, i+1, "run held", "the server's budget")
	}
	s.pass(0)
	assert.Equal(t, []string{"HELD_WORK"}, s.alerts(), "one for all agents")
	s.do(release, second, "")
	assert.Equal(t, "COMPLETED", s.ended("3").Get("status").String())
}

// asksForATool is an answer of 3,000 tokens that needs another call.
var asksForATool = modeltest.Answer{Text: "Let me look.", Calls: []core.ToolCall{{Name: "unknown", Arguments: "{}"}}, Usage: core.Usage{Input: 500, Output: 2500}}

func TestARunHeldHalfwayGoesOnFromThere(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(asksForATool, modeltest.Answer{Text: "Done."}))
	agent := h.spender("tokens_per_day: 4000")
	run := h.wake(agent, "Go")
	h.log.Await(t, 1, "run held")
	h.restart()
	h.do(release, agent, "")
	assert.Equal(t, "Done.", h.ended(run).Get("summary").String())
	assert.Len(t, model.Calls(), 2)
}

func TestACallWhoseRunWasTakenAwayIsChargedOnce(t *testing.T) {
	s := startStepped(t, func(c *server.Config) { c.ShutdownTimeout = time.Minute })
	db, asked := storetest.Connect(t, s.place()), make(chan error)
	s.model(func(modeltest.Call) modeltest.Answer {
		// So another replica would stop it.
		_, err := db.Exec("UPDATE runs SET epoch = epoch + 1, status = 'STOPPED', completed_at = 1, owner = ''")
		asked <- err
		return asksForATool
	})
	s.wake(s.spender(""), "Go")
	require.NoError(t, <-asked)
	s.restart()
	assert.Equal(t, []string{"3000", "3000"}, s.spent(""))
}
