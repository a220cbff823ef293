// Package e2e tests the built binary from outside: its command line, signals, crashes and real clients.
package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/provider/modeltest"
	"rouse/internal/store/storetest"
)

const (
	withToken   = "ROUSE_ADMIN_TOKEN=a-token-for-the-tests"
	onSQLite    = "ROUSE_DATABASE_URL="
	sessionLine = `"session opened"`
)

var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func raceBuild() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "rouse-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "rouse")
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", raceBuild()), "-o", binary, "rouse/cmd/rouse").CombinedOutput(); err != nil {
		return fmt.Errorf("build the binary: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// listSources keeps go test from reusing a result after a change to the binary's source: its cache
// follows what a running test opens, and not what a child process does.
var listSources = sync.OnceValue(func() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "bin", "data", "node_modules"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
})

// rouse gives the binary with an empty database, and lets the test run beside others.
func rouse(t *testing.T, env ...string) apitest.Program {
	t.Parallel()
	require.NoError(t, listSources())
	return apitest.Program{Path: binary}.With("ROUSE_DATA="+t.TempDir(), "ROUSE_DATABASE_URL="+storetest.URL(t)).With(env...)
}

// useModel makes a scripted model the server's default provider.
func useModel(t *testing.T, s *apitest.Process, script func(modeltest.Call) modeltest.Answer) {
	model := modeltest.New(script)
	t.Cleanup(model.Close)
	s.Provider(apitest.Vars{"name": "Scripted", "kind": "OPENAI", "base_url": model.URL + "/v1", "model": "test"})
}
