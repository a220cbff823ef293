package cron

import (
	"math"
	"math/bits"
	"time"

	gocron "github.com/netresearch/go-cron"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	never  = math.MaxInt64
)

// calendar is the set of wall-clock readings that an expression names. A reading is the seconds
// since 1970 of the same date and time in UTC, where every day is as long as any other.
type calendar struct {
	// midnights fires at the start of each matching day.
	midnights               *gocron.SpecSchedule
	hours, minutes, seconds bitset
}

// newCalendar takes over spec. The times of day become bit sets, which can be counted.
func newCalendar(spec *gocron.SpecSchedule) calendar {
	const values = 1<<60 - 1 // the parser marks a * in the top bit
	c := calendar{spec, bitset(spec.Hour & values), bitset(spec.Minute & values), bitset(spec.Second & values)}
	spec.Hour, spec.Minute, spec.Second, spec.Location = 1, 1, 1, time.UTC
	return c
}

// firstDay gives the first matching day that starts at or after from, or never.
func (c calendar) firstDay(from int64) int64 {
	next := c.midnights.Next(time.Unix(from-1, 0).UTC())
	if next.IsZero() {
		return never
	}
	return next.Unix()
}

// first gives the first reading at or after from, or never.
func (c calendar) first(from int64) int64 {
	for start := c.firstDay(midnight(from)); start != never; start = c.firstDay(start + day) {
		if n := c.before(from - start); n < c.before(day) {
			return start + c.nth(n)
		}
	}
	return never
}

// count gives the number of readings in [from, to) and the last of them, in a step per day.
func (c calendar) count(from, to int64) (count, last int64) {
	var lastDay, lastPlace int64
	for start := midnight(from); start < to; start += day {
		if start = c.firstDay(start); start >= to {
			break
		}
		if skipped, upTo := c.before(from-start), c.before(to-start); upTo > skipped {
			count, lastDay, lastPlace = count+upTo-skipped, start, upTo-1
		}
	}
	return count, lastDay + c.nth(lastPlace)
}

// before counts a matching day's readings in its first elapsed seconds.
func (c calendar) before(elapsed int64) int64 {
	elapsed = min(max(elapsed, 0), day)
	h, m, s := elapsed/hour, elapsed%hour/minute, elapsed%minute
	n := c.hours.below(h) * c.minutes.size() * c.seconds.size()
	if c.hours.has(h) {
		n += c.minutes.below(m) * c.seconds.size()
		if c.minutes.has(m) {
			n += c.seconds.below(s)
		}
	}
	return n
}

// nth gives the time of day of a matching day's reading number n, from 0.
func (c calendar) nth(n int64) int64 {
	n, s := n/c.seconds.size(), n%c.seconds.size()
	h, m := n/c.minutes.size(), n%c.minutes.size()
	return c.hours.nth(h)*hour + c.minutes.nth(m)*minute + c.seconds.nth(s)
}

func midnight(reading int64) int64 { return reading - (reading%day+day)%day }

type bitset uint64

func (b bitset) size() int64 { return int64(bits.OnesCount64(uint64(b))) }

func (b bitset) has(n int64) bool { return b>>n&1 == 1 }

func (b bitset) below(n int64) int64 { return (b & (1<<n - 1)).size() }

func (b bitset) nth(n int64) int64 {
	for range n {
		b &= b - 1
	}
	return int64(bits.TrailingZeros64(uint64(b)))
}
