package program

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/outside"
)

const (
	// MaxMessageBytes bounds one JSON-RPC message.
	MaxMessageBytes = 16 << 20
	maxChatterBytes = 1 << 20
	// Far more is kept than shown, so that no secret is cut in two before it is scrubbed.
	keptBytes  = 64 << 10
	shownBytes = 1000
)

// Next gives the program's next message with its newline, or an error that explains why there is
// none. Banners and log lines on standard output count as printed. One goroutine may call it.
func (p *Process) Next() ([]byte, error) {
	for chatter := 0; chatter <= maxChatterBytes; chatter += len(p.lines.Bytes()) + 1 {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				return nil, p.Explain(fmt.Sprintf("sent a message of more than %d MiB", MaxMessageBytes>>20))
			}
			return nil, p.Gone()
		}
		line := strings.TrimSpace(strings.TrimPrefix(p.lines.Text(), "\uFEFF")) + "\n"
		if strings.Contains(line, `"jsonrpc"`) {
			// To skip a damaged message would lose part of an answer.
			if core.TooDeep(line) || !gjson.Valid(line) {
				return nil, p.Explain("sent a message that cannot be read as JSON: " + p.scrubber.Quote(line))
			}
			if gjson.Get(line, "jsonrpc").Exists() {
				return []byte(line), nil
			}
		}
		_, _ = p.printed.Write([]byte(line))
	}
	return nil, p.Explain("keeps printing text that is not JSON-RPC; check its args in the configuration file")
}

// Messages makes a stream of the messages that a function such as Next gives.
type Messages struct {
	Next func() ([]byte, error)
	rest []byte
}

func (m *Messages) Read(buffer []byte) (n int, err error) {
	if len(m.rest) == 0 {
		m.rest, err = m.Next()
	}
	n = copy(buffer, m.rest)
	m.rest = m.rest[n:]
	return n, err
}

// output renews the deadline that the program's end sets, so a slow reader loses nothing.
type output struct{ p *Process }

func (o output) Read(buffer []byte) (int, error) {
	if o.p.Exited() {
		_ = o.p.stdout.SetDeadline(time.Now().Add(Grace))
	}
	return o.p.stdout.Read(buffer)
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept bytes.Buffer
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept.Write(data)
	t.kept.Next(max(0, t.kept.Len()-keptBytes))
	return len(data), nil
}

func (t *tail) end(scrubber outside.Scrubber) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := scrubber.Scrub(t.kept.String())
	if len(text) > shownBytes {
		text = "…" + strings.ToValidUTF8(text[len(text)-shownBytes:], "")
	}
	return strings.Join(strings.Fields(text), " ")
}
