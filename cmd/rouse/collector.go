package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Between collections the heap grows by this share of what is live, plus this room. Go would let it double,
// which wastes memory on many open streams, and collects a small heap too often.
const (
	growthPercent = 30
	growthRoom    = 10 << 20
)

// paceCollector sets the next collection's goal, now and after each collection, unless GOGC does.
func paceCollector(struct{}) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent + int(100*growthRoom/max(live[0].Value.Uint64(), 4<<20)))
	runtime.AddCleanup(new(*int), paceCollector, struct{}{})
}
