package manage

import (
	"cmp"
	"fmt"
	"strings"

	"rouse/internal/core"
	"rouse/internal/match"
	"rouse/internal/source/webhook"
	"rouse/internal/trigger"
)

// Stage is one stop on an event's way.
type Stage struct {
	Name   string
	Passed bool
	Detail string
}

// Trail is what is stored about one decision. All but the event and the decision may be nil.
type Trail struct {
	Event    *core.Event
	Body     string
	Decision *core.Decision
	Revision *core.Revision
	Session  *core.Session
	Run      *core.Run
	Replies  []*core.Reply
}

// Checks puts the stored event to the trigger's rules as they were. It gives nil if that cannot be done.
func (t Trail) Checks() []match.Check {
	input := webhook.InputOf(t.Event, t.Body)
	if input == nil || t.Revision == nil || t.Event.Source != core.SourceAutomation || t.Event.ConnectorID == 0 {
		return nil
	}
	compiled, err := trigger.Compile(&core.Trigger{Type: t.Revision.Type, Fields: t.Revision.Fields})
	if err != nil {
		return nil
	}
	return compiled.Explain(input)
}

// Way gives the stages that the event went through, as far as it got.
func (t Trail) Way() (way []*Stage) {
	add := func(name string, passed bool, format string, args ...any) {
		way = append(way, &Stage{name, passed, fmt.Sprintf(format, args...)})
	}
	d := t.Decision
	switch {
	case d.Outcome == core.BadSignature:
		add("signature", false, "%s", d.Reason)
		return way
	case t.Event.ReplayOf != 0:
		add("signature", true, "a replay of event %s", t.Event.ReplayOf)
	case t.Event.ConnectorID != 0:
		add("signature", true, "connector %s verified the sender", t.Event.ConnectorID)
	}
	if d.AgentID == 0 {
		add("route", false, "%s", d.Reason)
		return way
	}
	checks := t.Checks()
	for _, check := range checks {
		add("rule", check.Passed, "%s: found %s", check.Rule, check.Found)
	}
	switch d.Outcome {
	case core.Filtered:
		if checks == nil {
			add("rule", false, "%s", d.Reason)
		}
	case core.TemplateError:
		add("prompt", false, "%s", d.Reason)
	case core.Grouped:
		add("grouping", true, "%s", d.Reason)
	default:
		if d.Outcome == core.Held && t.Run != nil && t.Run.Status != core.RunHeld && t.Run.StartedAt != 0 {
			cause, _, _ := strings.Cut(d.Reason, ";")
			add("admission", true, "HELD, then released: %s", cause)
			break
		}
		add("admission", d.Outcome == core.Started, "%s: %s", d.Outcome, d.Reason)
	}
	if t.Run == nil || t.Session == nil {
		return way
	}
	add("prompt", true, "%s", core.Clip(cmp.Or(t.Run.Prompt, t.Session.Prompt), 2000))
	going := t.Run.Status == core.RunCompleted || t.Run.Status == core.RunQueued || t.Run.Status == core.RunRunning
	add("run", going, "%s", withReason(fmt.Sprintf("run %s of session %s is %s", t.Run.ID, t.Run.SessionID, t.Run.Status), t.Run.Reason))
	for _, reply := range t.Replies {
		add("reply", reply.State != core.ReplyFailed, "%s", withReason(fmt.Sprintf("reply %s to %s is %s", reply.ID, reply.Target, reply.State), reply.Reason))
	}
	return way
}

func withReason(text, reason string) string {
	if reason == "" {
		return text
	}
	return text + ": " + reason
}
