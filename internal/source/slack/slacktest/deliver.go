package slacktest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"
)

// Signature gives the headers that sign a request of the Events API, as name, value, name, value.
func Signature(secret, body string, at time.Time) []string {
	stamp, mac := strconv.FormatInt(at.Unix(), 10), hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", stamp, body)
	return []string{"X-Slack-Request-Timestamp", stamp, "X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil))}
}

// Request sends an event over the Events API, signed at an instant, and gives the answer's status.
func (s *Server) Request(url string, e Event, at time.Time) int {
	body, err := json.Marshal(e.envelope())
	require.NoError(s.t, err)
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, url, bytes.NewReader(body))
	require.NoError(s.t, err)
	req.Header.Set("Content-Type", "application/json")
	for header := range slices.Chunk(Signature(SigningSecret, string(body), at), 2) {
		req.Header.Set(header[0], header[1])
	}
	if e.Retry > 0 {
		req.Header.Set("X-Slack-Retry-Num", strconv.Itoa(e.Retry))
		req.Header.Set("X-Slack-Retry-Reason", "http_timeout")
	}
	res, err := s.server.Client().Do(req)
	require.NoError(s.t, err)
	require.NoError(s.t, res.Body.Close())
	return res.StatusCode
}

// socket is one connection of Socket Mode.
type socket struct {
	conn *websocket.Conn
	// A retired socket gets no more events or pings.
	retired, closed bool
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	sock := &socket{conn: conn}
	s.update(func() { s.sockets = append(s.sockets, sock) })
	defer s.update(func() { sock.closed = true })
	for err = wsjson.Write(r.Context(), conn, object{"type": "hello", "num_connections": 1}); err == nil; {
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
		}
		if err = wsjson.Read(r.Context(), conn, &ack); err == nil {
			s.update(func() { s.acked[ack.EnvelopeID] = true })
		}
	}
}

// live waits for a socket in use, and gives the newest.
func (s *Server) live() (newest *socket) {
	s.t.Helper()
	s.await("a socket", func() bool {
		for _, sock := range s.sockets {
			if !sock.retired && !sock.closed {
				newest = sock
			}
		}
		return newest != nil
	})
	return newest
}

// AwaitSockets waits until so many sockets have been opened in all, and so many are open now.
func (s *Server) AwaitSockets(opened, open int) {
	s.t.Helper()
	s.await(fmt.Sprintf("%d sockets, %d of them open", opened, open), func() bool {
		return len(s.sockets) == opened && open == len(slices.DeleteFunc(slices.Clone(s.sockets), func(sock *socket) bool { return sock.closed }))
	})
}

// Push sends an event over the newest socket, once there is one, and gives its envelope's id.
func (s *Server) Push(e Event) (envelope string) {
	s.t.Helper()
	s.update(func() { envelope = s.newID("envelope-") })
	frame := object{"type": "events_api", "envelope_id": envelope, "payload": e.envelope(), "retry_attempt": e.Retry}
	require.NoError(s.t, wsjson.Write(s.t.Context(), s.live().conn, frame))
	return envelope
}

// AwaitAck waits until an envelope is acknowledged.
func (s *Server) AwaitAck(envelope string) {
	s.t.Helper()
	s.await("the acknowledgement of "+envelope, func() bool { return s.acked[envelope] })
}

// Acked reports whether an envelope has been acknowledged.
func (s *Server) Acked(envelope string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.acked[envelope]
}

// Ping pings the newest socket, and waits for the pong. This Slack sends no pings of its own accord.
func (s *Server) Ping() {
	s.t.Helper()
	require.NoError(s.t, s.live().conn.Ping(s.t.Context()))
}

// Silence leaves the newest socket open, and sends nothing over it any more.
func (s *Server) Silence() {
	s.t.Helper()
	sock := s.live()
	s.update(func() { sock.retired = true })
}

// Disconnect asks the newest socket's client to open another, and gives the function that closes it.
func (s *Server) Disconnect(reason string) (hangUp func()) {
	s.t.Helper()
	sock := s.live()
	s.update(func() { sock.retired = true })
	require.NoError(s.t, wsjson.Write(s.t.Context(), sock.conn, object{"type": "disconnect", "reason": reason}))
	return func() { _ = sock.conn.CloseNow() }
}

// AwaitClosed waits until no socket is open.
func (s *Server) AwaitClosed() {
	s.t.Helper()
	s.await("the sockets to close", func() bool { return !slices.ContainsFunc(s.sockets, func(sock *socket) bool { return !sock.closed }) })
}
