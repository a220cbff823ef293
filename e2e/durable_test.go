package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
	"rouse/internal/tool/tooltest"
)

func serve(t *testing.T, handle http.HandlerFunc) (url string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// connectCallback makes an outside agent, and gives its signing secret.
func connectCallback(s *apitest.Process, url string) string {
	return s.Do(`mutation($url: String!) { connect_external_agent_sync(input: {custom: {name: "Far", callback_url: $url}}) { signing_secret } }`,
		apitest.Vars{"url": url}).Get("signing_secret").String()
}

// On PostgreSQL each crash would wait for a lease.
func TestSIGKILLAtEachStageOfARun(t *testing.T) {
	for stage, want := range map[string]struct {
		answer            string
		modelCalls, posts int
	}{
		"first model call":  {"^Got: deployed$", 3, 1},
		"tool call":         {"^Got: .*interrupted.*unknown", 2, 1},
		"second model call": {"^Got: deployed$", 3, 1},
		"reply":             {"^Got: deployed$", 2, 2},
	} {
		t.Run(stage, func(t *testing.T) {
			s := rouse(t, withToken, onSQLite).Start(t, "serve")
			reached := make(chan struct{})
			var once atomic.Bool
			// pass hangs the first time that the run is at the stage.
			pass := func(at string) {
				if at == stage && once.CompareAndSwap(false, true) {
					close(reached)
					<-t.Context().Done()
				}
			}
			var modelCalls atomic.Int64
			useModel(t, s, func(call modeltest.Call) modeltest.Answer {
				if modelCalls.Add(1); call.Last().Role == core.FromTool {
					pass("second model call")
					return modeltest.Answer{Text: "Got: " + call.Last().Text}
				}
				pass("first model call")
				return modeltest.Answer{Calls: []core.ToolCall{{Name: "kit__deploy"}}}
			})
			tools := tooltest.New(map[string]func(context.Context, json.RawMessage) core.ToolResult{
				"deploy": func(context.Context, json.RawMessage) core.ToolResult {
					pass("tool call")
					return core.ToolResult{Text: "deployed"}
				},
			})
			t.Cleanup(tools.Close)
			verifier, err := standardwebhooks.NewWebhook(replySecret)
			require.NoError(t, err)
			deliveries := make(chan string, 10)
			receiver := serve(t, func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				assert.NoError(t, verifier.Verify(body, r.Header))
				deliveries <- r.Header.Get("Webhook-Id")
				pass("reply")
			})
			s.Trigger(s.Agent("Deployer", nil), "webhook-ref", apitest.Vars{"connector_id": s.Connector("TOKEN").ID, "path": "/"})
			s.Do(`mutation($tools: String!, $receiver: String, $secret: String) {
				create_tool_server(input: {name: "kit", url: $tools}) { id }
				set_agent_tools(agent_id: 1, tools: "kit/deploy") { id }
				set_trigger_reply(node_id: 1, url: $receiver, secret: $secret) { url }
				fire_trigger(node_id: 1) { id } }`, apitest.Vars{"tools": tools.URL, "receiver": receiver, "secret": replySecret})

			<-reached
			s.Kill()
			s = s.Restart()
			s.Log.Await(t, 1, "reply sent")
			run := s.Do(`{ run(run_id: 1) { status summary replies { delivery_id } } }`, nil)
			assert.Equal(t, "COMPLETED", run.Get("status").String())
			assert.Regexp(t, want.answer, run.Get("summary").String())
			assert.Equal(t, 1, tools.Calls("deploy"))
			assert.EqualValues(t, want.modelCalls, modelCalls.Load())
			require.Len(t, deliveries, want.posts)
			for range want.posts {
				assert.Equal(t, run.Get("replies.0.delivery_id").String(), <-deliveries)
			}
		})
	}
}

func TestSIGKILLFailsAnOutsideAgentsRun(t *testing.T) {
	s := rouse(t, withToken, onSQLite).Start(t, "serve")
	tasks := make(chan struct{}, 10)
	connectCallback(s, serve(t, func(http.ResponseWriter, *http.Request) {
		tasks <- struct{}{}
		<-t.Context().Done()
	}))
	s.Do(`mutation { start_session(agent_id: 1, text: "Go") { id } }`, nil)
	<-tasks
	s.Kill()
	assert.Regexp(t, `FAILED.*a crash.*does not repeat it`, s.Restart().Log.AwaitRun(t, "1"))
	assert.Empty(t, tasks)
}
