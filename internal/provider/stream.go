package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"rouse/internal/core"
)

// The limits on one answer. Past any of them the call fails for good.
const (
	// MaxAnswerBytes bounds text, reasoning and tool calls together, and also any one event.
	MaxAnswerBytes = 4 << 20
	// MaxStreamBytes bounds the stream with its framing, which takes about 300 bytes a token.
	MaxStreamBytes = 64 << 20
	// MaxParts bounds the number of tool calls and thinking blocks.
	MaxParts = 1024
)

// lingerTime is how long a server has, after its closing event, to end the response.
const lingerTime = 100 * time.Millisecond

// Events is an SDK's decoder of server-sent events. The SDKs' typed streams will not do: they end
// alike with and without the closing event.
type Events[E any] interface {
	Next() bool
	Event() E
	Err() error
	Close() error
}

// Read passes each event to take until take reports the closing one.
func Read[E any](x *Exchange, events Events[E], take func(E) (closing bool, err error)) error {
	defer func() { _ = events.Close() }()
	for events.Next() {
		x.body.sinceEvent = 0
		closing, err := take(events.Event())
		switch {
		case err != nil:
			return err
		case x.produced > MaxAnswerBytes:
			return tooLarge("the answer", MaxAnswerBytes)
		case x.parts > MaxParts:
			return &core.ModelError{Message: fmt.Sprintf("the answer has more than %d tool calls and thinking blocks", MaxParts)}
		case closing:
			x.linger()
			return nil
		}
	}
	var limit *core.ModelError
	if errors.As(events.Err(), &limit) {
		return limit
	}
	message := "the provider's stream ended before its closing event"
	if err := events.Err(); err != nil {
		message += ": " + x.quote(err.Error())
	}
	return &core.ModelError{Message: message, Passing: true}
}

// Decode reads an event's JSON into dst.
func (x *Exchange) Decode(data []byte, dst any) error {
	if err := json.Unmarshal(data, dst); err != nil {
		return fmt.Errorf("the provider sent an event that cannot be read (%w): %s", err, data)
	}
	return nil
}

// linger reads to the end of the response, without which its connection cannot be used again.
func (x *Exchange) linger() {
	defer time.AfterFunc(lingerTime, x.hangUp).Stop()
	_, _ = io.Copy(io.Discard, x.body.ReadCloser)
}

// meter limits a response body, and reports any bytes, even a comment or a ping, as a sign of life.
type meter struct {
	io.ReadCloser
	progress   func(text string)
	total      int
	sinceEvent int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.total > MaxStreamBytes {
		return 0, tooLarge("the provider's stream", MaxStreamBytes)
	}
	if m.sinceEvent > MaxAnswerBytes {
		return 0, tooLarge("one event of the provider's stream", MaxAnswerBytes)
	}
	n, err := m.ReadCloser.Read(p)
	if n > 0 {
		m.total += n
		m.sinceEvent += n
		m.progress("")
	}
	return n, err
}

func tooLarge(what string, limit int) error {
	return &core.ModelError{Message: fmt.Sprintf(
		"%s is larger than %d MiB; check that the server obeys the limit on output tokens", what, limit>>20)}
}
