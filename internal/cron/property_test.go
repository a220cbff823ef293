package cron

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// column is one field of an expression together with its meaning, so the reference parses nothing.
type column struct {
	text string
	has  func(int) bool
}

// randomColumn favours the values round near, where the clock changes.
func randomColumn(r *rand.Rand, low, high, near int) column {
	a := min(max(near+r.IntN(3)-1, low), high)
	b := a + r.IntN(high-a+1)
	step := 2 + r.IntN((high-low)/2)
	return []column{
		{"*", func(int) bool { return true }},
		{fmt.Sprint("*/", step), func(n int) bool { return (n-low)%step == 0 }},
		{fmt.Sprint(a), func(n int) bool { return n == a }},
		{fmt.Sprint(a, ",", b), func(n int) bool { return n == a || n == b }},
		{fmt.Sprint(a, "-", b), func(n int) bool { return a <= n && n <= b }},
	}[r.IntN(5)]
}

type reference struct{ minute, hour, day, weekday column }

func (ref reference) names(wall time.Time) bool {
	onDay, onWeekday := ref.day.has(wall.Day()), ref.weekday.has(int(wall.Weekday()))
	date := onDay || onWeekday
	if ref.day.text == "*" || ref.weekday.text == "*" {
		date = onDay && onWeekday
	}
	return date && ref.hour.has(wall.Hour()) && ref.minute.has(wall.Minute())
}

// ticks watches the zone's clock minute by minute.
func (ref reference) ticks(loc *time.Location, from, to time.Time) (ticks []time.Time) {
	shows := func(t time.Time) time.Time {
		_, offset := t.In(loc).Zone()
		return t.Add(time.Duration(offset) * time.Second)
	}
	latest := shows(from)
	for t := from.Add(time.Minute); !t.After(to); t = t.Add(time.Minute) {
		wall, fires := shows(t), false
		for latest.Before(wall) {
			latest = latest.Add(time.Minute)
			fires = fires || ref.names(latest)
		}
		if strings.HasPrefix(ref.hour.text, "*") {
			fires = ref.names(wall)
		}
		if fires {
			ticks = append(ticks, t)
		}
	}
	return ticks
}

// changes gives the starts of the UTC hours in which the zone's offset changes during a year.
func changes(loc *time.Location, year int) (found []time.Time) {
	offset := func(t time.Time) int {
		_, seconds := t.In(loc).Zone()
		return seconds
	}
	for t := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); t.Year() == year; t = t.Add(time.Hour) {
		if offset(t) != offset(t.Add(time.Hour)) {
			found = append(found, t)
		}
	}
	return found
}

func TestAgainstAWatchedClock(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, zone := range []string{
		"Europe/Warsaw", "Europe/Dublin", "America/New_York", "America/Santiago", "America/Havana", "America/St_Johns",
		"America/Nuuk", "America/Sao_Paulo", "America/Caracas", "Atlantic/Azores", "Africa/Cairo", "Africa/Casablanca",
		"Asia/Gaza", "Asia/Tehran", "Asia/Pyongyang", "Australia/Lord_Howe", "Pacific/Chatham", "Pacific/Apia",
		"Pacific/Kwajalein", "Antarctica/Troll", "Antarctica/Casey",
	} {
		loc, err := LoadZone(zone)
		require.NoError(t, err)
		var moments []time.Time
		for _, year := range []int{1993, 2011, 2016, 2018, 2027, 2044} {
			moments = append(moments, changes(loc, year)...)
		}
		require.NotEmpty(t, moments, zone)
		for _, moment := range append(moments, utc(t, "2044-12-31T00:00")) {
			for range 6 {
				checkRound(t, r, loc, moment)
			}
		}
	}
}

func checkRound(t *testing.T, r *rand.Rand, loc *time.Location, moment time.Time) {
	t.Helper()
	local := moment.In(loc)
	ref := reference{
		randomColumn(r, 0, 59, 15*r.IntN(4)), randomColumn(r, 0, 23, (local.Hour()+r.IntN(2))%24),
		randomColumn(r, 1, 31, local.Day()), randomColumn(r, 0, 6, int(local.Weekday())),
	}
	expr := strings.Join([]string{ref.minute.text, ref.hour.text, ref.day.text, "*", ref.weekday.text}, " ")
	s := mustParse(t, expr, loc.String())
	from, to := moment.Add(-26*time.Hour), moment.Add(26*time.Hour)
	want := ref.ticks(loc, from, to)
	where := fmt.Sprint(expr, " in ", loc, " round ", moment)

	var got []time.Time
	for next := s.Next(from); !next.After(to); next = s.Next(next) {
		got = append(got, next)
	}
	require.Equal(t, want, got, where)

	// Start at any second near the change, as a restart would.
	for range 10 {
		a := moment.Add(time.Duration(r.IntN(4*hour)-hour) * time.Second)
		b := a.Add(time.Duration(r.IntN(20*hour)) * time.Second)
		var wantCount int
		var wantLast time.Time
		for _, tick := range want {
			if tick.After(a) && !tick.After(b) {
				if wantCount++; wantCount == 1 {
					require.Equal(t, tick, s.Next(a), where)
				}
				wantLast = tick
			}
		}
		count, last := s.Span(a, b)
		require.Equal(t, wantCount, count, where)
		require.Equal(t, wantLast, last, where)
	}
}

func TestSpanAgreesWithNextOverMonths(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, expr := range []string{"*/20 59 1,2 * * 0", "5,6 0 */5 L,1W * *", "0 2 * 3,10 0#L", "0 0 29 2 *", "15 23-3 * * 6,7"} {
		for range 20 {
			zone := zoneNames[r.IntN(len(zoneNames))]
			s, from := mustParse(t, expr, zone), time.Unix(r.Int64N(3e9), 0)
			to := from.AddDate(0, r.IntN(30), 0)
			var wantCount int
			var wantLast time.Time
			for next := s.Next(from); !next.After(to); next = s.Next(next) {
				wantCount, wantLast = wantCount+1, next
			}
			count, last := s.Span(from, to)
			require.Equal(t, wantCount, count, "%s in %s from %s", expr, zone, from)
			require.Equal(t, wantLast, last)
		}
	}
}
