package e2e

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// cluster is a PostgreSQL server of the test's own, which it may stop.
type cluster struct {
	t        *testing.T
	bin, dir string
	owner    *syscall.Credential
}

// sharedDir is a temporary folder that another user can be given.
func sharedDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "rouse-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return dir
}

func startCluster(t *testing.T, dir string) *cluster {
	needPostgres(t)
	// Debian keeps the server's programs off the PATH.
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if initdb, err := exec.LookPath("initdb"); err == nil {
		found = append(found, initdb)
	}
	if len(found) == 0 {
		t.Skip("PostgreSQL's initdb is not installed")
	}
	c := &cluster{t: t, bin: filepath.Dir(found[len(found)-1]), dir: dir}
	// PostgreSQL refuses to run as root.
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		require.NoError(t, os.Chown(dir, uid, gid))
	}
	require.NoError(t, c.run("initdb", "--no-sync", "--username=rouse", "--auth=trust", "--encoding=UTF8", "--locale=C", "--wal-segsize=1"))
	t.Cleanup(func() {
		_ = c.stop("immediate")
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); t.Failed() {
			t.Logf("PostgreSQL's log ends:\n%s", log[max(0, len(log)-4000):])
		}
	})
	require.NoError(t, c.start())
	return c
}

func (c *cluster) url() string { return "postgres://rouse@/postgres?host=" + c.dir }

func (c *cluster) run(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.dir, append(os.Environ(), "PGDATA="+filepath.Join(c.dir, "data")), &syscall.SysProcAttr{Credential: c.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		return errors.Join(err, errors.New(string(out)))
	}
	return nil
}

func (c *cluster) start() error {
	return c.run("pg_ctl", "start", "--wait", "--log=log", "--options=-c listen_addresses='' -c unix_socket_directories="+c.dir)
}

func (c *cluster) stop(mode string) error { return c.run("pg_ctl", "stop", "--wait", "--mode="+mode) }

// PostgreSQL is stopped in good order and made to crash, in turns.
func TestFaultPostgreSQLRestarts(t *testing.T) {
	program := rouse(t, onSQLite)
	c := startCluster(t, sharedDir(t))
	r := startRig(t, program.With("ROUSE_DATABASE_URL="+c.url()), 2)
	r.outlast(func(round int) { require.NoError(t, c.stop([]string{"fast", "immediate"}[round%2])) }, func() { require.NoError(t, c.start()) })
}

// A small file system of the test's own really runs out of room, under either database. Mounting it takes root.
func TestFaultTheFileSystemFills(t *testing.T) {
	program := rouse(t, onSQLite)
	if !*soak {
		t.Skip("only the long form mounts a file system")
	}
	dir := sharedDir(t)
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=256m"); err != nil {
		t.Skip("cannot mount a file system:", err)
	}
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	program, revive := program.With("ROUSE_DATA="+dir), func() {}
	if hasPostgres() {
		c := startCluster(t, dir)
		program = program.With("ROUSE_DATABASE_URL=" + c.url())
		// PostgreSQL ends itself when its log finds no room, and then needs starting again.
		revive = func() {
			until(t, "PostgreSQL is up", func() bool { return c.run("pg_ctl", "status") == nil || c.start() == nil })
		}
	}
	r := startRig(t, program, 1)
	r.schedule(everySecond)
	r.stuck.answer.Store(true)
	load, ballast := r.load(5000), filepath.Join(dir, "ballast")
	for range 10 {
		load.await(100)
		require.ErrorIs(t, os.WriteFile(ballast, make([]byte, 256<<20), 0o600), unix.ENOSPC)
		load.awaitRefusals(100)
		require.NoError(t, os.Remove(ballast))
		revive()
	}
	load.await(30)
	r.redo()
	assert.Zero(t, r.verify(load).givenUp)
	r.requireSound()
}
