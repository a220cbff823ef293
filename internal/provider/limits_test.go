package provider_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
)

func TestEndlessStreamsAreRefused(t *testing.T) {
	filler := strings.Repeat("x", 64<<10)
	eachProtocol(t, func(t *testing.T, p protocol) {
		for _, c := range []struct {
			message string
			next    func(i int) string
		}{
			{"the answer is larger than 4 MiB", func(int) string { return frames(p.say(filler)) }},
			{"more than 1024 tool calls", func(i int) string { return frames(fmt.Sprintf(p.call, i)) }},
			{"one event of the provider's stream is larger than 4 MiB", func(int) string { return filler }},
			{"one event of the provider's stream is larger than 4 MiB", func(int) string { return "data: " + filler + "\n" }},
			{"stream is larger than 64 MiB", func(int) string { return "event: ping\n" + frames(filler) }},
		} {
			f := p.raw(t, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				for i := 0; r.Context().Err() == nil; i++ {
					sendRaw(w, c.next(i))
				}
			})
			lasting.check(t, f.failure(), c.message)
		}
	})
}

// costOfOpenStream holds streams open and gives the bytes of heap and stack that each takes,
// the fake server's side included.
func costOfOpenStream(t testing.TB, p protocol, streams, promptBytes int) int {
	f := p.raw(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		send(w, p.say("Hi"))
		<-r.Context().Done()
	})
	f.req.System = strings.Repeat("x", promptBytes)
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the sync.Pools.
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc + stats.StackInuse)
	}

	before := inUse()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	started := make(chan error, 2*streams)
	for range streams {
		running.Go(func() {
			_, err := f.model.Complete(ctx, f.req, func(text string) {
				if text != "" {
					started <- nil
				}
			})
			started <- err
		})
		require.NoError(t, <-started)
	}
	return (inUse() - before) / streams
}

func TestAnOpenStreamDoesNotKeepItsRequest(t *testing.T) {
	const promptBytes = 512 << 10
	eachProtocol(t, func(t *testing.T, p protocol) {
		assert.Less(t, costOfOpenStream(t, p, 10, promptBytes), promptBytes/2)
	})
}

func BenchmarkOpenStreams(b *testing.B) {
	for _, p := range protocols {
		b.Run(p.name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(costOfOpenStream(b, p, 1000, 100<<10)), "B/stream")
			}
		})
	}
}

func BenchmarkComplete(b *testing.B) {
	for _, p := range protocols {
		for _, deltas := range []int{1, 1000} {
			b.Run(fmt.Sprintf("%s/deltas=%d", p.name, deltas), func(b *testing.B) {
				stream := strings.Repeat(frames(p.say("word ")), deltas) + frames(p.closing)
				f := p.inMemory(b, func(w http.ResponseWriter, _ *http.Request) { sendRaw(w, stream) })
				b.ReportAllocs()
				for b.Loop() {
					f.reply()
				}
			})
		}
	}
}

// Any stream, however disordered, gives a classed failure or a reply that can be sent back.
func TestScrambledStreams(t *testing.T) {
	events := append([]string{
		chat.say("Hi"), chat.closing, `{"choices":[{"finish_reason":"length"}]}`,
		deltas(`{"id":"a","function":{"name":"f","arguments":{}},"extra_content":{}}`, `{"index":3}`),
		`{"type":"error","error":{"code":429,"message":"` + testKey + `"}}`,
	}, thinkingAnswer...)
	odd := []string{`:null`, `:-1`, `:0`, `:""`, `:"x"`, `:{}`, `:[]`, `:[null]`, `:`}
	value := regexp.MustCompile(`:("[^"]*"|\d+|\{\})`)
	eachProtocol(t, func(t *testing.T, p protocol) {
		random := rand.New(rand.NewPCG(1, 2))
		scramble := func(kept string) string {
			if random.IntN(15) == 0 {
				return odd[random.IntN(len(odd))]
			}
			return kept
		}
		replies := 0
		for range 2000 {
			var stream []string
			for range random.IntN(8) {
				stream = append(stream, value.ReplaceAllStringFunc(events[random.IntN(len(events))], scramble))
			}
			f := p.inMemory(t, func(w http.ResponseWriter, _ *http.Request) { send(w, append(stream, p.closing)...) })
			reply, err := f.complete()
			if err != nil {
				require.NotEmpty(t, f.failure().Message, stream)
				continue
			}
			replies++
			require.Equal(t, reply.Stop == core.StopTools, len(reply.Calls) > 0, stream)
			f.follow(reply)
			require.Equal(t, reply.Text, f.reply().Text, stream)
		}
		assert.Greater(t, replies, 100)
	})
}
