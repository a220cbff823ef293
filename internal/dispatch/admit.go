package dispatch

import (
	"fmt"
	"maps"
	"slices"

	"rouse/internal/budget"
	"rouse/internal/core"
	"rouse/internal/store"
)

// bid is a candidate that asks for a run.
type bid struct {
	*Candidate
	agent   *core.Agent
	source  core.RunSource
	heldFor core.Hold
	// job is the trigger's, or nil.
	job *core.Job
}

func (b *bid) decide(outcome core.Outcome, format string, args ...any) {
	b.Outcome, b.Reason = outcome, fmt.Sprintf(format, args...)
}

func (b *bid) hold(cause core.Hold, format string, args ...any) {
	b.heldFor = cause
	b.decide(core.Held, format, args...)
}

// ledger is what a trigger's own rules remember: a transaction, or a rehearsal.
type ledger interface {
	Claim([]*store.Claim) error
	Unclaim(store.Claim) error
	TakeRate(node core.ID, key string, event core.ID, limit int, until core.Time) (bool, error)
	OpenGroup(node core.ID, key string) (*store.Group, error)
	Join(*store.Group, *store.Member) error
}

// desk is what rules work with. In a rehearsal it has only a ledger and the time.
type desk struct {
	tx      *store.Tx
	budgets *budget.Keeper
	ledger  ledger
	now     core.Time
}

// rules are asked in order, each about the bids that are still undecided. An outcome that does not
// take the work leaves the event's key free, so that it can be sent or replayed again.
var rules = []struct {
	ask       func(*desk, []*bid) error
	rehearsed bool
}{
	{refusePaused, false},
	{refuseTripped, false},
	{refuseFaultyPrompts, true},
	{skipOverlaps, false},
	{claimKeys, true},
	{holdDoubtful, true},
	{joinGroups, true},
	{limitRate, true},
	{startTrials, false},
	{holdPastBudget, false},
	{holdPastHourlyLimit, false},
}

func admit(d *desk, bids []*bid) error {
	undecided := slices.Clone(bids)
	for _, rule := range rules {
		if len(undecided) == 0 || d.tx == nil && !rule.rehearsed {
			continue
		}
		if err := rule.ask(d, undecided); err != nil {
			return err
		}
		undecided = slices.DeleteFunc(undecided, func(b *bid) bool { return b.Outcome != "" })
	}
	for _, b := range undecided {
		b.Outcome = core.Started
	}
	return nil
}

func refusePaused(d *desk, bids []*bid) error {
	settings, err := d.budgets.Settings(d.tx.Reader)
	if err != nil {
		return err
	}
	for _, b := range bids {
		switch {
		case settings.Paused:
			b.decide(core.Paused, "the whole server is paused; switch it on with resume_server")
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

func refuseFaultyPrompts(_ *desk, bids []*bid) error {
	for _, b := range bids {
		if b.Fault != "" {
			b.decide(core.TemplateError, "%s", b.Fault)
		}
	}
	return nil
}

// skipOverlaps does not count a held tick: the new one replaces it.
func skipOverlaps(d *desk, bids []*bid) error {
	var schedules []core.ID
	for _, b := range bids {
		if b.Trigger != nil && b.Trigger.SkipOverlap {
			schedules = append(schedules, b.NodeID)
		}
	}
	unfinished, err := d.tx.OpenTicks(schedules, core.Underway...)
	for _, b := range bids {
		if runs := unfinished[b.NodeID]; len(runs) > 0 {
			b.decide(core.SkippedOverlap, "the previous run, %s, is still %s; set overlap to allow to run ticks side by side", runs[0].ID, runs[0].Status)
		}
	}
	return err
}

func claimKeys(d *desk, bids []*bid) error {
	var keyed []*bid
	var claims []*store.Claim
	for _, b := range bids {
		if b.Key != "" {
			keyed, claims = append(keyed, b), append(claims, &store.Claim{NodeID: b.NodeID, Key: b.Key, EventID: b.EventID})
		}
	}
	if err := d.ledger.Claim(claims); err != nil {
		return err
	}
	for i, b := range keyed {
		if holder := claims[i].EventID; holder != b.EventID {
			b.decide(core.Duplicate, "event %s already brought %q to this trigger", holder, b.Key)
		}
	}
	return nil
}

func holdDoubtful(_ *desk, bids []*bid) error {
	for _, b := range bids {
		if b.doubt != "" {
			b.hold(core.HoldCondition, "%s; let it run with release_runs, or end it with drop_runs", b.doubt)
		}
	}
	return nil
}

func limitRate(d *desk, bids []*bid) error {
	for _, b := range bids {
		if b.Trigger == nil || b.Trigger.Rate == 0 || b.ByHand {
			continue
		}
		if taken, err := d.ledger.TakeRate(b.NodeID, b.rateKey, b.EventID, b.Trigger.Rate, d.now.Add(b.Trigger.RateWindow)); err != nil {
			return err
		} else if taken {
			continue
		}
		b.decide(core.RateLimited, "the trigger has had its %d runs in %s for the key %q (rate_limit); replay_events can run this later",
			b.Trigger.Rate, b.Trigger.RateWindow, b.rateKey)
		if err := d.ledger.Unclaim(store.Claim{NodeID: b.NodeID, Key: b.Key, EventID: b.EventID}); err != nil {
			return err
		}
	}
	return nil
}

// holdPastBudget holds what cannot fit even now. Each model call is judged again when its turn comes.
func holdPastBudget(d *desk, bids []*bid) error {
	for _, b := range bids {
		price, spends, err := d.budgets.Tariff(d.tx.Reader, b.agent)
		var verdict budget.Verdict
		if spends && err == nil {
			verdict, err = d.budgets.Check(d.tx, b.agent, core.Usage{Input: core.TokensIn(len(b.Prompt)), Output: b.agent.MaxOutputTokens}, price)
		}
		if err != nil {
			return err
		}
		if verdict.Cause != "" {
			b.hold(verdict.Cause, "%s", verdict.Reason)
		}
	}
	return nil
}

func holdPastHourlyLimit(d *desk, bids []*bid) error {
	limited := map[core.ID]bool{}
	for _, b := range bids {
		if b.agent.RunsPerHour > 0 {
			limited[b.AgentID] = true
		}
	}
	used, err := d.tx.AdmittedLastHour(slices.Collect(maps.Keys(limited)))
	if err != nil {
		return err
	}
	admitted := map[core.ID]int{}
	for _, b := range bids {
		switch limit := b.agent.RunsPerHour; {
		case b.source == core.SourceChat:
		case limit > 0 && used[b.AgentID]+admitted[b.AgentID] >= limit:
			b.hold(core.HoldHourly, "%s has used its %d runs an hour (runs_per_hour); let this one go with release_runs, or end it with drop_runs",
				b.agent.Label(), limit)
		default:
			admitted[b.AgentID]++
		}
	}
	return d.tx.Admit(admitted)
}
