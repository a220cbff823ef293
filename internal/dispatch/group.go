package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rouse/internal/core"
	"rouse/internal/match"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const (
	// maxGroup leaves each event some 400 bytes of a prompt. A full group closes at once.
	maxGroup        = 500
	groupsPerCommit = 16
)

func joinGroups(d *desk, bids []*bid) error {
	for _, b := range bids {
		if b.frame == nil || b.ByHand {
			continue
		}
		group, err := d.ledger.OpenGroup(b.NodeID, b.groupKey)
		if err != nil {
			return err
		}
		if group == nil {
			group = &store.Group{NodeID: b.NodeID, AgentID: b.AgentID, Key: b.groupKey, OpenedAt: d.now, RateKey: b.rateKey, Thread: b.Thread, Frame: b.frame}
		}
		group.Size++
		group.DueAt = min(d.now.Add(b.Trigger.Quiet), group.OpenedAt.Add(b.Trigger.MaxWait))
		if group.Size >= maxGroup {
			group.Full, group.DueAt = true, d.now
		}
		if err := d.ledger.Join(group, &store.Member{EventID: b.EventID, Position: b.Position, ReceivedAt: d.now, ClaimKey: b.Key, Item: b.item}); err != nil {
			return err
		}
		b.decide(core.Grouped, "it waits in the group %q, which closes after %s of quiet, and by %s", b.groupKey, b.Trigger.Quiet,
			group.OpenedAt.Add(b.Trigger.MaxWait).Std().Format(time.RFC3339))
	}
	return nil
}

// groupBid asks for the one run of a group that has closed, in the name of its first event.
func groupBid(t *trigger.Compiled, group *store.Group, members []*store.Member) *bid {
	items := make([]string, len(members))
	for i, member := range members {
		items[i] = member.Item
	}
	c := Decided(t.Trigger, "", fmt.Sprintf("it is the first of %d in the group %q", len(members), group.Key))
	c.EventID, c.Position = members[0].EventID, members[0].Position
	c.Trigger, c.Prompt, c.rateKey, c.Thread = t, match.FillFrame(group.Frame, items), group.RateKey, group.Thread
	return &bid{Candidate: &c, source: core.SourceAutomation}
}

// shareOutcome gives a member's decision, once that of its group is made.
func shareOutcome(lead *bid, group *store.Group, member *store.Member) core.Decision {
	decision := lead.Decision
	decision.EventID, decision.Position = member.EventID, member.Position
	if member.EventID != lead.EventID && lead.Outcome.Takes() {
		decision.Outcome = core.Grouped
		decision.Reason = fmt.Sprintf("it shares the run of event %s, as one of %d in the group %q", lead.EventID, group.Size, group.Key)
	}
	return decision
}

// CloseGroups gives each group whose wait is over its session.
func (d *Dispatcher) CloseGroups(ctx context.Context, now time.Time) error {
	due, err := d.store.Read(ctx).DueGroups(core.At(now), 1)
	for more := len(due) > 0; more && err == nil; {
		err = d.store.Write(ctx, func(tx *store.Tx) error {
			due, err := tx.DueGroups(core.At(now), groupsPerCommit)
			more = len(due) == groupsPerCommit
			for _, group := range due {
				if err == nil {
					err = d.closeGroup(tx, group)
				}
			}
			return err
		})
	}
	return err
}

func (d *Dispatcher) closeGroup(tx *store.Tx, group *store.Group) error {
	members, err := tx.TakeGroup(group.ID)
	if err != nil {
		return err
	}
	t, err := d.triggers.Get(tx.Reader, group.NodeID)
	if err != nil {
		return err
	}
	gone := Decided(&core.Trigger{ID: group.NodeID, AgentID: group.AgentID}, core.NoRoute, "the trigger was removed while the event waited in a group")
	lead := &bid{Candidate: &gone}
	if t != nil {
		lead = groupBid(t, group, members)
		if err := d.decide(tx, []*bid{lead}); err != nil {
			return err
		}
	}
	for _, member := range slices.Backward(members) {
		decision := shareOutcome(lead, group, member)
		if err := tx.Redecide(&decision, core.Grouped, member.ReceivedAt); err != nil {
			return err
		}
		if !lead.Outcome.Takes() {
			if err := tx.Unclaim(store.Claim{NodeID: group.NodeID, Key: member.ClaimKey, EventID: member.EventID}); err != nil {
				return err
			}
		}
	}
	return nil
}
