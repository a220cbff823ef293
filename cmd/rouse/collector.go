package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Between collections the heap grows by a share of what is live, plus some room. Go would let it double,
// which wastes memory on many open streams, and collects a small heap too often under load.
const (
	growthPercent = 30
	leastRoom     = 512 << 10
	mostRoom      = 10 << 20
	// The room doubles after a cycle shorter than this, and halves after a longer one.
	busyCycle = 100 * time.Millisecond
)

// pace is the room that the collector was last given, and when.
type pace struct {
	room uint64
	set  time.Time
}

// paceCollector sets the next collection's goal, now and after each collection, unless GOGC does.
func paceCollector(last pace) {
	if os.Getenv("GOGC") != "" {
		return
	}
	next := pace{max(last.room/2, leastRoom), time.Now()}
	if next.set.Sub(last.set) < busyCycle {
		next.room = min(2*last.room, mostRoom)
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent + int(100*next.room/max(live[0].Value.Uint64(), 4<<20)))
	runtime.AddCleanup(new(*int), paceCollector, next)
}
