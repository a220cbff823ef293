package dispatch

import (
	"fmt"
	"strings"

	"rouse/internal/core"
	"rouse/internal/match"
	"rouse/internal/trigger"
)

// Judge is a trigger's answer to an event. It is pure: all that needs the database is admission's.
func Judge(t *trigger.Compiled, in *match.Input, key string) Candidate {
	if ok, reason := t.Match(in); !ok {
		return Filtered(t, reason)
	}
	return Wanted(t, in, key, "the event matched the trigger")
}

// Filtered is the answer of a trigger that does not want an event.
func Filtered(t *trigger.Compiled, reason string) Candidate {
	c := Decided(t.Trigger, core.Filtered, reason)
	c.Trigger = t
	return c
}

// Wanted is the answer of a trigger whose filter an event has passed: unless its sender or the
// condition stands in the way, a candidate that asks for a run.
func Wanted(t *trigger.Compiled, in *match.Input, key, reason string) Candidate {
	if reason := t.IgnoredSender(in); reason != "" {
		return Filtered(t, reason)
	}
	var doubt string
	if t.Condition != nil {
		switch holds, err := t.Condition.Holds(in); {
		case err != nil:
			doubt = fmt.Sprintf("the condition `%s` could not be judged: %v", t.Condition, err)
		case !holds:
			return Filtered(t, fmt.Sprintf("the condition `%s` is false", t.Condition))
		}
	}
	c := prepare(t, in, key, reason)
	c.doubt = doubt
	return c
}

// ByHand is a candidate that a person asks for, past the trigger's tests and its pause.
func ByHand(t *trigger.Compiled, in *match.Input, reason string) Candidate {
	c := prepare(t, in, "", reason)
	c.ByHand = true
	return c
}

func prepare(t *trigger.Compiled, in *match.Input, key, reason string) Candidate {
	c := Decided(t.Trigger, "", reason)
	c.Trigger, c.Key = t, key
	var err error
	if t.Quiet > 0 {
		c.frame, err = t.Template.RenderFrame(in)
		c.item = in.Item()
		c.Prompt = match.FillFrame(c.frame, []string{c.item})
	} else {
		c.Prompt, err = t.Template.Render(in, match.DefaultPromptLimit)
	}
	if err != nil {
		c.Fault = err.Error()
	} else if strings.TrimSpace(c.Prompt) == "" {
		c.Fault = "the prompt came out empty; send a body, or give the trigger a prompt of its own"
	}
	keyOf := func(field string, key *match.Key) string {
		text, err := key.Of(in)
		if err != nil && c.Fault == "" {
			c.Fault = field + ": " + err.Error()
		}
		return text
	}
	c.groupKey, c.rateKey, c.Thread = keyOf("group_by", t.GroupKey), keyOf("rate_key", t.RateKey), keyOf("session_key", t.SessionKey)
	return c
}

// Apart keeps a candidate from meeting the keys, groups and rate counts of any but those with the same mark.
func (c *Candidate) Apart(mark string) {
	c.Key, c.groupKey, c.rateKey = c.Key+mark, c.groupKey+mark, c.rateKey+mark
}
