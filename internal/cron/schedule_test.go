package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// utc reads a time in UTC, whose seconds may be left out.
func utc(tb testing.TB, text string) time.Time {
	tb.Helper()
	if strings.Count(text, ":") == 1 {
		text += ":00"
	}
	t, err := time.Parse(time.RFC3339, text+"Z")
	require.NoError(tb, err)
	return t
}

func mustParse(tb testing.TB, expr, zone string) *Schedule {
	tb.Helper()
	s, err := Parse(expr, zone)
	require.NoError(tb, err, expr)
	return s
}

func TestNext(t *testing.T) {
	const newYork, warsaw, lordHowe = "America/New_York", "Europe/Warsaw", "Australia/Lord_Howe"
	// Times holds the start and then each tick.
	for name, c := range map[string]struct{ expr, zone, times string }{
		"repeat":               {"30 2 * * *", warsaw, "2027-10-30T12:00 2027-10-31T00:30 2027-11-01T01:30"},
		"repeat, from within":  {"30 2 * * *", warsaw, "2027-10-31T01:10 2027-11-01T01:30"},
		"repeat, New York":     {"30 1 * * *", newYork, "2027-11-07T00:00 2027-11-07T05:30 2027-11-08T06:30"},
		"repeat, two times":    {"0,30 1 * * *", newYork, "2027-11-07T00:00 2027-11-07T05:00 2027-11-07T05:30 2027-11-08T06:00"},
		"repeat, real time":    {"0 * * * *", newYork, "2027-11-07T04:30 2027-11-07T05:00 2027-11-07T06:00 2027-11-07T07:00"},
		"repeat, shorthand":    {"@hourly", newYork, "2027-11-07T04:30 2027-11-07T05:00 2027-11-07T06:00"},
		"repeat, named hours":  {"0 0-23 * * *", newYork, "2027-11-07T04:30 2027-11-07T05:00 2027-11-07T07:00"},
		"gap":                  {"15 2 * * *", warsaw, "2027-03-27T12:00 2027-03-28T01:00 2027-03-29T00:15"},
		"gap, New York":        {"30 2 * * *", newYork, "2027-03-14T06:59:59 2027-03-14T07:00 2027-03-15T06:30"},
		"gap and its end":      {"0,30 2,3 * * *", warsaw, "2027-03-28T00:00 2027-03-28T01:00 2027-03-28T01:30"},
		"gap, real time":       {"30 */2 * * *", warsaw, "2027-03-28T00:00 2027-03-28T02:30"},
		"gap at midnight":      {"0 0 * * *", "America/Santiago", "2027-09-04T12:00 2027-09-05T04:00 2027-09-06T03:00"},
		"gap of a day":         {"0 9 * * *", "Pacific/Apia", "2011-12-29T20:00 2011-12-30T10:00 2011-12-30T19:00"},
		"half hour back":       {"0 9 * * *", lordHowe, "2027-04-03T00:00 2027-04-03T22:30 2027-04-04T22:30"},
		"half hour forward":    {"0 9 * * *", lordHowe, "2027-10-02T00:00 2027-10-02T22:00 2027-10-03T22:00"},
		"end of a leap year":   {"0 9 * * *", warsaw, "2040-12-30T12:00 2040-12-31T08:00 2041-01-01T08:00"},
		"day or weekday":       {"0 9 13 * 5", "", "2027-01-07T00:00 2027-01-08T09:00 2027-01-13T09:00 2027-01-15T09:00"},
		"7 is Sunday":          {"0 0 * * 5-7", "", "2027-01-01T12:00 2027-01-02T00:00 2027-01-03T00:00 2027-01-08T00:00"},
		"wrapping range":       {"0 23-1 * * *", "", "2027-01-01T12:00 2027-01-01T23:00 2027-01-02T00:00 2027-01-02T01:00 2027-01-02T23:00"},
		"last day":             {"0 0 L * *", "", "2028-02-01T00:00 2028-02-29T00:00 2028-03-31T00:00"},
		"nearest working day":  {"0 0 15W * *", "", "2027-05-01T00:00 2027-05-14T00:00"},
		"second Monday":        {"0 0 * * 1#2", "", "2027-01-01T00:00 2027-01-11T00:00 2027-02-08T00:00"},
		"29 February":          {"0 0 29 2 *", warsaw, "2096-03-01T00:00 2104-02-28T23:00"},
		"fifth February day":   {"0 0 * 2 0#5", "", "2088-03-01T00:00 2128-02-29T00:00"},
		"seconds and fraction": {"*/20 * * * * *", "", "2027-01-01T00:00:19.999 2027-01-01T00:00:20 2027-01-01T00:00:40"},
		"the zero time":        {"@yearly", "", "0001-01-01T00:00 1970-01-01T00:00"},
	} {
		t.Run(name, func(t *testing.T) {
			s, times := mustParse(t, c.expr, c.zone), strings.Fields(c.times)
			for i, want := range times[1:] {
				assert.Equal(t, utc(t, want), s.Next(utc(t, times[i])))
			}
			count, last := s.Span(utc(t, times[0]), utc(t, times[len(times)-1]))
			assert.Equal(t, len(times)-1, count)
			assert.Equal(t, utc(t, times[len(times)-1]), last)
		})
	}
}

func TestNoTickAfterTheYear9999(t *testing.T) {
	assert.Zero(t, mustParse(t, "@yearly", "").Next(utc(t, "9999-06-01T00:00")))
}

func TestSpan(t *testing.T) {
	for _, c := range []struct {
		expr, from, to, last string
		count                int
	}{
		{"0 7 * * *", "2027-01-04T05:59", "2027-01-04T06:04", "2027-01-04T06:00", 1},
		{"*/5 * * * *", "2027-01-04T10:01", "2027-01-04T10:31", "2027-01-04T10:30", 6},
		{"* * * * * *", "2027-01-01T00:00", "2028-01-01T00:00", "2028-01-01T00:00", 365 * day},
		{"* * 0-23 * * *", "2027-01-01T00:00", "2028-01-01T00:00", "2028-01-01T00:00", 365*day - hour},
		{"0 7 * * *", "2027-01-04T06:00", "2027-01-05T05:59:59.9", "0001-01-01T00:00", 0},
		{"* * * * *", "2027-01-05T00:00", "2027-01-04T00:00", "0001-01-01T00:00", 0},
	} {
		count, last := mustParse(t, c.expr, "Europe/Warsaw").Span(utc(t, c.from), utc(t, c.to))
		assert.Equal(t, c.count, count, c)
		assert.Equal(t, utc(t, c.last), last, c)
	}
}

func BenchmarkParseAndNext(b *testing.B) {
	now := utc(b, "2027-03-27T12:00")
	for b.Loop() {
		s, err := Parse("*/15 9-17 * * MON-FRI", "Europe/Warsaw")
		if err != nil {
			b.Fatal(err)
		}
		s.Next(now)
	}
}

func BenchmarkSpanOfAYearOfSeconds(b *testing.B) {
	s, from := mustParse(b, "* * * * * *", "Europe/Warsaw"), utc(b, "2027-01-01T00:00")
	for b.Loop() {
		s.Span(from, from.AddDate(1, 0, 0))
	}
}
