package program

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"rouse/internal/core"
	"rouse/internal/outside"
)

const (
	// StartTimeout is how long a program has for its handshake. npx may have to fetch it first.
	StartTimeout = time.Minute
	// Grace is how long a program has to end by itself.
	Grace = 2 * time.Second
)

var inherited = []string{"PATH", "HOME", "LANG", "TMPDIR"}

// Process is a running program that speaks JSON-RPC on its standard input and output, one message
// a line. It leads a process group, which ends with it.
type Process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	lines         *bufio.Scanner
	printed       tail
	scrubber      outside.Scrubber

	exited  chan struct{} // Closed once the group is killed.
	drained chan struct{} // Closed once standard error is read to its end.
	closing sync.Once
}

// Secrets gives the values that errors about a program must not show.
func Secrets(program *core.Program) []core.Secret { return slices.Collect(maps.Values(program.Env)) }

var credentialPattern = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|_PASS|_PAT)$`)

// Credentials gives the values that even a program's results must not show, going by the names of
// their variables. The others may be paths or settings that a result rightly holds.
func Credentials(program *core.Program) (values []core.Secret) {
	for name, value := range program.Env {
		if credentialPattern.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
}

// Start runs a program in dir, unless it has a folder of its own. Every Start needs its Close.
func Start(program *core.Program, dir string) (*Process, error) {
	cmd := exec.Command(program.Command, program.Args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = cmp.Or(program.Dir, dir), environment(program), attributes()
	// A missing folder would otherwise be reported as a missing program.
	if _, err := os.Stat(cmd.Dir + "/."); cmd.Dir != "" && err != nil {
		return nil, fmt.Errorf("cannot start %s in the folder %s: %w", program.Command, cmd.Dir, errors.Unwrap(err))
	}
	p := &Process{
		cmd: cmd, scrubber: outside.NewScrubber(Secrets(program)...),
		exited: make(chan struct{}), drained: make(chan struct{}),
	}
	if err := p.start(); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w; check its command in the configuration file", program.Command, err)
	}
	return p, nil
}

func environment(program *core.Program) []string {
	env := []string{} // Nil would pass on all of Rouse's.
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range program.Env {
		env = append(env, name+"="+string(value))
	}
	return env
}

// start makes its own pipes: those of exec.Cmd lose unread output when the program ends.
func (p *Process) start() error {
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	p.stdin, p.stdout = stdin, stdout
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = childIn, childOut, childErr

	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		started := make(chan error)
		go p.supervise(started, stderr)
		err = <-started
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return err
	}
	p.lines = bufio.NewScanner(output{p})
	p.lines.Buffer(nil, MaxMessageBytes)
	go func() {
		defer close(p.drained)
		defer closeAll(stderr)
		_, _ = io.Copy(&p.printed, stderr)
	}()
	return nil
}

func (p *Process) supervise(started chan<- error, stderr *os.File) {
	// Pdeathsig fires when the thread that forked ends, so this one is kept for the program's life.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := p.cmd.Start(); err != nil {
		started <- err
		return
	}
	tether, err := tie(p.cmd.Process.Pid)
	defer closeAll(tether...)
	if err != nil {
		p.signal(syscall.SIGKILL)
	}
	started <- err
	_ = p.cmd.Wait() // Gone reports how it ended.
	p.signal(syscall.SIGKILL)
	// A child that left the group may hold the pipes open for ever.
	deadline := time.Now().Add(Grace)
	_, _, _ = p.stdin.SetDeadline(deadline), p.stdout.SetDeadline(deadline), stderr.SetDeadline(deadline)
	close(p.exited)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func (p *Process) signal(signal syscall.Signal) { _ = syscall.Kill(-p.cmd.Process.Pid, signal) }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *Process) awaitExit() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(Grace):
		return false
	}
}

// Write sends to the program. It blocks while the program does not read, until Close.
func (p *Process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

// Close asks the group to end, kills it after Grace, and waits for the program. It never fails.
func (p *Process) Close() error {
	p.closing.Do(func() {
		closeAll(p.stdin)
		if !p.Exited() {
			p.signal(syscall.SIGTERM)
		}
		if !p.awaitExit() {
			p.signal(syscall.SIGKILL)
		}
		<-p.exited
		<-p.drained
		closeAll(p.stdout)
	})
	return nil
}

// Explain gives an error that says what the program did, and what it printed last.
func (p *Process) Explain(did string) error {
	message := "the program " + p.scrubber.Scrub(did)
	if printed := p.printed.end(p.scrubber); printed != "" {
		message += "; it last printed: " + printed
	}
	return errors.New(message)
}

// Gone explains why one of the program's pipes is closed.
func (p *Process) Gone() error {
	if !p.awaitExit() {
		return p.Explain("closed its standard input or output")
	}
	<-p.drained
	return p.Explain(fmt.Sprintf("ended (%s)", p.cmd.ProcessState))
}
