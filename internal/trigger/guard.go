package trigger

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/match"
)

const (
	defaultQuiet   = 30 * time.Second
	defaultMaxWait = 5 * time.Minute
	maxRate        = 10_000
)

// The fields that any trigger which waits for events can have, beside its own.
var (
	screenFields = []*Field{
		{"condition", "A CEL expression that must also hold, such as body.labels.exists(l, l.name == \"bug\").", true, nil},
		{"ignore_senders", "Names or ids whose events wake nobody, such as the agent's own account: a comma list.", true, nil},
		{"sender_field", "The field that names an event's sender. Default: where GitLab, GitHub, monday.com and others put it.", true, []string{"ignore_senders"}},
		{"rate_limit", "The most runs for one rate_key in a length of time, such as 5/1h. More are RATE_LIMITED, and can be replayed.", true, nil},
		{"rate_key", "The field or template that rate_limit counts by, such as body.issue.id. Default: the whole trigger.", true, []string{"rate_limit"}},
		{"expect_event_every", "Raises an alert when no event has come for this long, such as 6h.", true, nil},
		expectRun,
	}
	gatherFields = []*Field{
		{"group_by", "The field or template by which events are gathered into one session, such as body.pipeline_id. The prompt gets them as {events}.", true, nil},
		{"group_quiet", "A group closes once no event has joined it for this long. Default: 30s.", true, nil},
		{"group_max_wait", "A group closes this long after its first event at the latest. Default: 5m.", true, nil},
		{"session_key", "The field or template whose events continue one session, such as body.merge_request.iid.", true, nil},
	}
	expectRun = &Field{"expect_run_every", "Raises an alert when no run has completed for this long, such as 25h.", true, nil}
)

func withGuards(own ...*Field) []*Field { return slices.Concat(own, screenFields, gatherFields) }

// senderFields are where well-known senders name the account that caused an event.
var senderFields = []string{
	"user.username", "user_username", "user.id", "user_id", // GitLab
	"sender.login", "sender.id", // GitHub
	"event.userId",                                                 // monday.com
	"actor.name", "actor.id", "actor.nickname", "actor.account_id", // Linear, Sentry, Bitbucket
	"user.accountId", "comment.author.accountId", // Jira
	"user",
}

// Guards are what a trigger does against storms and loops.
type Guards struct {
	Condition *match.Condition
	ignored   []string
	sender    *match.Key

	// Rate is unlimited at 0.
	Rate       int
	RateWindow time.Duration
	RateKey    *match.Key

	// Quiet is 0 for a trigger that does not group.
	Quiet, MaxWait time.Duration
	GroupKey       *match.Key
	SessionKey     *match.Key

	ExpectEvent, ExpectRun time.Duration
}

func (c *Compiled) readGuards(scope match.Scope) (err error) {
	for _, key := range []struct {
		field string
		dst   **match.Key
	}{{"sender_field", &c.sender}, {"rate_key", &c.RateKey}, {"group_by", &c.GroupKey}, {"session_key", &c.SessionKey}} {
		if text := c.Fields[key.field]; text != "" {
			if *key.dst, err = match.ParseKey(text, scope); err != nil {
				return core.Invalid(key.field, "%v", err)
			}
		}
	}
	for _, span := range []struct {
		field string
		dst   *time.Duration
	}{{"group_quiet", &c.Quiet}, {"group_max_wait", &c.MaxWait}, {"expect_event_every", &c.ExpectEvent}, {"expect_run_every", &c.ExpectRun}} {
		if text := c.Fields[span.field]; text != "" {
			if *span.dst, err = ParseDuration(span.field, text); err != nil {
				return err
			} else if *span.dst < time.Second {
				return core.Invalid(span.field, "must be at least 1s; leave it out for none")
			}
		}
	}
	if c.GroupKey != nil || c.Quiet > 0 || c.MaxWait > 0 {
		c.Quiet = cmp.Or(c.Quiet, defaultQuiet)
		c.MaxWait = cmp.Or(c.MaxWait, max(c.Quiet, defaultMaxWait))
	}
	if text := c.Fields["condition"]; text != "" {
		if c.Condition, err = match.ParseCondition(text, scope); err != nil {
			return core.Invalid("condition", "%v", err)
		}
	}
	for _, name := range strings.FieldsFunc(c.Fields["ignore_senders"], func(r rune) bool { return r == ',' || r == ';' || isLineEnd(r) }) {
		if name = senderName(name); name != "" {
			c.ignored = append(c.ignored, name)
		}
	}
	if c.sender != nil && c.ignored == nil {
		return core.Invalid("ignore_senders", "is missing, and sender_field does nothing without it")
	}
	return c.readRate()
}

