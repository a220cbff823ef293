package server_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/source/webhook"
	"rouse/internal/store/storetest"
	"rouse/server"
)

func TestWebhookNumbersKeepTheirDigits(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	h.route(door, agent, vars{"prompt": "{body.job}/{body.item}"})
	h.route(door, agent, vars{"filter": "body.item = 9007199254740992"})
	event := h.event(h.post(door, "", `{"job":48211907,"item":9007199254740993}`))
	assert.Equal(t, []string{"STARTED", "FILTERED"}, outcomes(event))
	assert.Equal(t, "48211907/9007199254740993", h.prompt(event))
}

func TestGitHubFormEqualsItsJSON(t *testing.T) {
	h := start(t)
	door := h.Connector("GITHUB")
	h.route(door, h.dryAgent(), vars{"filter": "action = opened", "prompt": "{headers.X-GitHub-Event}: {body}"})
	send := func(kind, contentType, body string) apitest.Response {
		mac := hmac.New(sha256.New, []byte(door.Secret))
		mac.Write([]byte(body))
		return h.Send(http.MethodPost, door.URL, body,
			"Content-Type", contentType, "X-GitHub-Event", kind, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	const body = `{"action":"opened","title":"a+b & c"}`
	assert.Equal(t, "issues: "+body, h.prompt(h.event(send("issues", "application/json", body))))
	assert.Equal(t, "issues: "+body, h.prompt(h.event(send("issues", "application/x-www-form-urlencoded", "payload="+url.QueryEscape(body)))))
	assert.Equal(t, []string{"FILTERED"}, outcomes(h.event(send("ping", "application/json", body))))
}

func TestEveryAuthenticEventGets200AndAReason(t *testing.T) {
	h := start(t)
	model := h.model(modeltest.Sequence(modeltest.Answer{Text: "Done"}))
	agent, door := h.Agent("Doctor", vars{"runs_per_hour": 2}), h.Connector("TOKEN")
	h.route(door, agent, vars{"path": "ci/jobs/", "filter": "status = failed", "prompt": "{body.job.nmae}"})
	const failed = `{"status":"failed","job":{"name":"lint"}}`
	for _, step := range []struct{ before, path, body, delivery, outcome, reason string }{
		{"", "/ci", failed, "d-1", "NO_ROUTE", "paths are /ci/jobs"},
		{"", "/ci/jobs", `{"status":"success"}`, "d-1", "FILTERED", "status = failed.*success"},
		{"", "/ci/jobs", failed, "d-1", "TEMPLATE_ERROR", "body.job.nmae"},
		{`update_route(node_id: 1, input: {prompt: ""})`, "/ci/jobs", `{}`, "d-1", "FILTERED", "status"},
		{`pause_trigger(node_id: 1)`, "/ci/jobs", failed, "d-1", "PAUSED", "resume_trigger"},
		{`deactivate_agent(id: 1)`, "/ci/jobs", failed, "d-1", "PAUSED", "activate_agent"},
		{`a: activate_agent(id: 1) { success } resume_trigger(node_id: 1)`, "/ci/jobs/", failed, "d-1", "STARTED", "matched"},
		{"", "//ci/jobs", failed, "d-1", "DUPLICATE", "event 7"},
		{"", "/CI/jobs", failed, "", "STARTED", "matched"},
		{"", "/ci/jobs", failed, "d-3", "HELD", "release_runs"},
		{"", "/ci/jobs", failed, "d-3", "DUPLICATE", "event 10"},
		{`delete_route(node_id: 1)`, "/ci/jobs", failed, "d-4", "NO_ROUTE", "create_route"},
	} {
		if step.before != "" {
			h.do(`mutation { %s { __typename } }`, step.before)
		}
		event := h.event(h.post(door, step.path, step.body, "Idempotency-Key", step.delivery))
		assert.Equal(t, []string{step.outcome}, outcomes(event), step)
		assert.Regexp(t, step.reason, event.Get("decisions.0.reason").String())
	}
	h.log.Await(t, 2, "run ended", "COMPLETED")
	assert.Equal(t, 3, h.sessionCount())
	assert.Len(t, model.Calls(), 2)
}

func TestOneSessionPerDeliveryAndRoute(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	h.route(door, agent, vars{})
	h.route(door, agent, vars{})
	answers := make([]apitest.Response, 16)
	var senders sync.WaitGroup
	for i := range answers {
		senders.Go(func() { answers[i] = h.post(door, "", `{}`, "Idempotency-Key", "d-1") })
	}
	senders.Wait()
	h.restart()
	counts := map[string]int{}
	for _, res := range append(answers, h.post(door, "", `{}`, "Idempotency-Key", "d-1")) {
		counts[strings.Join(outcomes(h.event(res)), " ")]++
	}
	assert.Equal(t, map[string]int{"STARTED STARTED": 1, "DUPLICATE DUPLICATE": 16}, counts)
	assert.Equal(t, 2, h.sessionCount())

	h.post(door, "", `{}`)
	h.post(door, "", `{}`)
	assert.Equal(t, 6, h.sessionCount(), "without a delivery id, equal bodies are two events")
}

func TestFailedStoreGives503AndTheRetryOneSession(t *testing.T) {
	h := start(t)
	door := h.Connector("TOKEN")
	h.route(door, h.dryAgent(), vars{})
	db := storetest.Connect(t, h.place())
	_, err := db.Exec("ALTER TABLE sessions RENAME TO gone")
	require.NoError(t, err)
	res := h.post(door, "", `{}`, "Idempotency-Key", "d-2")
	assert.Equal(t, http.StatusServiceUnavailable, res.Status)
	assert.NotEmpty(t, res.Header.Get("Retry-After"))
	assert.NotContains(t, h.fail("ServiceUnavailable", `mutation { run_agent(id: 1) { trigger_uuid } }`), "sessions")
	assert.NotContains(t, h.fail("InternalServerError", `{ sessions { total } }`), "sessions")

	_, err = db.Exec("ALTER TABLE gone RENAME TO sessions")
	require.NoError(t, err)
	assert.Equal(t, []string{"STARTED"}, outcomes(h.event(h.post(door, "", `{}`, "Idempotency-Key", "d-2"))))
	assert.Equal(t, 1, h.sessionCount())
}

func TestWebhookStatuses(t *testing.T) {
	h := start(t)
	door := h.Connector("TOKEN")
	h.route(door, h.dryAgent(), vars{})
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct {
		res    apitest.Response
		status int
		want   string
	}{
		{h.post(door, "", `{`, "X-Webhook-Secret", "wrong"), 401, "X-Webhook-Secret"},
		{h.post(apitest.Connector{ID: "9"}, "", `{}`), 404, "no connector"},
		{h.post(apitest.Connector{}, "", `{}`), 404, "no connector"},
		{h.Send(http.MethodGet, door.URL, ""), 405, "POST"},
		{h.post(door, "", `{"a":`), 400, "JSON"},
		{h.post(door, "", nested(core.MaxDepth+1)), 400, "200"},
		{h.post(door, "", nested(1<<20)), 400, "200"},
		{h.post(door, "", strings.Repeat(" ", webhook.MaxBody+1), "Expect", "100-continue"), 413, "25 MB"},
	} {
		assert.Equal(t, c.status, c.res.Status, c.res.Body)
		assert.Contains(t, c.res.Get("error").String(), c.want)
	}
	assert.Zero(t, h.sessionCount())

	for _, c := range [][3]string{
		{"application/vnd.api+json; charset=utf-8", "\uFEFF" + `{"a":1}`, `{"a":1}`},
		{"application/json", nested(core.MaxDepth), nested(core.MaxDepth)},
		{"text/plain", "disk \x00 full \xff", "disk \uFFFD full \uFFFD"},
	} {
		assert.Equal(t, c[2], h.prompt(h.event(h.post(door, "", c[1], "Content-Type", c[0]))))
	}
	assert.Equal(t, []string{"NO_ROUTE"}, outcomes(h.event(h.post(door, "/%00%ff?%00=%ff", `{}`, "X-Odd", "\xff"))))
}

func TestBadSignaturesAreRecordedWithoutBodyAtABoundedRate(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	stranger := apitest.Connector{ID: h.Connector("TOKEN").ID, Secret: "wrong"}
	for range 25 {
		require.Equal(t, http.StatusUnauthorized, h.post(stranger, "", `{"a":1}`).Status)
	}
	clock.Advance(10 * time.Second)
	h.post(stranger, "", `{"a":1}`)
	page := h.do(`{ events(outcome: BAD_SIGNATURE, limit: 1) { total items { body headers decisions { reason } } } }`)
	assert.JSONEq(t, `[21, null, null]`, page.Get("[total,items.0.body,items.0.headers]").Raw)
	assert.Contains(t, page.Get("items.0.decisions.0.reason").String(), "5 more")
}

func TestBoardTriggers(t *testing.T) {
	h := start(t)
	agent, door := h.dryAgent(), h.Connector("MONDAY")
	send := func(body string) apitest.Response {
		return h.Send(http.MethodPost, door.URL+"?token="+door.Secret, body)
	}
	res := send(`{"challenge":"k9"}`)
	assert.Equal(t, http.StatusOK, res.Status)
	assert.JSONEq(t, `{"challenge":"k9"}`, res.Body)
	assert.Zero(t, h.sessionCount())

	status := h.Trigger(agent, "status-change-ref", vars{"board_id": 42, "status": "Done"})
	column := h.Trigger(agent, "column-change-ref", vars{"board_id": 42})
	item := h.Trigger(agent, "item-created-ref", vars{"board_id": 42})
	update := h.Trigger(agent, "update-created-ref", vars{"board_id": 42})
	woken := func(fields string) []string {
		return texts(h.event(send(`{"event":{`+fields+`}}`)), `decisions.#(outcome=="STARTED")#.node_id`)
	}
	const done = `"boardId":42,"type":"update_column_value","columnType":"color","value":{"label":{"text":"Done"}}`
	assert.Equal(t, []string{status, column}, woken(done+`,"triggerUuid":"u1"`))
	assert.Empty(t, woken(done+`,"triggerUuid":"u1"`))
	assert.Equal(t, []string{item}, woken(`"boardId":42,"type":"create_pulse"`))
	assert.Equal(t, []string{update}, woken(`"boardId":42,"type":"create_update"`))
	assert.Contains(t, h.event(send(`{"event":{"boardId":43,"type":"create_pulse"}}`)).Raw, "no trigger watches board 43")
	assert.Equal(t, []string{"NO_ROUTE"}, outcomes(h.event(h.post(h.Connector("TOKEN"), "", `{"event":{`+done+`}}`))))

	h.do(`mutation { remove_trigger_from_agent(agent_id: %s, node_id: %s) { success } }`, agent, status)
	assert.Equal(t, []string{column}, woken(done))
}

func TestBodyCapEvictsFilteredBodiesFirst(t *testing.T) {
	h := start(t)
	door := h.Connector("TOKEN")
	h.route(door, h.dryAgent(), vars{"filter": "wanted = true", "prompt": "Go"})
	const limit = `mutation { update_connector(id: 1, input: {body_storage_mb: %d}) { id } }`
	h.do(limit, 1)
	send := func(wanted bool, delivery int) []string {
		body := fmt.Sprintf(`{"wanted":%t,"pad":"%s"}`, wanted, strings.Repeat("x", 300<<10))
		return outcomes(h.event(h.post(door, "", body, "Idempotency-Key", fmt.Sprint(delivery))))
	}
	kept := func() []string {
		return texts(h.do(`{ events { items { id body } } }`), `items.@reverse.#(body%"{*")#.id`)
	}
	for i, step := range []struct {
		wanted bool
		kept   string
	}{{true, "1"}, {false, "1 2"}, {false, "1 2 3"}, {true, "1 3 4"}, {true, "1 4 5"}, {true, "4 5 6"}} {
		send(step.wanted, i)
		assert.Equal(t, strings.Fields(step.kept), kept())
	}
	assert.Equal(t, []string{"DUPLICATE"}, send(true, 0), "keys outlive bodies")
	h.do(limit, 0)
	assert.Empty(t, kept())
	assert.Len(t, texts(h.do(`{ events { items { decisions { outcome } } } }`), "items.#.decisions.0.outcome"), 7)
}

func TestConnectorsAndRoutes(t *testing.T) {
	h := start(t, func(c *server.Config) { c.PublicURL = "https://rouse.example/base/" })
	agent, door := h.dryAgent(), h.Connector("TOKEN")
	node := h.route(door, agent, vars{"path": "ci/"})
	h.route(h.Connector("TOKEN"), agent, vars{})
	assert.JSONEq(t, `[{"url": "https://rouse.example/base/hooks/1/ci", "path": "/ci", "filter": null}]`, h.do(`{ routes(connector_id: 1) { url path filter } }`).Raw)
	assert.Equal(t, "https://rouse.example/base/hooks/2", h.triggers(agent).Get("1.url").String())

	old := door
	door.Secret = h.do(`mutation { rotate_connector_secret(id: 1, overlap_seconds: 0) { secret } }`).Get("secret").String()
	assert.Equal(t, http.StatusUnauthorized, h.post(old, "/ci", `{}`).Status)
	event := h.event(h.post(door, "/ci", `{}`))

	const remove = `mutation { delete_connector(id: 1) { success } }`
	assert.Contains(t, h.Fail(invalid, remove, nil), "in use by route "+node)
	h.do(`mutation { delete_route(node_id: %s) { success } }`, node)
	h.Do(remove, nil)
	assert.Equal(t, http.StatusNotFound, h.post(door, "/ci", `{}`).Status)
	assert.JSONEq(t, `{"body": null, "decisions": [{"outcome": "STARTED"}]}`, h.do(`{ event(id: %s) { body decisions { outcome } } }`, event.Get("id")).Raw)
}

func TestASecretThatIsPartOfARoutesPathDoesNotHideTheRoute(t *testing.T) {
	h := start(t)
	door := h.Connector("TOKEN")
	door.Secret = h.do(`mutation { rotate_connector_secret(id: 1, secret: "test") { secret } }`).Get("secret").String()
	h.route(door, h.dryAgent(), vars{"path": "/unit-tests"})
	assert.Equal(t, []string{"STARTED"}, outcomes(h.event(h.post(door, "/unit-tests", `{}`))))
}
