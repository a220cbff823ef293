package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
)

const tokenLine = "Admin token: "

func printedToken(s *apitest.Process) string {
	return strings.TrimPrefix(s.Out.Await(s.T, 1, tokenLine), tokenLine)
}

// statusFor gives the HTTP status of a query that only an admin may make.
func statusFor(s *apitest.Process, token string) int {
	client := s.Client
	client.Token = token
	res := client.Try(`{ tokens { id } }`, nil)
	if res.Status == http.StatusOK {
		require.True(s.T, res.Get("data.tokens").IsArray(), res.Body)
	}
	return res.Status
}

func TestDemoLinesGiveAFinishedSessionAtEveryStart(t *testing.T) {
	for name, env := range map[string][]string{"printed token": nil, "token from the environment": {withToken}} {
		t.Run(name, func(t *testing.T) {
			program := rouse(t, env...)
			shell := apitest.Program{Path: "sh"}.With(env...).With("no_proxy=*")
			for _, session := range []string{"1", "2"} {
				s := program.Start(t, "serve", "--demo")
				paste := func(nth int) gjson.Result {
					exit := shell.Run(t, "-c", s.Out.Await(t, nth, "curl "))
					require.Zero(t, exit.Code, exit.Stderr)
					return gjson.Parse(exit.Stdout)
				}
				require.True(t, paste(1).Get("event_id").Exists())
				s.Log.Await(t, 1, sessionLine, `name="CI doctor"`)
				s.Log.Await(t, 1, `"run ended"`, " session="+session+" ")

				shown := paste(2).Get("data.sessions.items.0")
				assert.Equal(t, session, shown.Get("id").String())
				assert.Equal(t, "COMPLETED", shown.Get("runs.0.status").String())
				assert.Contains(t, shown.Get("runs.0.summary").String(), "unit-tests")
				assert.NotEmpty(t, shown.Get("runs.0.outcome_reason").String(), "a dry run says that it is one")

				if s.Token == "" {
					s.Token = printedToken(s)
				} else {
					assert.NotContains(t, s.Out.String(), s.Token)
				}
				assert.JSONEq(t, `["ACTIVE", "ACTIVE"]`, s.Do(`{ custom_agents { state } }`, nil).Get("#.state").Raw)
				s.Stop()
			}
		})
	}
}

func TestOnlyTheFirstStartPrintsTheToken(t *testing.T) {
	first := rouse(t).Start(t, "serve")
	token := printedToken(first)
	assert.Equal(t, http.StatusOK, statusFor(first, token))
	first.Stop()
	assert.Equal(t, 1, strings.Count(first.Out.String()+first.Log.String(), token))

	second := first.Restart()
	assert.Equal(t, http.StatusOK, statusFor(second, token))
	second.Stop()
	assert.NotContains(t, second.Out.String()+second.Log.String(), "rouse_")
}

func resetAdminToken(t *testing.T, program apitest.Program) string {
	exit := program.Run(t, "reset-admin-token")
	require.Zero(t, exit.Code, exit.Stderr)
	return strings.TrimSuffix(exit.Stdout, "\n")
}

func TestResetAdminTokenWhileServing(t *testing.T) {
	program := rouse(t)
	s := program.Start(t, "serve")
	lost := printedToken(s)
	require.Equal(t, http.StatusOK, statusFor(s, lost))

	assert.Equal(t, http.StatusOK, statusFor(s, resetAdminToken(t, program)), "the new token works at once")
	// The server would notice within its next half second; the probe makes it look now.
	require.Equal(t, http.StatusOK, s.Send(http.MethodGet, s.URL+"/readyz", "").Status)
	assert.Equal(t, http.StatusUnauthorized, statusFor(s, lost))
}

func TestResetAdminTokenWhileStopped(t *testing.T) {
	program := rouse(t)
	s := program.Start(t, "serve")
	s.Token = printedToken(s)
	kept := s.Do(`mutation { create_token(name: "deploys", role: ADMIN) { token } }`, nil).Get("token").String()
	s.Stop()

	replacement := resetAdminToken(t, program)
	s = s.Restart()
	assert.Equal(t, http.StatusOK, statusFor(s, replacement))
	assert.Equal(t, http.StatusOK, statusFor(s, kept))
	assert.Equal(t, http.StatusUnauthorized, statusFor(s, s.Token))
}

// assertRefuses runs a command that must fail with a message that holds cause.
func assertRefuses(t *testing.T, cause string, program apitest.Program, args ...string) {
	t.Helper()
	exit := program.Run(t, args...)
	assert.NotZero(t, exit.Code)
	assert.Contains(t, exit.Stderr, cause)
	assert.NotContains(t, exit.Stderr, "goroutine")
	assert.NotContains(t, exit.Stdout, "is listening")
}

func TestSecondServerOnOneSQLiteFileRefuses(t *testing.T) {
	program := rouse(t, withToken, onSQLite)
	s := program.Start(t, "serve")
	assertRefuses(t, "another rouse process is already using", program, "serve")
	agent := s.Agent("Still served", nil)

	s.Kill()
	assert.Equal(t, agent, s.Restart().Do(`{ custom_agents { id } }`, nil).Get("0.id").String(), "a crash leaves no lock behind")
}

func TestWrongKeyStopsTheStart(t *testing.T) {
	data := t.TempDir()
	program := rouse(t, withToken, "ROUSE_DATA="+data)
	s := program.Start(t, "serve")
	door := s.Connector("TOKEN")
	s.Stop()

	wrong := program.With("ROUSE_SECRET_KEY=" + strings.Repeat("w", 32))
	assertRefuses(t, "wrong encryption key", wrong, "serve")
	assertRefuses(t, "wrong encryption key", wrong, "reset-admin-token")

	file := filepath.Join(data, "secret.key")
	key, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.Remove(file))
	assertRefuses(t, "encryption key is missing", program, "serve")

	s = program.With("ROUSE_SECRET_KEY="+string(key)).Start(t, "serve")
	res := s.Send(http.MethodPost, s.URL+"/hooks/"+door.ID, "{}", "X-Webhook-Secret", door.Secret)
	assert.Equal(t, http.StatusOK, res.Status, "the file's text, as a variable, opens the stored secret")
}

func TestBadSettingsAreNamed(t *testing.T) {
	program := rouse(t, onSQLite)
	assertRefuses(t, "--data", program, "reset-admin-token")
	assertRefuses(t, "--adr", program, "serve", "--adr", "127.0.0.1:0")
	assertRefuses(t, "--addr", program, "serve", "--addr", "127.0.0.1")
	assertRefuses(t, "--public-url", program, "serve", "--public-url", "rouse.example.com")
	assertRefuses(t, "--model-timeout", program.With("ROUSE_MODEL_TIMEOUT=soon"), "serve")
	assertRefuses(t, "ROUSE_ADMIN_TOKEN needs at least 16", program.With("ROUSE_ADMIN_TOKEN=short"), "serve")
	assertRefuses(t, "ROUSE_SECRET_KEY needs at least 32", program.With("ROUSE_SECRET_KEY=short"), "serve")
}

func TestNoArgumentsGiveTheUsage(t *testing.T) {
	exit := rouse(t).Run(t)
	assert.Zero(t, exit.Code)
	assert.Contains(t, exit.Stdout, "Usage: rouse <command>")
}
