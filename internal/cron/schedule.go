package cron

import "time"

// endOfTime is the start of the year 10000, which RFC 3339 cannot write. Ticks lie between 1970 and it.
const endOfTime = 253402300800

// Schedule is a cron expression in a zone. It never changes and may be shared.
//
// An expression whose hour field starts with * follows real time across clock changes. Any other
// names wall-clock times: a repeated time fires at its first occurrence, and the times inside a
// gap fire once, as the gap ends.
type Schedule struct {
	calendar calendar
	clock    clock
}

// Next gives the first tick later than after, in UTC, or the zero time if there is none.
func (s *Schedule) Next(after time.Time) time.Time {
	from := secondAfter(after)
	for w := range s.clock.windows(from, min(from+searchYears*366*day, endOfTime)) {
		if reading := s.calendar.first(w.from); reading < w.to {
			return w.instant(reading)
		}
	}
	return time.Time{}
}

// Span counts the ticks in (from, to] and gives the last of them, in UTC, or the zero time.
// Its cost grows with the number of days, not of ticks.
func (s *Schedule) Span(from, to time.Time) (count int, last time.Time) {
	for w := range s.clock.windows(secondAfter(from), secondAfter(to)) {
		n, reading := s.calendar.count(w.from, w.to)
		if n == 0 {
			continue
		}
		if w.gap {
			n = 1
		}
		count, last = count+int(n), w.instant(reading)
	}
	return count, last
}

func secondAfter(t time.Time) int64 { return min(max(t.Unix(), -1), endOfTime-1) + 1 }
