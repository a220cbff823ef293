package trigger

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/cron"
	"rouse/internal/match"
)

const (
	defaultTickPrompt  = "Carry out your plan. This run is scheduled for {scheduled_at}."
	defaultEventPrompt = "{body}"
	defaultCatchUp     = time.Hour
	maxPath            = 500
)

// Timetable gives a trigger's ticks.
type Timetable interface {
	// Next gives the first tick after an instant, or zero.
	Next(after time.Time) time.Time
	// Span counts the ticks in (from, to], and gives the last.
	Span(from, to time.Time) (count int, last time.Time)
}

// Compiled is a trigger that is ready to meet events. It is safe for concurrent use.
type Compiled struct {
	*core.Trigger
	Template *match.Template
	Guards

	// Ticks is nil for a trigger that waits for events.
	Ticks       Timetable
	CatchUp     time.Duration
	SkipOverlap bool

	// Path is a route's path, as CleanPath gives it.
	Path    string
	BoardID string
	filter  *match.Filter

	// Channel is a Slack route's channel id, bare name or AnyChannel.
	Channel         string
	ContinueThreads bool
}

// Compile reads a trigger's fields. Its errors name the field.
func Compile(t *core.Trigger) (*Compiled, error) {
	c := &Compiled{Trigger: t, CatchUp: defaultCatchUp}
	scope, prompt := match.Webhook, defaultEventPrompt
	var err error
	switch t.Type {
	case Schedule:
		err = c.readSchedule()
	case Once:
		err = c.readOnce()
	case Webhook:
		err = c.readRoute()
	case SlackMention:
		scope, prompt, err = match.Slack, defaultMentionPrompt, c.readMention()
	default:
		err = c.readBoard()
	}
	if err != nil {
		return nil, err
	}
	if c.Ticks != nil {
		scope, prompt = match.Tick, defaultTickPrompt
	}
	if err := c.readGuards(scope); err != nil {
		return nil, err
	}
	if c.Quiet > 0 {
		prompt = "{events}"
	}
	if c.Template, err = match.ParseTemplate(cmp.Or(t.Fields["prompt"], prompt), scope); err != nil {
		return nil, core.Invalid("prompt", "%v", err)
	}
	return c, c.checkGrouping()
}

// Match reports whether the trigger wants an event, or why not.
func (c *Compiled) Match(in *match.Input) (ok bool, reason string) {
	if c.filter != nil {
		return c.filter.Match(in)
	}
	return c.matchBoard(in)
}

// ParseCron is cron.Parse with errors that name the field.
func ParseCron(field, expr, zone string) (*cron.Schedule, error) {
	schedule, err := cron.Parse(expr, zone)
	return schedule, timeError(field, err)
}

func timeError(field string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, cron.ErrZone) {
		field = "timezone"
	}
	return core.Invalid(field, "%v", err)
}

func (c *Compiled) readSchedule() (err error) {
	field, expr := "cron", c.Fields["cron"]
	if expr == "" {
		field = "schedule"
		if expr, err = calendarCron(c.Fields[field]); err != nil {
			return err
		}
	}
	if c.Ticks, err = ParseCron(field, expr, c.Fields["timezone"]); err != nil {
		return err
	}
	switch overlap := c.Fields["overlap"]; strings.ToLower(overlap) {
	case "", "skip":
		c.SkipOverlap = true
	case "allow":
	default:
		return core.Invalid("overlap", "must be skip or allow, not %q", core.Clip(overlap, 40))
	}
	if text := c.Fields["catch_up"]; text != "" {
		c.CatchUp, err = ParseDuration("catch_up", text)
	}
	return err
}

var (
	wholeDays = regexp.MustCompile(`^(\d{1,4})d(.*)$`)
	capitalM  = regexp.MustCompile(`^\s*[\d.]+\s*M\s*$`)
	unitWord  = regexp.MustCompile(`(d)ays?|(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?`)
)

// ParseDuration reads a length of time such as 90s, 1h 30m or 2d.
func ParseDuration(field, text string) (time.Duration, error) {
	if capitalM.MatchString(text) {
		return 0, core.Invalid(field, "%q could be minutes or months; write m for minutes, or days such as 30d", core.Clip(text, 40))
	}
	rest, days := unitWord.ReplaceAllString(strings.ToLower(strings.Join(strings.Fields(text), "")), "$1$2$3$4"), 0
	if parts := wholeDays.FindStringSubmatch(rest); parts != nil {
		days, _ = strconv.Atoi(parts[1])
		rest = cmp.Or(parts[2], "0")
	}
	d, err := time.ParseDuration(rest)
	if total := d + time.Duration(days)*24*time.Hour; err == nil && d >= 0 && total >= 0 {
		return total, nil
	}
	return 0, core.Invalid(field, "must be a length of time with its unit, such as 90s, 30m, 12h or 2d, not %q", core.Clip(text, 40))
}

// instant is a timetable of one tick.
type instant struct{ at time.Time }

func (i instant) Next(after time.Time) time.Time {
	if i.at.After(after) {
		return i.at
	}
	return time.Time{}
}

func (i instant) Span(from, to time.Time) (int, time.Time) {
	if i.at.After(from) && !i.at.After(to) {
		return 1, i.at
	}
	return 0, time.Time{}
}

func (c *Compiled) readOnce() error {
	at, err := cron.ParseInstant(c.Fields["at"], c.Fields["timezone"])
	c.Ticks = instant{at.Truncate(time.Microsecond)}
	return timeError("at", err)
}

// CleanPath gives a path with one leading slash, and no other slash to spare.
func CleanPath(path string) string {
	return "/" + strings.Join(strings.FieldsFunc(strings.TrimSpace(path), func(r rune) bool { return r == '/' }), "/")
}

var pathShape = regexp.MustCompile(`^(/|(/\.*[\pL\pN_~@:+=,-][\pL\pN_~@:+=,.-]*)+)$`)

func (c *Compiled) readRoute() (err error) {
	c.Path = CleanPath(c.Fields["path"])
	if len(c.Path) > maxPath || !pathShape.MatchString(c.Path) || strings.Contains(c.Fields["path"], "://") {
		return core.Invalid("path", "must be the part after the connector's URL, such as /ci-doctor: up to %d letters, digits and - _ . ~ @ : + = , "+
			"with slashes between segments, and no query or wildcard; got %q", maxPath, core.Clip(c.Fields["path"], 80))
	}
	if c.filter, err = match.ParseFilter(c.Fields["filter"], match.Webhook); err != nil {
		return core.Invalid("filter", "%v", err)
	}
	return nil
}