func senderName(text string) string { return strings.ToLower(strings.Trim(text, " \t\u00a0@\"'")) }

var (
	rateShape = regexp.MustCompile(`(?i)^(\d+)\s*(?:/|per\b|an?\b|every\b)\s*(.+)$`)
	unitWords = map[string]string{
		"s": "1s", "second": "1s", "m": "1m", "min": "1m", "minute": "1m", "h": "1h", "hour": "1h", "d": "1d", "day": "1d", "week": "7d",
	}
)

func (c *Compiled) readRate() error {
	text := c.Fields["rate_limit"]
	if text == "" && c.RateKey == nil {
		return nil
	}
	if text == "" {
		return core.Invalid("rate_limit", "is missing, and rate_key does nothing without it")
	}
	if parts := rateShape.FindStringSubmatch(text); parts != nil && parts[2] != "M" {
		c.Rate, _ = strconv.Atoi(parts[1])
		c.RateWindow, _ = ParseDuration("", cmp.Or(unitWords[strings.ToLower(parts[2])], parts[2]))
	}
	if c.Rate < 1 || c.Rate > maxRate || c.RateWindow < time.Second {
		return core.Invalid("rate_limit", "must be 1 to %d runs and a length of time, such as 5/1h, not %q", maxRate, core.Clip(text, 40))
	}
	return nil
}

// checkGrouping makes sure that no event of a group is left out of its prompt.
func (c *Compiled) checkGrouping() error {
	switch grouped := c.Quiet > 0; {
	case grouped && !c.Template.HasEvents():
		return core.Invalid("prompt", "must use {events} when events are grouped; other variables come from a group's first event")
	case !grouped && c.Template.HasEvents():
		return core.Invalid("prompt", "uses {events}, which needs group_by or group_quiet; one event is {body}")
	}
	return nil
}

// IgnoredSender says why an event's sender is ignored, or gives "".
func (c *Compiled) IgnoredSender(in *match.Input) string {
	if c.ignored == nil {
		return ""
	}
	for _, name := range c.senders(in) {
		if slices.Contains(c.ignored, senderName(name)) {
			return fmt.Sprintf("the sender %q is in ignore_senders", name)
		}
	}
	return ""
}

// senders gives the names that an event has for its sender.
func (c *Compiled) senders(in *match.Input) []string {
	names := []string{in.Vars["user"]}
	if c.sender != nil {
		names[0], _ = c.sender.Of(in)
	} else {
		for _, path := range senderFields {
			name, _ := in.Lookup(path)
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name[0] == '{' || name[0] == '[' })
}

// Explain gives the verdict of each of the trigger's tests on an event.
func (c *Compiled) Explain(in *match.Input) (checks []match.Check) {
	if c.filter != nil {
		checks = c.filter.Explain(in)
	} else {
		checks = c.boardChecks(in)
	}
	if c.ignored != nil {
		reason := c.IgnoredSender(in)
		found := cmp.Or(core.Clip(strings.Join(c.senders(in), ", "), 200), "no sender: sender_field must name a field that holds a name or an id")
		checks = append(checks, match.Check{Rule: "the sender is not in ignore_senders", Found: cmp.Or(reason, found), Passed: reason == ""})
	}
	if c.Condition != nil {
		holds, err := c.Condition.Holds(in)
		found := strconv.FormatBool(holds)
		if err != nil {
			found = "an error: " + err.Error()
		}
		checks = append(checks, match.Check{Rule: c.Condition.String(), Found: found, Passed: holds})
	}
	return checks
}
