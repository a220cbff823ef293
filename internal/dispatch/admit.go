package dispatch

import (
	"fmt"
	"maps"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

// bid is a candidate that asks for a run.
type bid struct {
	*Candidate
	agent  *core.Agent
	source core.RunSource
	// job is the trigger's, or nil.
	job *core.Job
}

func (b *bid) decide(outcome core.Outcome, format string, args ...any) {
	b.Outcome, b.Reason = outcome, fmt.Sprintf(format, args...)
}

// rules are asked in order, each about the bids that are still undecided. What comes before
// claimKeys leaves the key free, so that the event can be sent again; what comes after takes the work.
var rules = []func(*store.Tx, []*bid) error{
	refusePaused,
	refuseFaultyPrompts,
	skipOverlaps,
	claimKeys,
	holdPastHourlyLimit,
}

func admit(tx *store.Tx, bids []*bid) error {
	undecided := slices.Clone(bids)
	for _, rule := range rules {
		if len(undecided) == 0 {
			break
		}
		if err := rule(tx, undecided); err != nil {
			return err
		}
		undecided = slices.DeleteFunc(undecided, func(b *bid) bool { return b.Outcome != "" })
	}
	for _, b := range undecided {
		b.Outcome = core.Started
	}
	return nil
}

func refusePaused(_ *store.Tx, bids []*bid) error {
	for _, b := range bids {
		switch {
		case b.source == core.SourceChat:
		case b.agent.State != core.AgentActive:
			b.decide(core.Paused, "%s is inactive; switch it on with activate_agent", b.agent.Label())
		case b.job != nil && !b.job.Enabled && !b.ByHand:
			b.decide(core.Paused, "%s is disabled; switch it on with upsert_job_on_agent", b.job.Label())
		case b.Trigger != nil && b.Trigger.Paused && !b.ByHand:
			b.decide(core.Paused, "trigger %s is paused; switch it on with resume_trigger", b.NodeID)
		}
	}
	return nil
}

func refuseFaultyPrompts(_ *store.Tx, bids []*bid) error {
	for _, b := range bids {
		if b.Fault != "" {
			b.decide(core.TemplateError, "%s", b.Fault)
		}
	}
	return nil
}

// skipOverlaps does not count a held tick: the new one replaces it.
func skipOverlaps(tx *store.Tx, bids []*bid) error {
	var schedules []core.ID
	for _, b := range bids {
		if b.Trigger != nil && b.Trigger.SkipOverlap {
			schedules = append(schedules, b.NodeID)
		}
	}
	unfinished, err := tx.OpenTicks(schedules, core.Underway...)
	for _, b := range bids {
		if runs := unfinished[b.NodeID]; len(runs) > 0 {
			b.decide(core.SkippedOverlap, "the previous run, %s, is still %s; set overlap to allow to run ticks side by side", runs[0].ID, runs[0].Status)
		}
	}
	return err
}

func claimKeys(tx *store.Tx, bids []*bid) error {
	var keyed []*bid
	var claims []*store.Claim
	for _, b := range bids {
		if b.Key != "" {
			keyed, claims = append(keyed, b), append(claims, &store.Claim{NodeID: b.NodeID, Key: b.Key, EventID: b.EventID})
		}
	}
	if err := tx.Claim(claims); err != nil {
		return err
	}
	for i, b := range keyed {
		if holder := claims[i].EventID; holder != b.EventID {
			b.decide(core.Duplicate, "event %s already brought %q to this trigger", holder, b.Key)
		}
	}
	return nil
}

func holdPastHourlyLimit(tx *store.Tx, bids []*bid) error {
	limited := map[core.ID]bool{}
	for _, b := range bids {
		if b.agent.RunsPerHour > 0 {
			limited[b.AgentID] = true
		}
	}
	used, err := tx.AdmittedLastHour(slices.Collect(maps.Keys(limited)))
	if err != nil {
		return err
	}
	admitted := map[core.ID]int{}
	for _, b := range bids {
		switch limit := b.agent.RunsPerHour; {
		case b.source == core.SourceChat:
		case limit > 0 && used[b.AgentID]+admitted[b.AgentID] >= limit:
			b.decide(core.Held, "%s has used its %d runs an hour (runs_per_hour); let this one go with release_runs, or end it with drop_runs",
				b.agent.Label(), limit)
		default:
			admitted[b.AgentID]++
		}
	}
	return tx.Admit(admitted)
}
