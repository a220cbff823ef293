// Package schedule turns ticks into events. The database holds each schedule's next tick, and moves
// it in the transaction that records the tick's decision; a timer only says when to look.
package schedule

import (
	"context"
	"fmt"
	"time"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/match"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const (
	// perCommit keeps a burst of ticks from holding up other writers.
	perCommit = 512
	// grace is how late a tick may be and still count as on time, whatever its catch_up.
	grace = 5 * time.Second
)

// Source fires schedules.
type Source struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
}

// FireDue decides every tick that has come by now.
func (s Source) FireDue(ctx context.Context, now time.Time) error {
	// An idle server writes nothing.
	due, err := s.Store.Read(ctx).DueTriggers(core.At(now), 1)
	for more := len(due) > 0; more && err == nil; {
		err = s.Store.Write(ctx, func(tx *store.Tx) error {
			due, err := tx.DueTriggers(core.At(now), perCommit)
			if more = len(due) == perCommit; err != nil {
				return err
			}
			return s.fire(tx, due)
		})
	}
	return err
}

func (s Source) fire(tx *store.Tx, due []*core.Trigger) error {
	var intakes []*dispatch.Intake
	byNext := map[core.Time][]core.ID{}
	for _, t := range due {
		candidates, next := decide(t, tx.Now)
		for _, c := range candidates {
			if intakes = append(intakes, intake(c)); c.ScheduledAt != 0 {
				tx.NoteTick(c.ScheduledAt)
			}
		}
		byNext[next] = append(byNext[next], t.ID)
	}
	for next, triggers := range byNext {
		if err := tx.Advance(triggers, next); err != nil {
			return err
		}
	}
	return s.Dispatcher.Apply(tx, intakes...)
}

// decide accounts for each of a schedule's ticks up to now, and gives the one after.
func decide(t *core.Trigger, now core.Time) (candidates []dispatch.Candidate, next core.Time) {
	compiled, err := trigger.Compile(t)
	if err != nil {
		reason := fmt.Sprintf("the schedule can no longer be read, and has stopped; mend it with update_trigger: %v", err)
		return []dispatch.Candidate{dispatch.Decided(t, core.Missed, reason)}, 0
	}
	// The clock may have stepped back since the tick was found due.
	now = max(now, t.NextFireAt)
	later, last := compiled.Ticks.Span(t.NextFireAt.Std(), now.Std())
	latest := max(t.NextFireAt, core.At(last))
	late := now.Sub(latest)
	switch {
	case late > max(compiled.CatchUp, grace):
		candidates = append(candidates, missed(t, later+1, fmt.Sprintf("the latest, %s, was %s late, and catch_up allows %s",
			latest, late.Round(time.Second), compiled.CatchUp)))
	case later > 0:
		candidates = append(candidates, missed(t, later, fmt.Sprintf("only the latest, %s, fires", latest)))
		fallthrough
	default:
		reason := "the tick of " + latest.String()
		if late > grace {
			reason += fmt.Sprintf(", caught up %s late", late.Round(time.Second))
		}
		candidates = append(candidates, tick(compiled, latest, "tick "+latest.String(), reason))
	}
	return candidates, core.At(compiled.Ticks.Next(now.Std()))
}

func missed(t *core.Trigger, count int, detail string) dispatch.Candidate {
	ticks := fmt.Sprintf("%d ticks", count)
	if count == 1 {
		ticks = "1 tick"
	}
	return dispatch.Decided(t, core.Missed, fmt.Sprintf("%s missed from %s on, while Rouse was down or behind; %s", ticks, t.NextFireAt, detail))
}

func tick(t *trigger.Compiled, at core.Time, key, reason string) dispatch.Candidate {
	c := dispatch.Wanted(t, &match.Input{Vars: map[string]string{"scheduled_at": at.String()}}, key, reason)
	c.ScheduledAt = at
	return c
}

func intake(c dispatch.Candidate) *dispatch.Intake {
	return &dispatch.Intake{Event: core.Event{Source: core.SourceSchedule, DeliveryID: c.Key}, Candidates: []dispatch.Candidate{c}}
}

// ByHand is an extra tick that a person asks for. It leaves the timetable as it is.
func ByHand(t *trigger.Compiled, now core.Time) *dispatch.Intake {
	c := tick(t, core.At(now.Std().Truncate(time.Second)), "", "fired by hand")
	c.ByHand = true
	return intake(c)
}
