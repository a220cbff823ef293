package cron

import (
	"iter"
	"math"
	"time"
)

// longestShift exceeds every clock change on record; the largest moved a zone by one day.
const longestShift = 2 * day

// clock turns wall-clock readings into instants. Both are in seconds since 1970.
type clock struct {
	zone *time.Location
	// realTime makes a repeated reading fire twice and a skipped one not at all. Otherwise each
	// fires once: at the first instant when the clock shows it or has passed it.
	realTime bool
}

// window is the readings in [from, to), which share an offset from UTC.
type window struct {
	from, to, offset int64
	// gap says that the clock jumped to the last reading, so all of them are one instant.
	gap bool
}

func (w window) instant(reading int64) time.Time {
	if w.gap {
		reading = w.to - 1
	}
	return time.Unix(reading-w.offset, 0).UTC()
}

// windows yields, in the order of time, the readings that fire at the instants in [from, to).
func (c clock) windows(from, to int64) iter.Seq[window] {
	return func(yield func(window) bool) {
		// The walk starts early to learn which readings the clock has shown already.
		unseen := int64(math.MinInt64)
		for start := from - longestShift; start < to; {
			offset, end := c.period(start)
			w := window{from: max(start, from) + offset, to: min(end, to) + offset, offset: offset}
			if !c.realTime {
				if start >= from && unseen < w.from {
					w.from++
					if !yield(window{unseen, w.from, offset, true}) {
						return
					}
				}
				w.from = max(w.from, unseen)
			}
			if w.from < w.to && !yield(w) {
				return
			}
			start, unseen = end, max(unseen, w.to)
		}
	}
}

// period gives the offset at an instant, and a later instant up to which that offset holds.
func (c clock) period(at int64) (offset, end int64) {
	t := time.Unix(at, 0).In(c.zone)
	_, seconds := t.Zone()
	switch _, bound := t.ZoneBounds(); {
	case bound.IsZero():
		end = never
	case bound.After(t):
		end = bound.Unix()
	default:
		// Past a zone's listed changes, ZoneBounds ends a leap year a day early.
		end = midnight(at) + day
	}
	return int64(seconds), end
}
