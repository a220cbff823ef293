package trigger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"rouse/internal/core"
)

// calendar is the schedule field: monday.com's way to say daily, weekly or monthly.
type calendar struct {
	Type   string        `json:"type"`
	Hour   json.Number   `json:"hour"`
	Minute json.Number   `json:"minute"`
	Days   []json.Number `json:"days"`
}

func parseCalendar(text string) (c calendar, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return c, core.Invalid("schedule", `must look like {"type": "Weekly", "hour": 9, "minute": 30, "days": [1, 3]}, with numbers for all but type, and no other key; got %s`, core.Clip(text, 200))
	}
	if !json.Valid([]byte(text)) {
		return c, core.Invalid("schedule", "must be one object, with nothing after it; add a trigger for each schedule")
	}
	return c, nil
}

// calendarCron gives the cron expression that a schedule field stands for.
func calendarCron(text string) (string, error) {
	c, err := parseCalendar(text)
	if err != nil {
		return "", err
	}
	within := func(name string, least, most int, numbers ...json.Number) string {
		var list []string
		for _, number := range numbers {
			n, fault := strconv.Atoi(number.String())
			if fault != nil || n < least || n > most {
				list = nil
				break
			}
			list = append(list, strconv.Itoa(n))
		}
		if list == nil && err == nil {
			err = core.Invalid("schedule", "needs %s from %d to %d", name, least, most)
		}
		return strings.Join(list, ",")
	}
	clock := within("a minute", 0, 59, cmp.Or(c.Minute, "0")) + " " + within("an hour", 0, 23, c.Hour)
	var days string
	switch strings.ToLower(strings.TrimSpace(c.Type)) {
	case "daily":
		if days = "* * *"; len(c.Days) > 0 {
			return "", core.Invalid("schedule", "a Daily schedule takes no days; use Weekly or Monthly")
		}
	case "weekly":
		days = "* * " + within("days, a list of weekdays with Sunday as 0,", 0, 7, c.Days...)
	case "monthly":
		days = within("days, a list of days of the month,", 1, 31, c.Days...) + " * *"
	default:
		return "", core.Invalid("schedule", "type must be Daily, Weekly or Monthly, not %q", core.Clip(c.Type, 40))
	}
	return clock + " " + days, err
}

func summarizeCalendar(text string) string {
	c, err := parseCalendar(text)
	if err != nil {
		return "schedule=" + text
	}
	summary := fmt.Sprintf("type=%s, hour=%s", c.Type, c.Hour)
	if c.Minute != "" {
		summary += ", minute=" + c.Minute.String()
	}
	lead := ", days="
	for _, day := range c.Days {
		summary, lead = summary+lead+day.String(), "/"
	}
	return summary
}
