package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"rouse/internal/apitest"
)

// needNode skips the test where Node's packages are absent, unless ROUSE_TEST_CLIENTS is "required".
func needNode(t *testing.T) {
	if _, err := os.Stat("clients/node_modules"); err != nil {
		const remedy = "this test needs Node's packages: run npm ci in e2e/clients"
		require.NotEqual(t, "required", os.Getenv("ROUSE_TEST_CLIENTS"), remedy)
		t.Skip(remedy)
	}
}

// nodeClient runs a script of clients/ that answers each line of JSON with one, and gives the way to ask it.
func nodeClient(t *testing.T, script string, args ...string) func(request any) gjson.Result {
	needNode(t)
	cmd := exec.CommandContext(t.Context(), "node", append([]string{"clients/" + script}, args...)...)
	stderr := &apitest.Log{}
	cmd.Stderr = stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	requests, answers := json.NewEncoder(stdin), bufio.NewReader(stdout)
	return func(request any) gjson.Result {
		require.NoError(t, requests.Encode(request), stderr)
		line, err := answers.ReadString('\n')
		require.NoError(t, err, stderr)
		return gjson.Parse(line)
	}
}
