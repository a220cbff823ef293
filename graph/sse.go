package graph

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
)

const (
	eventStream = "text/event-stream"
	// keepAlive stays under the idle time-outs of common proxies.
	keepAlive = 15 * time.Second
	// sendTimeout drops a client that has stopped reading. It can go on later from its cursor.
	sendTimeout = time.Minute
)

// serveEvents sends an operation's results as the graphql-sse protocol does on a connection of their own.
func serveEvents(ctx context.Context, w http.ResponseWriter, exec graphql.GraphExecutor, operation *graphql.OperationContext) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	next, ctx := exec.DispatchOperation(ctx, operation)
	frames := make(chan []byte)
	go func() {
		defer close(frames)
		for response := next(ctx); response != nil; response = next(ctx) {
			// JSON needs no line end, and one would end the event's data.
			frame := bytes.NewBufferString("event: next\ndata: ")
			frame.Write(bytes.ReplaceAll(encode(response), []byte("\n"), nil))
			frame.WriteString("\n\n")
			select {
			case frames <- frame.Bytes():
			case <-ctx.Done():
				return
			}
		}
	}()
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // A broken connection is not reused.
	send := func(frame []byte) bool {
		_ = control.SetWriteDeadline(time.Now().Add(sendTimeout))
		_, err := w.Write(frame)
		return err == nil && control.Flush() == nil
	}
	pulse := time.NewTicker(keepAlive)
	defer pulse.Stop()
	comment := []byte(":\n\n")
	for frame, open := comment, true; send(frame); {
		select {
		case <-pulse.C:
			frame = comment
		case frame, open = <-frames:
		}
		if !open {
			// A stream that the server's stop cuts off is not complete: its client should connect again.
			if ctx.Err() == nil {
				send([]byte("event: complete\ndata:\n\n"))
			}
			return
		}
	}
}
