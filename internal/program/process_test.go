package program_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"rouse/internal/core"
	"rouse/internal/program"
)

const (
	message = `{"jsonrpc":"2.0","method":"hello"}`
	// family is a program and its child, which heed neither SIGTERM nor the end of their input.
	family = `trap '' TERM; exec 3>fifo; sleep 600 & echo up >&3; `
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "-be-rouse" {
		if _, err := program.Start(shell(family+"wait"), ""); err != nil {
			panic(err)
		}
		fmt.Println("started")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	goleak.VerifyTestMain(m)
}

func shell(script string) *core.Program {
	return &core.Program{Command: "sh", Args: []string{"-c", script}}
}

func start(t *testing.T, p *core.Program, dir string) *program.Process {
	t.Helper()
	process, err := program.Start(p, dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = process.Close() })
	return process
}

// requireFamilyEnds runs begin, then end, and waits until no process holds the FIFO open.
func requireFamilyEnds(t *testing.T, begin func(dir string) (end func())) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600))
	end := begin(dir)
	fifo, err := os.Open(filepath.Join(dir, "fifo"))
	require.NoError(t, err)
	defer fifo.Close()
	lines := bufio.NewScanner(fifo)
	require.True(t, lines.Scan())
	end()
	require.False(t, lines.Scan())
}

func TestCloseKillsTheWholeGroup(t *testing.T) {
	requireFamilyEnds(t, func(dir string) func() {
		process := start(t, shell(family+"wait"), dir)
		return func() { _ = process.Close() }
	})
}

func TestChildrenEndWithTheProgram(t *testing.T) {
	requireFamilyEnds(t, func(dir string) func() {
		start(t, shell(family), dir)
		return func() {}
	})
}

func TestNothingOutlivesAKilledRouse(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can do this")
	}
	requireFamilyEnds(t, func(dir string) func() {
		self, err := os.Executable()
		require.NoError(t, err)
		rouse := exec.Command(self, "-be-rouse")
		rouse.Dir = dir
		input, err := rouse.StdinPipe()
		require.NoError(t, err)
		output, err := rouse.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, rouse.Start())
		return func() {
			defer input.Close()
			require.True(t, bufio.NewScanner(output).Scan())
			require.NoError(t, rouse.Process.Kill())
			require.Error(t, rouse.Wait())
		}
	})
}

func TestAProgramOutlivesTheThreadThatStartedIt(t *testing.T) {
	started := make(chan *program.Process)
	go func() {
		runtime.LockOSThread() // The thread ends with the goroutine.
		process, _ := program.Start(&core.Program{Command: "cat"}, "")
		started <- process
	}()
	process := <-started
	require.NotNil(t, process)
	defer process.Close()
	for range 100 {
		_, err := fmt.Fprintln(process, message)
		require.NoError(t, err)
		echo, err := process.Next()
		require.NoError(t, err)
		require.JSONEq(t, message, string(echo))
	}
}

func TestTheEnvironmentIsMinimal(t *testing.T) {
	t.Setenv("ROUSE_KEY", "private")
	t.Setenv("PATH", "/bin:/usr/bin")
	t.Setenv("HOME", "/home/me")
	t.Setenv("TMPDIR", "/tmp")
	t.Setenv("LANG", "de")
	_, err := start(t, &core.Program{Command: "env", Env: map[string]core.Secret{"LANG": "C"}}, "").Next()
	require.Error(t, err)
	_, printed, _ := strings.Cut(err.Error(), "printed: ")
	assert.ElementsMatch(t, []string{"PATH=/bin:/usr/bin", "HOME=/home/me", "TMPDIR=/tmp", "LANG=C"}, strings.Fields(printed))
}

func TestMessagesAreSiftedFromChatter(t *testing.T) {
	process := start(t, shell(`echo Starting; echo '{"level":"info"}'; printf '%s\r\n\n' '`+message+`'`), "")
	got, err := process.Next()
	require.NoError(t, err)
	assert.Equal(t, message+"\n", string(got))
	_, err = process.Next()
	assert.EqualError(t, err, `the program ended (exit status 0); it last printed: Starting {"level":"info"}`)
}

func TestFailuresAreExplained(t *testing.T) {
	for script, want := range map[string]string{
		`seq 100000 >&2; echo "bad key $KEY" >&2; exit 3`: `ended \(exit status 3\); it last printed: ….* 100000 bad key \[redacted\]$`,
		`echo "{\"jsonrpc\": $KEY"; cat`:                  `cannot be read as JSON: {"jsonrpc": \[redacted\]`,
		`yes some words`:                                  "keeps printing text that is not JSON-RPC",
		`cat /dev/zero`:                                   "more than 16 MiB",
		`exec >&-; cat >/dev/null`:                        "closed its standard input or output",
	} {
		p := shell(script)
		p.Env = map[string]core.Secret{"KEY": "hunter2"}
		_, err := start(t, p, "").Next()
		require.Error(t, err)
		assert.Regexp(t, want, err.Error())
		assert.Less(t, len(err.Error()), 1200)
	}
	_, err := program.Start(&core.Program{Command: "no-such-program"}, "")
	assert.ErrorContains(t, err, "cannot start no-such-program")
	_, err = program.Start(&core.Program{Command: "cat", Dir: "/no/such"}, t.TempDir())
	assert.EqualError(t, err, "cannot start cat in the folder /no/such: no such file or directory")
}
