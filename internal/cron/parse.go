// Package cron reads schedules and instants, and says when a schedule fires. It does no I/O
// beyond loading zones.
//
// The expression is matched against wall-clock readings, which know no zone (calendar.go).
// Turning readings into instants across clock changes is a separate step (clock.go).
package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gocron "github.com/netresearch/go-cron"
)

// searchYears exceeds the longest wait for a day that does come: a fifth Monday in February
// takes 40 years across 2100.
const searchYears = 50

var parser = gocron.MustNewParser(gocron.Second | gocron.Minute | gocron.Hour | gocron.Dom | gocron.Month | gocron.Dow |
	gocron.Extended | gocron.DowOrDom).WithMaxSearchYears(searchYears)

// The places of the six fields.
const (
	secondField = iota
	minuteField
	hourField
	dayField
	monthField
	weekdayField
	fieldCount
)

var fieldHelp = [fieldCount]struct{ name, values string }{
	{"second", "0-59"},
	{"minute", "0-59"},
	{"hour", "0-23"},
	{"day of month", "1-31, L, L-2, LW or 15W"},
	{"month", "1-12 or JAN-DEC"},
	{"weekday", "0-7 (0 and 7 are Sunday), SUN-SAT, MON#2 or FRI#L"},
}

// shorthands are expanded here because the clock-change rules depend on the hour field's text.
var shorthands = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

// longNames shortens the names of months and weekdays to the three letters that the parser knows.
var longNames = func() *strings.Replacer {
	var pairs []string
	add := func(name string) { pairs = append(pairs, strings.ToLower(name), strings.ToLower(name[:3])) }
	for month := time.January; month <= time.December; month++ {
		add(month.String())
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		add(day.String())
	}
	for _, name := range []string{"sept", "tues", "thurs", "thur"} {
		add(name)
	}
	return strings.NewReplacer(pairs...)
}()

// Parse reads a cron expression of five fields, or six with leading seconds, for the named zone.
// A fault in the zone wraps ErrZone.
func Parse(expr, zone string) (*Schedule, error) {
	fields, err := splitFields(expr)
	if err != nil {
		return nil, err
	}
	typed := len(fields)
	if typed < fieldCount {
		fields = slices.Insert(fields, secondField, "0")
	}
	spec, ok := parseFields([fieldCount]string(fields))
	if !ok {
		return nil, explain(fields, typed)
	}
	cal := newCalendar(spec)
	if cal.firstDay(0) == never {
		return nil, fmt.Errorf("the schedule never fires: month %s has no day %s", quote(fields[monthField]), quote(fields[dayField]))
	}
	loc, err := LoadZone(zone)
	if err != nil {
		return nil, err
	}
	return &Schedule{cal, clock{loc, fields[hourField][0] == '*'}}, nil
}

func splitFields(expr string) ([]string, error) {
	if len(expr) > maxText {
		return nil, fmt.Errorf("the expression has %d bytes; the most allowed is %d", len(expr), maxText)
	}
	text := tidy(expr)
	switch {
	case strings.Contains(text, "tz="):
		return nil, errors.New("the expression cannot name a zone with CRON_TZ= or TZ=; put the zone in the timezone field")
	case strings.HasPrefix(text, "@every"):
		return nil, errors.New(`@every counts from a start that restarts would move; name the times, as in "*/15 * * * *" for every 15 minutes`)
	case text == "@reboot":
		return nil, errors.New(`@reboot names no time; use a one-off trigger, or an expression such as "0 9 * * *"`)
	case strings.HasPrefix(text, "@"):
		if text = shorthands[text]; text == "" {
			return nil, fmt.Errorf("%s is not a shorthand; use @hourly, @daily, @weekly, @monthly or @yearly on its own", quote(expr))
		}
	}
	// Were "mon, fri" two fields, every other field would move one place.
	text = strings.Join(strings.Fields(text), " ")
	fields := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(text, ", ", ","), " ,", ","))
	if len(fields) != fieldCount-1 && len(fields) != fieldCount {
		return nil, fmt.Errorf(`expected 5 fields (minute, hour, day of month, month, weekday) or 6 with seconds first, `+
			`as in "0 9 * * MON-FRI", but found %d`, len(fields))
	}
	return fields, nil
}

func parseFields(fields [fieldCount]string) (*gocron.SpecSchedule, bool) {
	for place, field := range fields {
		for item := range strings.SplitSeq(field, ",") {
			if misread(place, item) {
				return nil, false
			}
		}
	}
	fields[monthField] = longNames.Replace(fields[monthField])
	weekdays := strings.Split(longNames.Replace(fields[weekdayField]), ",")
	for i, item := range weekdays {
		// Quartz writes the last Friday as 5L.
		if day, last := strings.CutSuffix(item, "l"); last && !strings.Contains(day, "#") {
			weekdays[i] = day + "#l"
		}
	}
	fields[weekdayField] = strings.Join(weekdays, ",")
	schedule, err := parser.Parse(strings.Join(fields[:], " "))
	spec, ok := schedule.(*gocron.SpecSchedule)
	return spec, ok && err == nil
}

// misread reports what the parser would accept with a meaning that nobody intended. It skips
// empty items and reads "*-5" as "*". A "?" outside the day fields is the sign of a six-field
// expression that ends in a year.
func misread(place int, item string) bool {
	return item == "" || strings.HasPrefix(item, "*-") || strings.HasPrefix(item, "?-") ||
		item[0] == '?' && place != dayField && place != weekdayField
}

// explain finds the item at fault by parsing each on its own.
func explain(fields []string, typed int) error {
	note := ""
	if typed == fieldCount {
		note = "; of six fields the first is seconds, and there is no year field"
	}
	for place, field := range fields {
		valid := func(item string) bool {
			alone := [fieldCount]string{"*", "*", "*", "*", "*", "*"}
			alone[place] = item
			_, ok := parseFields(alone)
			return ok
		}
		help := fieldHelp[place]
		for item := range strings.SplitSeq(field, ",") {
			if valid(item) {
				continue
			}
			if span, step, _ := strings.Cut(item, "/"); isPositive(step) && valid(span+"/1") {
				return fmt.Errorf("the step in the %s field %s is not shorter than its range, so it would match only the range's first value; "+
					`a step never carries into the next field: use a larger unit, as in "0 */2 * * *" for every two hours`, help.name, quote(field))
			}
			return fmt.Errorf("the %s field %s is not valid: use %s; *, lists (1,2), ranges (1-5) and steps (*/2) also work%s",
				help.name, quote(field), help.values, note)
		}
	}
	return fmt.Errorf("the expression is too long: the most allowed is %d bytes", maxText)
}

func isPositive(digits string) bool {
	return strings.Trim(digits, "0") != "" && strings.Trim(digits, "0123456789") == ""
}
