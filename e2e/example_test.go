package e2e

import (
	"bufio"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

const replySecret = "whsec_dGhlLXNlY3JldC1vZi10aGUtdGVzdHMtcmVjZWl2ZXI="

// examples is a copy of the folder examples, with its packages installed.
type examples struct {
	t   *testing.T
	dir string
}

func installExamples(t *testing.T) examples {
	needNode(t)
	e := examples{t, t.TempDir()}
	files, err := filepath.Glob("../examples/*.*")
	require.NoError(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(e.dir, filepath.Base(file)), text, 0o600))
	}
	packages, err := filepath.Abs("clients/node_modules")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(packages, filepath.Join(e.dir, "node_modules")))
	return e
}

// run starts a script with its arguments, and gives the way to read its output up to some text.
func (e examples) run(command string, env ...string) (until func(text string) string) {
	cmd := exec.CommandContext(e.t.Context(), "node", strings.Fields(command)...)
	stderr := &apitest.Log{}
	cmd.Dir, cmd.Env, cmd.Stderr = e.dir, append([]string{"PORT=0"}, env...), stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(e.t, err)
	require.NoError(e.t, cmd.Start())
	e.t.Cleanup(func() { _ = cmd.Wait() })
	output := bufio.NewReader(stdout)
	return func(text string) (read string) {
		for !strings.HasSuffix(read, text) {
			more, err := output.ReadString(text[len(text)-1])
			read += more
			require.NoError(e.t, err, "%s printed %q and %s", command, read, stderr)
		}
		return strings.TrimSuffix(read, text)
	}
}

func addressOf(until func(string) string) string {
	until("listening on ")
	return until("\n")
}

func TestCIDoctor(t *testing.T) {
	for kind, path := range map[string]string{"OPENAI": "/v1", "ANTHROPIC": ""} {
		t.Run(kind, func(t *testing.T) {
			program, e := rouse(t, withToken), installExamples(t)
			s := program.Start(t, "serve", "--config", filepath.Join(e.dir, "rouse.yaml"))
			model := modeltest.New(func(call modeltest.Call) modeltest.Answer {
				if call.Last().Role == core.FromTool {
					return modeltest.Answer{Text: "The tool said: " + call.Last().Text}
				}
				return modeltest.Answer{Calls: []core.ToolCall{{Name: call.Tools[0], Arguments: string(core.Object(map[string]string{"message": call.Last().Text}))}}}
			})
			t.Cleanup(model.Close)
			receiver := e.run("receiver.js", "REPLY_SECRET="+replySecret)
			replyURL := addressOf(receiver)
			setUp := e.run("ci-doctor.js", "ROUSE_URL="+s.URL, "TOKEN="+s.Token, "KIND="+kind, "BASE_URL="+model.URL+path, "MODEL=test", "API_KEY=key-of-the-test",
				"REPLY_URL="+replyURL, "REPLY_SECRET="+replySecret)
			setUp("HOOK_URL=")
			hook, secret := setUp(" HOOK_SECRET="), setUp("\n")

			job, err := os.ReadFile("../bench/job.json")
			require.NoError(t, err)
			for _, body := range []string{strings.Replace(string(job), `"failed"`, `"success"`, 1), string(job)} {
				require.Equal(t, http.StatusOK, s.Send(http.MethodPost, hook, body, "X-Gitlab-Token", secret, "X-Gitlab-Event", "Job Hook").Status)
			}
			s.Log.AwaitRun(t, "1")
			require.JSONEq(t, `[{"outcome_status": "success", "outcome_reason": null, "mcp_servers_used": ["everything"]}]`,
				s.Do(`{ agent_runs(agent_id: 1) { outcome_status outcome_reason mcp_servers_used } }`, nil).Raw)
			s.Log.Await(t, 1, "reply sent")
			assert.Equal(t, "run 1: The tool said: Echo: Job integration-tests 3/8 failed with script_failure. Why?", receiver("\n"))
			assert.Equal(t, http.StatusUnauthorized, s.Send(http.MethodPost, replyURL, `{"data": {}}`).Status, "the receiver checks signatures")
			s.Stop()
		})
	}
}

func TestTheGraphQLWSClientSeesAnAnswerStreamInAcrossARestart(t *testing.T) {
	program, e := rouse(t, withToken), installExamples(t)
	s := program.Start(t, "serve", "--shutdown-timeout", "0s")
	hold := make(chan struct{})
	useModel(t, s, modeltest.Sequence(modeltest.Answer{Text: "One two six.", Hold: hold}))
	s.Do(`mutation($id: ID!) { start_session(agent_id: $id, text: "Count") { id } }`, apitest.Vars{"id": s.Agent("Scout", nil)})
	until := e.run("watch.js 1", "ROUSE_URL="+s.URL, "TOKEN="+s.Token)
	assert.Equal(t, "\n[RUN_STARTED]\n> ", until("One "))
	s.Stop()
	s.Restart()
	assert.Equal(t, "\n[STEP_FAILED]\n[RUN_STARTED]\n> ", until("One "))
	close(hold)
	assert.Equal(t, "two six.\n[STEP_COMPLETED]\n", until("[RUN_COMPLETED]"))
}

func TestTheExampleCallbackAgent(t *testing.T) {
	program, e := rouse(t, withToken), installExamples(t)
	s := program.Start(t, "serve")
	// The agent needs its secret before it has an address, so a relay of the test's stands in front of it.
	relay := http.NewServeMux()
	secret := connectCallback(s, serve(t, relay.ServeHTTP))
	target, err := url.Parse(addressOf(e.run("callback-agent.js", "SIGNING_SECRET="+secret)))
	require.NoError(t, err)
	relay.Handle("/", httputil.NewSingleHostReverseProxy(target))
	s.Do(`mutation { start_session(agent_id: 1, text: "say it loud") { id } }`, nil)
	s.Log.AwaitRun(t, "1")
	assert.JSONEq(t, `{"status": "COMPLETED", "summary": "SAY IT LOUD"}`, s.Do(`{ run(run_id: 1) { status summary } }`, nil).Raw)
	assert.Equal(t, http.StatusUnauthorized, s.Send(http.MethodPost, target.String(), `{}`).Status)
}
