package server_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const (
	setPolicy = `mutation { update_agent(id: %s, input: {policies: [{target_id: %q, policy_type: "requires_approval", enabled: %t}]}) { policies { target_id } } }`
	decide    = `mutation { decide_approval(id: %s, approve: %t, note: "Ask Ops") { status } }`
)

func (h *harness) gate(agent, tool string) { h.do(setPolicy, agent, tool, true) }

// approval waits for the count-th request for approval, and gives the newest open one.
func (h *harness) approval(count int) gjson.Result {
	h.log.Await(h.t, count, "run needs approval")
	return h.do(`{ approvals { id run_id tool arguments expires_at } }`).Get("@reverse.0")
}

func (h *harness) decide(approval gjson.Result, approve bool) {
	h.do(decide, approval.Get("id"), approve)
}

// gatedAgent makes agent 1, which has one slot and needs approval for kit/deploy.
func (h *harness) gatedAgent() kit {
	tools := h.kit()
	h.model(obey)
	h.gate(h.toolAgent(vars{"max_concurrent_runs": 1}, "kit/*"), "kit/Deploy")
	return tools
}

func TestAnApprovalHoldsNoSlotAndOutlivesARestart(t *testing.T) {
	h := start(t)
	tools := h.gatedAgent()
	run := h.wake("1", "kit__echo {}\n"+`kit__deploy {"to":"live"}`+"\n"+`kit__deploy {"to":"moon"}`)
	first := h.approval(1)
	assert.Equal(t, []string{run, "kit/deploy", `{"to":"live"}`}, texts(first, "[run_id,tool,arguments]"))
	h.ended(h.wake("1", "kit__echo {}"))
	h.restart()
	assert.Equal(t, []string{"NEEDS_CONFIRMATION", "COMPLETED"}, h.statuses("1"))
	assert.Zero(t, tools.Calls("deploy"))

	h.decide(first, true)
	second := h.approval(2)
	assert.Equal(t, `{"to":"moon"}`, second.Get("arguments").String(), "an approval covers one call")
	assert.Contains(t, h.fail(invalid, decide, first.Get("id"), true), "no longer open")
	h.decide(second, false)
	assert.Regexp(t, `COMPLETED.*not called: a person denied it.*Ask Ops`, h.ended(run).Get("[status,summary]").Raw)
	assert.Equal(t, []int{2, 1}, []int{tools.Calls("echo"), tools.Calls("deploy")})
	assert.Empty(t, h.do(`{ approvals(agent_id: 1) { id } }`).Array())
	assert.Contains(t, h.fail(notFound, decide, "1", true), "no approval")
}

func TestAnApprovalThatNobodyGivesIsDeniedAfterADay(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	tools := h.gatedAgent()
	run := h.wake("1", "kit__deploy {}")
	assert.Equal(t, "2030-01-08T08:00:00Z", h.approval(1).Get("expires_at").String())
	// A start sweeps at once.
	after := func(d time.Duration) {
		h.stop()
		clock.Advance(d)
		h.restart()
	}
	after(24*time.Hour - time.Second)
	assert.Equal(t, []string{"NEEDS_CONFIRMATION"}, h.statuses("1"))
	after(time.Second)
	assert.Contains(t, h.ended(run).Get("summary").String(), "nobody approved it within 24 hours")
	assert.Zero(t, tools.Calls("deploy"))
}

func TestAWaitingCallIsNotMadeOnceItsRunOrToolIsGone(t *testing.T) {
	h := start(t)
	tools := h.gatedAgent()
	h.wake("1", "kit__deploy {}")
	approval := h.approval(1)
	h.do(`mutation { stop_run(run_id: 1) { success } }`)
	assert.Contains(t, h.fail(invalid, decide, approval.Get("id"), true), "is STOPPED")

	run := h.wake("1", "kit__deploy {}")
	approval = h.approval(2)
	h.Do(setTools, vars{"id": "1", "tools": "kit/echo"})
	h.decide(approval, true)
	assert.Contains(t, h.ended(run).Get("summary").String(), "There is no tool")
	assert.Zero(t, tools.Calls("deploy"))
}

func TestAPolicyMustGuardSomething(t *testing.T) {
	h := start(t)
	h.gatedAgent()
	assert.Contains(t, h.fail(notFound, setPolicy, "1", "kit/depoly", true), "has no tool")
	assert.Contains(t, h.fail(notFound, setPolicy, "1", "kid/*", true), "no tool server")
	assert.Contains(t, h.fail(invalid, setPolicy, h.callbackAgent(nil).id, "kit/deploy", true), "outside agent")
	h.gate("1", "kit/*")
	assert.Contains(t, h.fail(invalid, setPolicy, "1", "kit/deploy", false), "kit/* still covers")
	h.do(setPolicy, "1", "kit/*", false)
	require.Empty(t, h.do(setPolicy, "1", "kit/deploy", false).Get("policies").Array())
	assert.Equal(t, "Got: deployed", h.ended(h.wake("1", "kit__deploy {}")).Get("summary").String())
}
