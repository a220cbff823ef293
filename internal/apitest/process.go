package apitest

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
)

// Owner is a test, or a benchmark's trial. The processes that it starts end with it.
type Owner interface {
	require.TestingT
	Cleanup(func())
}

// Program says how to run a built binary.
type Program struct {
	Path string
	// Env holds NAME=value entries, of which the last of a name counts. No ROUSE_ variable is inherited.
	Env []string
	// Stderr takes a server's log in place of Process.Log, which is too costly for a benchmark.
	Stderr io.Writer
}

// With gives the program with more variables.
func (p Program) With(env ...string) Program {
	p.Env = slices.Concat(p.Env, env)
	return p
}

func (p Program) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.Path, args...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ROUSE_") })
	// Port 0 is a free one. A binary built with -race stops at a race, so that a kill cannot hide it.
	cmd.Env = slices.Concat(inherited, []string{"ROUSE_ADDR=127.0.0.1:0", "GORACE=halt_on_error=1"}, p.Env)
	return cmd
}

// Exit is how a command ended.
type Exit struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a command that ends by itself.
func (p Program) Run(t require.TestingT, args ...string) Exit {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := p.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	_ = cmd.Wait() // The exit code says the same.
	require.NoError(t, ctx.Err(), "%q did not end; it printed %s%s", args, &stdout, &stderr)
	return Exit{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Process is one start of a server.
type Process struct {
	// Client has the token of ROUSE_ADMIN_TOKEN, if the program sets that.
	Client
	// Out is the standard output, and Log the standard error. Both are whole once the process has ended.
	Out, Log *Log

	owner   Owner
	program Program
	cmd     *exec.Cmd
	exited  chan struct{}
}

// Start runs a server, and returns once its first line has said where it is listening.
func (p Program) Start(t Owner, args ...string) *Process {
	ctx, kill := context.WithCancel(context.Background())
	t.Cleanup(kill)
	s := &Process{Client: Client{T: t}, Out: &Log{}, Log: &Log{}, owner: t, program: p, cmd: p.command(ctx, args...), exited: make(chan struct{})}
	for _, entry := range p.Env {
		if token, ok := strings.CutPrefix(entry, "ROUSE_ADMIN_TOKEN="); ok {
			s.Token = token
		}
	}
	s.cmd.Stderr = cmp.Or[io.Writer](p.Stderr, s.Log)
	pipe, err := s.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, s.cmd.Start())

	// A process that fails closes the pipe, so this does not wait for a line that will never come.
	stdout := bufio.NewReader(pipe)
	first, _ := stdout.ReadString('\n')
	go func() {
		defer close(s.exited)
		_, _ = io.Copy(s.Out, io.MultiReader(strings.NewReader(first), stdout))
		_ = s.cmd.Wait()
	}()
	t.Cleanup(func() { s.end(syscall.SIGKILL) })
	_, address, listening := strings.Cut(first, " is listening on ")
	if !listening {
		s.end(syscall.SIGKILL)
		require.FailNow(t, "the server did not start", "%s\n%s", s.Out, s.Log)
	}
	s.URL = strings.TrimSpace(address)
	return s
}

func (s *Process) end(signal syscall.Signal) syscall.WaitStatus {
	// The only failure is that it has ended already, which its status shows.
	_ = s.cmd.Process.Signal(signal)
	<-s.exited
	return s.cmd.ProcessState.Sys().(syscall.WaitStatus)
}

// PID is the server's process id.
func (s *Process) PID() int { return s.cmd.Process.Pid }

// Kill ends the server with SIGKILL. It must still have been running.
func (s *Process) Kill() {
	require.Equal(s.T, syscall.SIGKILL, s.end(syscall.SIGKILL).Signal(), "the server had ended by itself:\n%s", s.Log)
}

// Stop ends the server with SIGTERM. It must exit with 0.
func (s *Process) Stop() {
	require.Zero(s.T, s.end(syscall.SIGTERM).ExitStatus(), "the server did not stop cleanly:\n%s", s.Log)
}

// Restart starts a server that has ended again, with the same data, address and client.
func (s *Process) Restart() *Process {
	next := s.program.With("ROUSE_ADDR="+strings.TrimPrefix(s.URL, "http://")).Start(s.owner, s.cmd.Args[1:]...)
	next.Client = s.Client
	return next
}
