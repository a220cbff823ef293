package server_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/outside/acp/acptest"
	"rouse/internal/provider/modeltest"
	"rouse/internal/store"
	"rouse/internal/store/storetest"
	"rouse/server"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

type vars = apitest.Vars

const (
	adminToken = "the-admin-token-of-tests"
	invalid    = string(core.CodeInvalid)
	notFound   = string(core.CodeNotFound)
	forbidden  = string(core.CodeForbidden)
)

// harness is a server in this process, with an admin's client. It stops with the test.
type harness struct {
	apitest.Client
	t      *testing.T
	config server.Config
	server *server.Server
	// log holds the log and the greeting of every start.
	log *apitest.Log
}

type option = func(*server.Config)

func newConfig(t *testing.T, options ...option) server.Config {
	config := server.Config{
		Addr: "127.0.0.1:0", Database: server.Database{Data: t.TempDir(), DatabaseURL: storetest.URL(t)},
		ModelTimeout: 5 * time.Minute, AdminToken: adminToken,
	}
	for _, change := range options {
		change(&config)
	}
	return config
}

func start(t *testing.T, options ...option) *harness {
	h := &harness{t: t, config: newConfig(t, options...), log: &apitest.Log{}}
	t.Cleanup(h.stop)
	h.restart()
	return h
}

// restart serves the same data on a new port. The server may have been stopped already.
func (h *harness) restart() {
	h.stop()
	var err error
	h.server, err = server.Start(h.t.Context(), h.config, slog.New(slog.NewTextHandler(h.log, nil)), h.log)
	require.NoError(h.t, err)
	h.Client = apitest.Client{T: h.t, URL: h.server.URL, Token: string(h.config.AdminToken)}
}

func (h *harness) stop() {
	if running := h.server; running != nil {
		h.server = nil
		require.NoError(h.t, running.Stop())
	}
}

// as gives a client with another token.
func (h *harness) as(token string) apitest.Client {
	return apitest.Client{T: h.t, URL: h.URL, Token: token}
}

// do and fail are Do and Fail for an operation that is made with Sprintf.
func (h *harness) do(format string, args ...any) gjson.Result {
	return h.Do(fmt.Sprintf(format, args...), nil)
}

func (h *harness) fail(code, format string, args ...any) string {
	return h.Fail(code, fmt.Sprintf(format, args...), nil)
}

// place is for storetest.Connect.
func (h *harness) place() store.Options {
	return store.Options{Dir: h.config.Data, URL: h.config.DatabaseURL}
}

// dryAgent makes an active agent that answers with its prompt.
func (h *harness) dryAgent() string {
	return h.Agent("Echo", vars{"provider_id": h.Provider(vars{"name": "Dry", "kind": "DRY_RUN"})})
}

const modelKey = "sk-the-key-of-the-test-model"

// model starts a scripted model, and makes it the default provider.
func (h *harness) model(script func(modeltest.Call) modeltest.Answer) *modeltest.Server {
	model := modeltest.New(script)
	h.t.Cleanup(model.Close)
	h.Provider(vars{"name": "Local", "kind": "OPENAI", "base_url": model.URL + "/v1", "api_key": modelKey, "model": "small", "make_default": true})
	return model
}

// wake queues a run with run_agent, and gives its id.
func (h *harness) wake(agent, prompt string) string {
	return h.do(`mutation { run_agent(id: %s, prompt: %q) { trigger_uuid } }`, agent, prompt).Get("trigger_uuid").String()
}

// run gives a run as it stands.
func (h *harness) run(id string) gjson.Result {
	return h.do(`{ run(run_id: %s) { run_id session_id status source summary outcome_status outcome_reason steps_count models_used
		total_tokens { input output } events { event_id event_type data } } }`, id)
}

// ended waits for a run's first end, and gives the run.
func (h *harness) ended(id string) gjson.Result {
	h.log.AwaitRun(h.t, id)
	return h.run(id)
}

// statuses gives those of an agent's runs, oldest first.
func (h *harness) statuses(agent string) []string {
	return texts(h.do(`{ agent_runs(agent_id: %s) { status } }`, agent), "@reverse.#.status")
}

func (h *harness) route(door apitest.Connector, agent string, input vars) string {
	input["connector_id"], input["agent_id"] = door.ID, agent
	return h.Do(`mutation($input: RouteInput!) { create_route(input: $input) { node_id } }`, vars{"input": input}).Get("node_id").String()
}

// post sends a webhook with the proof of the scheme TOKEN.
func (h *harness) post(door apitest.Connector, path, body string, headers ...string) apitest.Response {
	return h.Send(http.MethodPost, h.URL+"/hooks/"+door.ID+path, body, append([]string{"X-Webhook-Secret", door.Secret}, headers...)...)
}

// event gives what was stored of a webhook that must have been accepted.
func (h *harness) event(res apitest.Response) gjson.Result {
	require.Equal(h.t, http.StatusOK, res.Status, res.Body)
	return h.do(`{ event(id: %s) { id method path delivery_id body size headers query
		decisions { outcome reason agent_id node_id session_id run_id } } }`, res.Get("event_id"))
}

// prompt gives that of the session which an event's first decision opened.
func (h *harness) prompt(event gjson.Result) string {
	require.NotEmpty(h.t, event.Get("decisions.0.session_id").String(), event.Raw)
	return h.do(`{ session(id: %s) { prompt } }`, event.Get("decisions.0.session_id")).Get("prompt").String()
}

func (h *harness) sessionCount() int { return int(h.do(`{ sessions { total } }`).Get("total").Int()) }

func outcomes(event gjson.Result) []string { return texts(event, "decisions.#.outcome") }

func texts(value gjson.Result, path string) []string {
	var list []string
	for _, item := range value.Get(path).Array() {
		list = append(list, item.String())
	}
	return list
}

// fakeClock stands at 2030-01-07T08:00:00Z, a Monday, until a test moves it.
type fakeClock struct {
	*clockwork.FakeClock
	// pauses gets the length of each wait that has begun: a run's back-off, or a stop's wait for the timers.
	pauses chan time.Duration
}

func newClock() *fakeClock {
	return &fakeClock{clockwork.NewFakeClockAt(time.Date(2030, 1, 7, 8, 0, 0, 0, time.UTC)), make(chan time.Duration, 100)}
}

func (c *fakeClock) NewTimer(d time.Duration) clockwork.Timer {
	defer func() { c.pauses <- d }()
	return c.FakeClock.NewTimer(d)
}

// use is the option that gives a server this clock.
func (c *fakeClock) use(config *server.Config) { config.Clock = c }
