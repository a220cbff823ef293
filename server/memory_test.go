package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

const setNote = `mutation { set_agent_note(agent_id: %s, key: %q, value: %q) { key } }`

func TestMemoryCarriesOverBetweenAnAgentsSessions(t *testing.T) {
	h := start(t)
	model := h.model(obey)
	agent, other := h.Agent("Scout", vars{"memory": true}), h.Agent("Other", vars{"memory": true})
	say := func(agent, call string) string { return h.ended(h.wake(agent, call)).Get("summary").String() }
	say(agent, `memory__write {"key": " Last  Job ", "value": 12345678901234567890}`)
	h.do(setNote, agent, "Owner", "Ops")
	h.restart()
	assert.Equal(t, `Got: {"last job":"12345678901234567890","owner":"Ops"}`, say(agent, "memory__read"))
	assert.Len(t, lastCall(model).Turns, 3, "sessions share nothing else")
	assert.Equal(t, `Got: {"owner":"Ops"}`, say(agent, `memory__read {"key": "OWNER"}`))
	assert.Equal(t, "Got: {}", say(other, "memory__read"))
	assert.Contains(t, say(agent, `memory__write {"key": "owner"}`), "value: is missing")

	say(agent, `memory__delete {"key": "last job"}`)
	assert.JSONEq(t, `[{"key": "owner", "value": "Ops"}]`, h.do(`{ agent_memory(agent_id: 1) { key value } }`).Raw)
	const forget = `mutation { delete_agent_note(agent_id: 1, key: "Owner") { success } }`
	h.do(forget)
	assert.Contains(t, h.fail(notFound, forget), "no note")
}

func TestMemoryIsBoundedAndReadWhole(t *testing.T) {
	h := start(t)
	h.model(obey)
	agent := h.Agent("Scout", vars{"memory": true, "max_tool_result_kb": 1})
	almostAll := strings.Repeat("x", core.MaxMemoryBytes-10)
	h.do(setNote, agent, "a", almostAll)
	h.do(setNote, agent, "b", "kept")
	assert.Contains(t, h.fail(invalid, setNote, agent, "b", "much too long"), "shorten or delete notes")
	assert.Contains(t, h.ended(h.wake(agent, `memory__write {"key": "b", "value": "much too long"}`)).Get("summary").String(), "shorten or delete notes")
	read := h.ended(h.wake(agent, "memory__read")).Get("summary").String()
	assert.Equal(t, `Got: {"a":"…","b":"kept"}`, core.Clip(strings.Replace(read, almostAll, "…", 1), 100))
	assert.Contains(t, h.fail(invalid, setNote, agent, " ", "x"), "key: must have 1 to 100")

	other := h.Agent("Other", nil)
	for i := range core.MaxMemoryNotes {
		h.do(setNote, other, fmt.Sprint(i), "x")
	}
	h.do(setNote, other, "0", "a replacement fits")
	assert.Contains(t, h.fail(invalid, setNote, other, "one more", "x"), "201 notes")
}

func TestAnAttachedSkillReachesTheModel(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: "Done"}))
	agent := h.Agent("Scout", nil)
	system := func() string {
		h.ended(h.wake(agent, "Go"))
		return lastCall(model).System
	}
	const (
		create = `mutation { create_agent_skill(name: "Triage", description: "For red builds", content: %q) { id } }`
		attach = `mutation { add_skill_to_agent(agent_id: 1, skill_id: %d) { success } }`
		detach = `mutation { remove_skill_from_agent(agent_id: 1, skill_id: 1) { success } }`
		remove = `mutation { delete_agent_skill(id: 1) { success } }`
	)
	assert.Contains(t, h.fail(invalid, create, " "), "content")
	h.do(create, "Read the log")
	assert.JSONEq(t, `[{"id": "1", "name": "Triage"}]`, h.do(`{ agent_skills_catalog { id name } }`).Raw)
	assert.NotContains(t, system(), "Triage")

	h.do(attach, 1)
	h.do(attach, 1)
	h.fail(notFound, attach, 2)
	assert.Equal(t, []string{"1"}, texts(h.do(`{ custom_agents { skill_ids } }`), "0.skill_ids"))
	assert.Contains(t, system(), "Skill: Triage\nFor red builds\nRead the log")
	h.do(`mutation { update_agent_skill(id: 1, content: "Read the diff") { id } }`)
	assert.Contains(t, system(), "Read the diff")
	assert.Contains(t, h.fail(invalid, remove), "in use by agent 1")

	h.do(detach)
	h.fail(notFound, detach)
	assert.NotContains(t, system(), "Triage")
	h.do(remove)
	assert.Empty(t, h.do(`{ agent_skills_catalog { id } }`).Array())
}
