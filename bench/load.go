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
	acknowledged  int64
	took, slowest time.Duration
}

func (t tally) perSecond() float64 { return float64(t.acknowledged) / t.took.Seconds() }

// flood repeats a request on every connection, each time as soon as the last is answered. Any status but 200
// fails the trial. It writes ready bytes to sockets, since http.Client would take much of the server's CPU.
func (t *trial) flood(req *http.Request) tally { return t.startFlood(req)(false) }

// startFlood gives the way to wait for a flood's end, or to end it now.
func (t *trial) startFlood(req *http.Request) (end func(now bool) tally) {
	var wire bytes.Buffer
	require.NoError(t, req.Write(&wire))
	conns := make([]net.Conn, t.Connections)
	for i := range conns {
		conn, err := net.Dial("tcp", req.Host)
		require.NoError(t, err)
		conns[i] = conn
	}
	var senders errgroup.Group
	f := &flood{until: time.Now().Add(t.Duration), most: t.most}
	start, slowest := time.Now(), make([]time.Duration, len(conns))
	for i, conn := range conns {
		senders.Go(func() error {
			defer conn.Close()
			return f.repeat(conn, slices.Clone(wire.Bytes()), &slowest[i])
		})
	}
	return func(now bool) tally {
		f.ended.Store(now)
		require.NoError(t, senders.Wait())
		return tally{f.acknowledged.Load(), time.Since(start), slices.Max(slowest)}
	}
}

type flood struct {
	until        time.Time
	most         int64
	ended        atomic.Bool
	acknowledged atomic.Int64
}

func (f *flood) repeat(conn net.Conn, request []byte, slowest *time.Duration) error {
	if err := conn.SetDeadline(f.until.Add(lastAnswer)); err != nil {
		return err
	}
	id, answers := bytes.Index(request, []byte(freshID)), bufio.NewReader(conn)
	for sent := time.Now(); sent.Before(f.until) && !f.ended.Load() && (f.most == 0 || f.acknowledged.Load() < f.most); {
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
		f.acknowledged.Add(1)
		answered := time.Now()
		*slowest, sent = max(*slowest, answered.Sub(sent)), answered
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
