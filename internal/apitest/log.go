package apitest

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// patience only ends a test that would otherwise hang.
const patience = 90 * time.Second

// Log collects a server's output, so that tests can wait for what it reports.
type Log struct {
	mu      sync.Mutex
	lines   []string
	partial string
	grew    chan struct{}
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := strings.Split(l.partial+string(p), "\n")
	l.lines, l.partial = append(l.lines, lines[:len(lines)-1]...), lines[len(lines)-1]
	if l.grew != nil {
		close(l.grew)
		l.grew = nil
	}
	return len(p), nil
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

// Await waits until count lines hold all the parts, and gives the last of them.
func (l *Log) Await(t require.TestingT, count int, parts ...string) string {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for read, found := 0, 0; ; {
		l.mu.Lock()
		if l.grew == nil {
			l.grew = make(chan struct{})
		}
		lines, grew := l.lines, l.grew
		l.mu.Unlock()
		for ; read < len(lines); read++ {
			line := lines[read] + " "
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				if found++; found == count {
					return lines[read]
				}
			}
		}
		select {
		case <-grew:
		case <-timeout.C:
			require.FailNow(t, "the log fell short", "%d of %d lines hold %q; it ends:\n%s", found, count, parts, strings.Join(lines[max(0, len(lines)-30):], "\n"))
			return ""
		}
	}
}

// AwaitRun waits until a run has ended.
func (l *Log) AwaitRun(t require.TestingT, runID string) string {
	return l.Await(t, 1, `"run ended"`, " run="+runID+" ")
}
