package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellingsOfOneSchedule(t *testing.T) {
	for clean, typed := range map[string][]string{
		"0 9 * * 1-5":   {"0 0 9 ? * MON-FRI", "\uFEFF 0\t9\u00a0* *  mon–Fri\r\n", "“0 9 * * Monday-Friday”", "00 09 * * 1-5"},
		"0 9 * * 2,4":   {"0 9 * * tues, Thursday", "0 9 * * 2 ,4"},
		"0 0 * * 0":     {"@Weekly", "0 0 * * 7"},
		"0 0 l 7,9 *":   {"0 0 L July,Sept *"},
		"0 0 * * fri#L": {"0 0 * * 5L", "0 0 * * 5#l"},
	} {
		for _, expr := range typed {
			assert.Equal(t, mustParse(t, clean, ""), mustParse(t, expr, ""), expr)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for want, exprs := range map[string][]string{
		"never fires":              {"0 9 31 6 *", "0 9 30 2 *", "0 0 31W feb,apr *", "0 0 L-30 2 *"},
		"timezone field":           {"CRON_TZ=UTC", "TZ=UTC 0 9 * * *", "cron_tz=Europe/Warsaw @daily"},
		"@every counts":            {"@every 1ms", "@EVERY 5m"},
		"@reboot names no time":    {"@reboot"},
		"is not a shorthand":       {"@manual", "@daily 9", "@"},
		"expected 5 fields":        {"", "* * * *", "0 0 9 * * * 2027", "daily"},
		"step in the minute":       {"*/90 * * * *", "0-5/10 * * * *"},
		"step in the hour":         {"0 */36 * * *"},
		"the minute field":         {"60 * * * *", "*/0 * * * *", "*-5 * * * *", "1,,2 * * * *", "H * * * *", "*/-1 * * * *"},
		`hour field "24"`:          {"0 24 * * *"},
		"the day of month field":   {"0 0 0 * *", "0 0 32 * *"},
		"the month field":          {"0 0 1 13 *"},
		"the weekday field":        {"0 0 * * 8", "0 0 * * 1#6", "0 0 * * L", "0 0 * * someday"},
		"there is no year field":   {"0 9 * * ? *", "0 9 * * * 2027"},
		"the most allowed is 1000": {strings.Repeat("1,", maxText) + "1 * * * *"},
	} {
		for _, expr := range exprs {
			_, err := Parse(expr, "")
			require.ErrorContains(t, err, want, expr)
			assert.NotErrorIs(t, err, ErrZone)
		}
	}
}

func TestLoadZone(t *testing.T) {
	typed := map[string]string{"": "UTC", " \n": "UTC", " america / new york ": "America/New_York"}
	for _, name := range zoneNames {
		typed[strings.ToUpper(name)] = name
	}
	for name, want := range typed {
		loc, err := LoadZone(name)
		if name == "EST" || name == "MST" {
			require.ErrorContains(t, err, "an abbreviation")
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want, loc.String())
	}
}

func TestZoneErrors(t *testing.T) {
	for zone, want := range map[string]string{
		"Mars/Base": `unknown time zone "Mars/Base"`, "Local": "server's own zone", "localtime": "IANA", "../UTC": "IANA",
		"Warsaw": "did you mean Europe/Warsaw?", "Europe/Warsow": "did you mean Europe/Warsaw?",
		"UTC+2": "an offset", "PST": "an abbreviation", strings.Repeat("x", 1<<20): "IANA",
	} {
		_, err := Parse("@daily", zone)
		require.ErrorIs(t, err, ErrZone)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, expr := range []string{"30 2 * * *", "*/7 1-5,9 22-2 L-3,15W jan-jun 5L,1#2", "@hourly", "CRON_TZ=UTC"} {
		f.Add(expr, uint16(400), uint32(1.8e9))
	}
	f.Fuzz(func(t *testing.T, expr string, zone uint16, at uint32) {
		s, err := Parse(expr, zoneNames[int(zone)%len(zoneNames)])
		if err != nil {
			require.NotErrorIs(t, err, ErrZone)
			return
		}
		after := time.Unix(int64(at), 0)
		next := s.Next(after)
		require.True(t, next.After(after))
		count, last := s.Span(after, next)
		assert.Equal(t, 1, count)
		assert.Equal(t, next, last)
	})
}
