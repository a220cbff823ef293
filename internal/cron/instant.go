package cron

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// instantShape splits tidied text into date, time of day, am or pm, and offset.
	instantShape = regexp.MustCompile(`^(.+?)(?:(?:t|,? at |,? )(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|\d\d?) ?([ap]m)? ?` +
		`(z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)?)?$`)
	// yearLast matches dates that Europe and America read differently.
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d`)

	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2",
		"2 January 2006", "2 Jan 2006", "January 2 2006", "Jan 2 2006",
	}
	timeLayouts = []string{"15:04:05", "15:04", "3:04:05pm", "3:04pm", "3pm"}
)

// ParseInstant reads a point in time and gives it in UTC. Text without an offset is read in zone,
// by the rules of a wall-clock Schedule, and a date alone means the start of that day.
// A fault in the zone wraps ErrZone.
func ParseInstant(text, zone string) (time.Time, error) {
	loc, err := LoadZone(zone)
	if err != nil {
		return time.Time{}, err
	}
	refuse := func(problem string) (time.Time, error) {
		return time.Time{}, fmt.Errorf("%s %s; write it as in 2027-03-14T09:30:00Z or 2027-03-14 09:30", quote(text), problem)
	}
	if len(text) > maxText {
		return refuse("is too long")
	}
	tidied := strings.Join(strings.Fields(tidy(text)), " ")
	if yearLast.MatchString(tidied) {
		return refuse("is ambiguous, since countries order day and month differently")
	}
	parts := instantShape.FindStringSubmatch(tidied)
	if parts == nil {
		return refuse("is not a date")
	}
	date, ok := parseAny(dateLayouts, strings.ReplaceAll(parts[1], ",", ""))
	if !ok {
		return refuse("is not a date that exists, with an optional time and offset")
	}
	if parts[2] != "" {
		t, ok := parseAny(timeLayouts, parts[2]+parts[3])
		if !ok {
			return refuse("has no valid time of day")
		}
		date = time.Date(date.Year(), date.Month(), date.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	}
	var at time.Time
	if parts[4] == "" {
		at = firstShowing(date, loc)
	} else if offset, ok := parseOffset(parts[4]); ok {
		at = date.Add(-offset)
	} else {
		return refuse("has no valid offset")
	}
	if at.Unix() < 0 || at.Unix() >= endOfTime {
		return refuse("is not a date in the years 1970 to 9999")
	}
	return at, nil
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// parseOffset reads what instantShape matched: z, utc, +2, -0530 or gmt+05:30.
func parseOffset(text string) (time.Duration, bool) {
	text = strings.TrimLeft(text, "zutcgm")
	if text == "" {
		return 0, true
	}
	digits := strings.ReplaceAll(text[1:], ":", "")
	if len(digits) <= 2 {
		digits += "00"
	}
	n, err := strconv.Atoi(digits)
	offset := time.Duration(n/100)*time.Hour + time.Duration(n%100)*time.Minute
	if text[0] == '-' {
		offset = -offset
	}
	return offset, err == nil && n/100 < 24 && n%100 < 60
}

// firstShowing gives the first instant when the zone's clock shows, or has passed, the date and
// time that wall has in UTC. time.Date leaves that choice open.
func firstShowing(wall time.Time, zone *time.Location) (at time.Time) {
	reading := wall.Unix()
	for w := range (clock{zone: zone}).windows(reading-longestShift, reading+longestShift) {
		if reading < w.to {
			if at = w.instant(reading); !w.gap || reading == w.to-1 {
				at = at.Add(time.Duration(wall.Nanosecond()))
			}
			break
		}
	}
	return at
}
