// Package inflow reads HTTP request bodies within limits of size, time and shared memory.
package inflow

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	readTimeout = time.Minute
	firstBuffer = 32 << 10
	largeBody   = 4 * firstBuffer
	// perRequest is charged on top of the body, so that the budget also bounds how many requests wait.
	perRequest = 16 << 10
)

// Refusal is an answer other than 200.
type Refusal struct {
	Status  int
	Message string
}

// Refuse makes a refusal.
func Refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.Message }

// SetHeaders sets the headers that go with the refusal, and gives its status.
func (r *Refusal) SetHeaders(w http.ResponseWriter) int {
	if r.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "2")
	}
	return r.Status
}

// Budget is memory that the requests of one endpoint share.
type Budget struct {
	bytes int64
	held  atomic.Int64
}

// New makes a budget.
func New(bytes int64) *Budget { return &Budget{bytes: bytes} }

// room is how full a body of this size may make the budget. Small bodies may go an eighth past it,
// so that uploads which stall cannot shut out everyday events.
func (b *Budget) room(size int64) int64 {
	if size <= largeBody {
		return b.bytes + b.bytes/8
	}
	return b.bytes
}

func overloaded() error {
	return Refuse(http.StatusServiceUnavailable, "the server is overloaded; send it again")
}

// take holds more bytes for a body that has grown to size.
func (b *Budget) take(more, size int64) bool {
	if b.held.Add(more) > b.room(size) {
		b.held.Add(-more)
		return false
	}
	return true
}

// Read gives a request's body, which counts toward the budget until release. Memory is taken as
// bytes arrive, so a client that only announces a large body holds little. An error is a *Refusal.
func (b *Budget) Read(w http.ResponseWriter, r *http.Request, limit int64) (body []byte, release func(), err error) {
	tooLarge := func() error {
		return Refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MB", limit>>20)
	}
	if r.ContentLength > limit {
		return nil, nil, tooLarge()
	}
	// One spare byte lets the read that finds the end happen without growing.
	most := limit + 1
	if r.ContentLength >= 0 {
		most = r.ContentLength + 1
		// Reading a part of what cannot fit would take time and room from the bodies that can.
		if b.held.Load()+most+perRequest > b.room(most) {
			return nil, nil, overloaded()
		}
	}
	var held int64
	free := func() { b.held.Add(-held) }
	defer func() {
		if err != nil {
			free()
		}
	}()
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	for {
		if len(body) == cap(body) {
			size := min(most, max(firstBuffer, 4*int64(len(body))))
			if !b.take(size+perRequest-held, size) {
				return nil, nil, overloaded()
			}
			held, body = size+perRequest, append(make([]byte, 0, size), body...)
		}
		n, err := r.Body.Read(body[len(body):cap(body)])
		switch body = body[:len(body)+n]; {
		case int64(len(body)) >= most:
			return nil, nil, tooLarge()
		case errors.Is(err, io.EOF):
			_ = control.SetReadDeadline(time.Time{})
			return body, free, nil
		case err != nil:
			return nil, nil, Refuse(http.StatusBadRequest, "the body did not arrive whole: %v", err)
		}
	}
}
