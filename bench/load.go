package main

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// freshID marks the place in a request that gets new random digits each time it is sent.
const freshID = "________________________________"

// lastAnswer is how long after the end of a trial an answer may take.
const lastAnswer = 30 * time.Second

// tally is what a load came to.
type tally struct {
	acknowledged int64
	took         time.Duration
}

func (t tally) perSecond() float64 { return float64(t.acknowledged) / t.took.Seconds() }

// flood repeats a request on every connection, each time as soon as the last is answered. Any status but 200
// fails the trial. It writes ready bytes to sockets, since http.Client would take much of the server's CPU.
func (t *trial) flood(req *http.Request) tally {
	var wire bytes.Buffer
	require.NoError(t, req.Write(&wire))
	conns := make([]net.Conn, t.Connections)
	for i := range conns {
		conn, err := net.Dial("tcp", req.Host)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		conns[i] = conn
	}
	var senders errgroup.Group
	var acknowledged atomic.Int64
	start := time.Now()
	for _, conn := range conns {
		senders.Go(func() error {
			return repeat(conn, slices.Clone(wire.Bytes()), start.Add(t.Duration), t.most, &acknowledged)
		})
	}
	require.NoError(t, senders.Wait())
	return tally{acknowledged.Load(), time.Since(start)}
}

func repeat(conn net.Conn, request []byte, until time.Time, most int64, acknowledged *atomic.Int64) error {
	if err := conn.SetDeadline(until.Add(lastAnswer)); err != nil {
		return err
	}
	id, answers := bytes.Index(request, []byte(freshID)), bufio.NewReader(conn)
	for time.Now().Before(until) && (most == 0 || acknowledged.Load() < most) {
		if id >= 0 {
			var random [len(freshID) / 2]byte
			for i := range random {
				random[i] = byte(rand.Uint32())
			}
			hex.Encode(request[id:], random[:])
		}
		if _, err := conn.Write(request); err != nil {
			return err
		}
		if err := readOK(answers); err != nil {
			return err
		}
		acknowledged.Add(1)
	}
	return nil
}

func readOK(answers *bufio.Reader) error {
	res, err := http.ReadResponse(answers, nil)
	if err != nil {
		return err
	}
	if res.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(res.Body)
		return fmt.Errorf("the server answered %s: %s", res.Status, body)
	}
	// Closing reads the rest of the body.
	return res.Body.Close()
}
