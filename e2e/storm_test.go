package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

// listenForAlerts gives the server an alert channel.
func listenForAlerts(t *testing.T, s *apitest.Process) <-chan string {
	alerts := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		alerts <- string(body)
	}))
	t.Cleanup(receiver.Close)
	s.Do(`mutation($url: String) { create_alert_channel(input: {name: "On call", url: $url}) { id } }`, apitest.Vars{"url": receiver.URL})
	return alerts
}

// A broken runner fails 400 jobs in 30 pipelines, and the CI doctor's own comments come back to it.
func TestAStormEndsInOneAlertAndABoundedBill(t *testing.T) {
	const jobs, pipelines, others, affordable = 400, 30, 49, 10
	s := rouse(t, withToken).Start(t, "serve")
	do := func(format string, args ...any) gjson.Result { return s.Do(fmt.Sprintf(format, args...), nil) }
	alerts, answer := listenForAlerts(t, s), make(chan struct{})
	useModel(t, s, func(call modeltest.Call) modeltest.Answer {
		if strings.HasPrefix(call.Last().Text, "Pipeline") {
			return modeltest.Answer{Text: "The runner is broken.", Usage: core.Usage{Input: 1000, Output: 9000}, Hold: answer}
		}
		return modeltest.Answer{Text: "Done."}
	})
	doctor, door := s.Agent("CI doctor", apitest.Vars{"max_output_tokens": 9000}), s.Connector("GITLAB")
	do(`mutation { set_agent_budget(agent_id: %s, input: {tokens_per_day: %d}) { tokens_per_day } }`, doctor, affordable*10_000+5000)
	route := s.Trigger(doctor, "webhook-ref", apitest.Vars{
		"connector_id": door.ID, "path": "/", "filter": "build_status = failed", "group_by": "pipeline_id", "group_quiet": "1s",
		"prompt": "Pipeline {body.pipeline_id} has failed jobs: {events}",
	})
	s.Trigger(doctor, "webhook-ref", apitest.Vars{"connector_id": door.ID, "path": "/notes", "ignore_senders": "ci-doctor"})
	var neighbours []string
	for i := range others {
		neighbours = append(neighbours, s.Agent(fmt.Sprint("Neighbour ", i), nil))
	}
	// So that no slow spell of the machine splits a pipeline, the window is long but for each one's last job.
	quiet := func(length string) {
		do(`mutation { update_trigger(node_id: %s, field_values: {group_quiet: %q}) { node_id } }`, route, length)
	}
	post := func(path, body string) string {
		res := s.Send(http.MethodPost, door.URL+path, body, "X-Gitlab-Token", door.Secret)
		require.Equal(t, http.StatusOK, res.Status, res.Body)
		return res.Get("event_id").String()
	}
	quiet("5m")
	stage := "test"
	for job := range jobs {
		if job == jobs-pipelines {
			s.Kill()
			s = s.Restart()
			quiet("1s")
			stage = "deploy"
		}
		post("", fmt.Sprintf(`{"build_id": %d, "pipeline_id": %d, "build_status": "failed", "build_stage": %q, "ref": %q}`,
			job, job%pipelines, stage, []string{"main", "a", "b"}[job%3]))
	}
	s.Log.Await(t, pipelines, sessionLine, "source=AUTOMATION")

	// The doctor's slots are full and its queue waits. With no catch-up, a tick that runs at all is on time.
	schedule := s.Trigger(neighbours[0], "schedule-ref", apitest.Vars{"cron": "* * * * * *", "catch_up": "0s"})
	s.Log.Await(t, 1, `"run ended"`, "agent="+neighbours[0]+" ", "status=COMPLETED")
	do(`mutation { pause_trigger(node_id: %s) { paused } }`, schedule)
	for _, agent := range neighbours[1:] {
		do(`mutation { run_agent(id: %s) { trigger_uuid } }`, agent)
		s.Log.Await(t, 1, `"run ended"`, "agent="+agent+" ", "status=COMPLETED")
	}

	close(answer)
	s.Log.Await(t, pipelines-affordable, `"run held"`)
	s.Log.Await(t, affordable, `"run ended"`, "agent="+doctor+" ")
	for range affordable {
		assert.Equal(t, "FILTERED", outcomeOf(s, post("/notes", `{"object_kind": "note", "user": {"username": "ci-doctor"}}`)))
	}
	assert.Equal(t, map[string]int{"COMPLETED": affordable, "HELD": pipelines - affordable}, tally(do(`{ agent_runs(agent_id: %s, limit: 100) { status } }`, doctor).Get("#.status")))
	assert.EqualValues(t, affordable*10_000, do(`{ budget(agent_id: %s) { tokens_today } }`, doctor).Get("tokens_today").Int())
	newest := func() gjson.Result {
		return do(`{ events(node_id: %s, limit: %d) { items { decisions { outcome run_id } } } }`, route, jobs).Get("items.#.decisions|@flatten")
	}
	storm := newest()
	assert.Equal(t, map[string]int{"STARTED": affordable, "HELD": pipelines - affordable, "GROUPED": jobs - pipelines}, tally(storm.Get("#.outcome")))
	assert.Len(t, tally(storm.Get("#.run_id")), pipelines, "each event names its pipeline's run")
	assert.Regexp(t, `alert.opened.*HELD_WORK.*CI doctor.*tokens_per_day`, <-alerts)

	// In the morning its owner lifts the budget, drops what is held, and tries a tighter filter.
	do(`mutation { set_agent_budget(agent_id: %s, input: {tokens_per_day: 0}) { tokens_per_day } }`, doctor)
	assert.EqualValues(t, pipelines-affordable, do(`mutation { drop_runs(agent_id: %s) }`, doctor).Int())
	assert.Contains(t, <-alerts, "alert.closed")
	tighter := fmt.Sprintf(`node_id: %s, field_values: {filter: "build_status = failed and ref = main and build_stage = deploy"}`, route)
	predicted := do(`{ backtest(draft: {%s}) { runs actual_runs sample_prompts outcomes { outcome count } } }`, tighter)
	assert.Equal(t, "[10,30]", predicted.Get("[runs,actual_runs]").Raw)
	do(`mutation { update_trigger(%s) { node_id } }`, tighter)
	assert.Len(t, do(`mutation { replay_events(selection: {node_id: %s}, force: true) { event_ids } }`, route).Get("event_ids").Array(), jobs)
	s.Log.Await(t, pipelines+10, sessionLine, "source=AUTOMATION")
	expected := map[string]int{}
	for _, row := range predicted.Get("outcomes").Array() {
		expected[row.Get("outcome").String()] = int(row.Get("count").Int())
	}
	assert.Equal(t, expected, tally(newest().Get("#.outcome")))
	prompts := do(`{ sessions(agent_id: %s, limit: 10) { items { prompt } } }`, doctor).Get("items|@reverse|#.prompt|[0,1,2]")
	assert.JSONEq(t, predicted.Get("sample_prompts").Raw, prompts.Raw)
	assert.EqualValues(t, 1, do(`{ alerts { total } }`).Get("total").Int())
	assert.Empty(t, alerts)
}

func tally(list gjson.Result) map[string]int {
	counts := map[string]int{}
	for _, item := range list.Array() {
		counts[item.String()]++
	}
	return counts
}
