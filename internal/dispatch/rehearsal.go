package dispatch

import (
	"cmp"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// Rehearsal puts past events through one trigger's own admission rules, with a ledger in memory.
// It stores nothing, and leaves out what depends on the agent: pauses, its hourly limit and budgets.
type Rehearsal struct {
	trigger *trigger.Compiled
	// decided is told each event's final decision, with the prompt of one that opens a session.
	decided func(decision core.Decision, prompt string)
	now     core.Time

	claims  map[string]core.ID
	marks   map[string][]core.Time
	open    map[string]*store.Group
	members map[*store.Group][]*store.Member
	// nextDue is no later than any group is due.
	nextDue core.Time
}

// Rehearse starts a rehearsal.
func Rehearse(t *trigger.Compiled, decided func(decision core.Decision, prompt string)) *Rehearsal {
	return &Rehearsal{
		trigger: t, decided: decided, claims: map[string]core.ID{}, marks: map[string][]core.Time{},
		open: map[string]*store.Group{}, members: map[*store.Group][]*store.Member{},
	}
}

// Meet takes the trigger's answer to the next event.
func (r *Rehearsal) Meet(event *core.Event, c Candidate) error {
	if err := r.Advance(event.ReceivedAt); err != nil {
		return err
	}
	c.EventID = event.ID
	b := &bid{Candidate: &c}
	if c.Outcome == "" {
		if err := admit(&desk{ledger: r, now: r.now}, []*bid{b}); err != nil {
			return err
		}
	}
	if c.Outcome != core.Grouped {
		r.decided(c.Decision, c.Prompt)
	}
	return nil
}

// Advance closes the groups that are due by now.
func (r *Rehearsal) Advance(now core.Time) error {
	var due []*store.Group
	if now >= r.nextDue {
		r.nextDue = core.Never
		for group := range r.members {
			if group.DueAt <= now {
				due = append(due, group)
			} else {
				r.nextDue = min(r.nextDue, group.DueAt)
			}
		}
	}
	slices.SortFunc(due, func(a, b *store.Group) int { return cmp.Or(cmp.Compare(a.DueAt, b.DueAt), cmp.Compare(a.ID, b.ID)) })
	for _, group := range due {
		members := r.members[group]
		if delete(r.members, group); r.open[group.Key] == group {
			delete(r.open, group.Key)
		}
		r.now = group.DueAt
		lead := groupBid(r.trigger, group, members)
		if err := admit(&desk{ledger: r, now: r.now}, []*bid{lead}); err != nil {
			return err
		}
		for _, member := range members {
			if r.decided(shareOutcome(lead, group, member), lead.Prompt); !lead.Outcome.Takes() {
				delete(r.claims, member.ClaimKey)
			}
		}
	}
	r.now = now
	return nil
}

// Claim implements the ledger.
func (r *Rehearsal) Claim(claims []*store.Claim) error {
	for _, claim := range claims {
		claim.EventID = cmp.Or(r.claims[claim.Key], claim.EventID)
		r.claims[claim.Key] = claim.EventID
	}
	return nil
}

// Unclaim implements the ledger.
func (r *Rehearsal) Unclaim(claim store.Claim) error {
	delete(r.claims, claim.Key)
	return nil
}

// TakeRate implements the ledger.
func (r *Rehearsal) TakeRate(_ core.ID, key string, _ core.ID, limit int, until core.Time) (bool, error) {
	expired, _ := slices.BinarySearch(r.marks[key], r.now+1)
	if r.marks[key] = r.marks[key][expired:]; len(r.marks[key]) >= limit {
		return false, nil
	}
	r.marks[key] = append(r.marks[key], until)
	return true, nil
}

// OpenGroup implements the ledger.
func (r *Rehearsal) OpenGroup(_ core.ID, key string) (*store.Group, error) { return r.open[key], nil }

// Join implements the ledger. A prompt is only a sample here, so a group keeps the text of few members.
func (r *Rehearsal) Join(group *store.Group, member *store.Member) error {
	const sampled = 1000
	if len(r.members) > sampled {
		member.Item = "{}"
	}
	group.ID = cmp.Or(group.ID, member.EventID)
	r.members[group], r.nextDue = append(r.members[group], member), min(r.nextDue, group.DueAt)
	if r.open[group.Key] = group; group.Full {
		delete(r.open, group.Key)
	}
	return nil
}
