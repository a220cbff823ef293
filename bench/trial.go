package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
)

// trial is one turn of one side, in a folder of its own. It stands in for *testing.T, as an apitest.Owner.
type trial struct {
	*settings
	folder string
	// copied stands in for the binary, if it is set.
	copied string
	// database is the URL of its PostgreSQL schema, if it has one.
	database string
	// flags go to every server.
	flags []string
	// most ends a flood early, unless it is 0.
	most     int64
	cleanups []func()
	err      error
}

func (t *trial) Errorf(format string, args ...any) {
	t.err = errors.Join(t.err, fmt.Errorf(format, args...))
}

func (*trial) FailNow() { runtime.Goexit() }

func (t *trial) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func try(s *settings, run side) (figure float64, err error) {
	t := &trial{settings: s}
	if t.folder, err = os.MkdirTemp(s.Dir, "bench-"); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		figure = run(t)
	}()
	<-done
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	if t.err != nil {
		return 0, fmt.Errorf("%w\nthe server's log and data are in %s", t.err, t.folder)
	}
	return figure, os.RemoveAll(t.folder)
}

// start runs a server with its log in a file, as a service would have it.
func (t *trial) start(program apitest.Program, args ...string) *apitest.Process {
	log, err := os.Create(filepath.Join(t.folder, "server.log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	program.Stderr = log
	return program.Start(t, slices.Concat(args, t.flags, []string{"--data", t.folder})...)
}

func (t *trial) startRouse() *apitest.Process {
	return t.start(apitest.Program{Path: cmp.Or(t.copied, t.Binary)}.With("ROUSE_ADMIN_TOKEN=a-token-for-the-benchmark"), "serve")
}

// installed runs a side on a copy of the binary, made as the manual says. The kernel may keep the file that the
// linker has just written in 2 MB pieces, and then counts nearly all of it as resident.
func installed(run side) side {
	return func(t *trial) float64 {
		t.copied = filepath.Join(t.folder, "rouse")
		require.NoError(t, exec.Command("install", t.Binary, t.copied).Run())
		return run(t)
	}
}

func (t *trial) startBaseline(flags ...string) *apitest.Process {
	self, err := os.Executable()
	require.NoError(t, err)
	return t.start(apitest.Program{Path: self}, append([]string{"baseline"}, flags...)...)
}

func (t *trial) diskBytes() (bytes float64) {
	if t.database != "" {
		t.scan("SELECT sum(pg_total_relation_size(oid))::float FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace", &bytes)
		return bytes
	}
	file, err := os.Stat(filepath.Join(t.folder, "rouse.db"))
	require.NoError(t, err)
	return float64(file.Size())
}
