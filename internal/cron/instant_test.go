package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseInstant(t *testing.T) {
	for want, texts := range map[string][]string{
		"2027-01-14T08:30": {
			"2027-01-14T08:30:00Z", " 2027-01-14t08:30z\r\n", "2027-01-14 08:30 UTC", "2027-01-14T09:30:00+01:00",
			"2027-01-14 14:00 +0530", "2027-01-14 03:30-05", "2027-01-14 10:30 GMT+2", "2027-01-14T09:30", "“2027/1/14  9:30”",
			"2027–01–14 9:30 AM", "14 January 2027, 09:30", "Jan 14, 2027 at 9:30am",
		},
		"2027-01-14T20:00":       {"2027-01-14 9pm"},
		"2027-01-13T23:00":       {"2027-01-14", "14 jan 2027"},
		"2027-01-14T08:30:05.25": {"2027-01-14T08:30:05.250Z", "2027-01-14 09:30:05,25"},
		"2027-03-28T01:00":       {"2027-03-28 02:15", "2027-03-28 02:59:59.5", "2027-03-28 03:00"},
		"2027-10-31T00:30":       {"2027-10-31 02:30"},
		"2027-10-31T02:00":       {"2027-10-31 03:00"},
	} {
		for _, text := range texts {
			at, err := ParseInstant(text, "europe/warsaw")
			require.NoError(t, err)
			assert.Equal(t, utc(t, want), at, text)
		}
	}
	at, err := ParseInstant("2027-01-14", "")
	require.NoError(t, err)
	assert.Equal(t, utc(t, "2027-01-14T00:00"), at)
}

func TestParseInstantErrors(t *testing.T) {
	for want, texts := range map[string][]string{
		"ambiguous":            {"03/04/2027", "3.4.2027 09:00", "03-04-27"},
		"is not a date":        {"", "tomorrow", "2027-02-30", "1800000000", "09:30", "2027-01-14 09:30 EST", "1969-12-31"},
		"no valid time of day": {"2027-01-14 25:00", "2027-01-14 9", "2027-01-14 13:00pm"},
		"no valid offset":      {"2027-01-14 09:30+25:00", "2027-01-14 09:30+01:75"},
		"too long":             {strings.Repeat("1", maxText+1)},
	} {
		for _, text := range texts {
			_, err := ParseInstant(text, "")
			assert.ErrorContains(t, err, want, text)
		}
	}
	_, err := ParseInstant("2027-01-14", "Mars/Base")
	assert.ErrorIs(t, err, ErrZone)
}

func FuzzParseInstant(f *testing.F) {
	f.Add("2027-03-28T02:15:00.5+01:00")
	f.Add("Jan 14, 2027 at 9pm")
	f.Fuzz(func(t *testing.T, text string) {
		at, err := ParseInstant(text, "Europe/Warsaw")
		if err != nil {
			return
		}
		again, err := ParseInstant(at.Format(time.RFC3339Nano), "")
		require.NoError(t, err)
		assert.Equal(t, at, again)
	})
}
