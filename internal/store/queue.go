package store

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"rouse/internal/core"
)

// Lease is how long a running run stays its owner's without word from it.
const Lease = 20 * time.Second

// slotted are the statuses that a run with an owner can have. One that waits for approval keeps
// its owner only if a local program waits with it.
var slotted = []core.RunStatus{core.RunRunning, core.RunNeedsConfirmation}

func leaseOf(run *core.Run, now core.Time) (owner string, until core.Time) {
	if run.Owner == "" || !slices.Contains(slotted, run.Status) {
		return "", 0
	}
	return run.Owner, now.Add(Lease)
}

// open selects unfinished runs through their partial index.
func (r Reader) open(statuses ...core.RunStatus) *gorm.DB {
	return r.db().Model(&core.Run{}).Where("completed_at IS NULL AND status IN ?", statuses)
}

// OpenRuns gives up to limit of an agent's unfinished runs that have one of these statuses.
func (r Reader) OpenRuns(agent core.ID, limit int, statuses ...core.RunStatus) ([]*core.Run, error) {
	return find[core.Run](r.open(statuses...).Where("agent_id = ?", agent).Order("status, id").Limit(limit))
}

// HeldRuns gives up to limit of an agent's held runs with ids above after and up to last, oldest first.
func (r Reader) HeldRuns(agent, after, last core.ID, limit int) ([]*core.Run, error) {
	return find[core.Run](r.open(core.RunHeld).Where("agent_id = ? AND id > ? AND id + 0 <= ?", agent, int64(after), int64(last)).Order("status, id").Limit(limit))
}

// OpenTicks gives each schedule's unfinished runs that have one of these statuses.
func (r Reader) OpenTicks(triggers []core.ID, statuses ...core.RunStatus) (map[core.ID][]*core.Run, error) {
	return grouped(triggers, func(run *core.Run) core.ID { return run.NodeID }, func(some []core.ID) *gorm.DB {
		// Joining text keeps the planner off runs_open, which would have it read every queued run.
		return r.db().Where("completed_at IS NULL AND source = 'SCHEDULE' AND node_id IN ? AND status || '' IN ?", some, statuses)
	})
}

// Running counts the slots that each agent's runs take.
func (r Reader) Running(agents []core.ID) (map[core.ID]int, error) {
	counts := map[core.ID]int{}
	for some := range slices.Chunk(agents, maxListed) {
		var running []core.ID
		if err := r.open(slotted...).Where("agent_id IN ? AND owner <> ''", some).Pluck("agent_id", &running).Error; err != nil {
			return nil, err
		}
		for _, agent := range running {
			counts[agent]++
		}
	}
	return counts, nil
}

// NextRuns gives an agent's oldest queued runs that no earlier run of their session stands before.
func (r Reader) NextRuns(agent core.ID, limit int) ([]*core.Run, error) {
	return find[core.Run](r.next(agent, limit))
}

// CountNextRuns counts what NextRuns would give.
func (r Reader) CountNextRuns(agent core.ID, limit int) (count int, err error) {
	err = r.db().Raw("SELECT count(*) FROM (?) AS due", r.next(agent, limit).Select("id")).Scan(&count).Error
	return count, err
}

func (r Reader) next(agent core.ID, limit int) *gorm.DB {
	// The first two conditions are those of runs_next, which leaves out a session's backlog.
	return r.db().Model(&core.Run{}).Where(`status = 'QUEUED' AND NOT behind AND agent_id = ? AND NOT EXISTS (SELECT 1 FROM runs earlier
		WHERE earlier.session_id = runs.session_id AND earlier.id < runs.id AND earlier.completed_at IS NULL LIMIT 1 OFFSET 0)`, agent).
		Order("id").Limit(limit)
}

// advanceSessions brings forward the first run that is behind in each session where one has ended.
func (tx *Tx) advanceSessions() error {
	for some := range slices.Chunk(tx.advanced, maxListed) {
		err := tx.db().Exec(`UPDATE runs SET behind = FALSE WHERE id IN
			(SELECT (SELECT min(id) FROM runs WHERE session_id = sessions.id AND behind) FROM sessions WHERE id IN ?)`, some).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// AgentsWithQueue lists the agents that have a queued run, and the deleted ones that still have a held run.
func (r Reader) AgentsWithQueue() (agents []core.ID, err error) {
	waiting := func(status core.RunStatus) *gorm.DB { return r.open(status).Select("1").Where("agent_id = agents.id") }
	err = r.db().Model(&core.Agent{}).
		Where("EXISTS (?) OR state = ? AND EXISTS (?)", waiting(core.RunQueued), core.AgentDeleted, waiting(core.RunHeld)).Pluck("id", &agents).Error
	return agents, err
}

// HoldQueue holds up to limit of an agent's queued runs, but for chat, and counts them.
func (tx *Tx) HoldQueue(agent core.ID, reason string, limit int) (int, error) {
	held, err := tx.hold(tx.open(core.RunQueued).Where("agent_id = ? AND source <> ?", agent, core.SourceChat), limit, map[string]any{"reason": reason})
	return len(held), err
}

// hold holds the oldest runs that a query selects, with these further changes, and lists them.
func (tx *Tx) hold(queued *gorm.DB, limit int, changes map[string]any) (ids []core.ID, err error) {
	if err := queued.Order("id").Limit(limit).Pluck("id", &ids).Error; len(ids) == 0 {
		return nil, err
	}
	changes["status"], changes["epoch"] = core.RunHeld, gorm.Expr("epoch + 1")
	return ids, tx.db().Model(&core.Run{}).Where("id IN ?", ids).Updates(changes).Error
}

// ExpiredRuns gives the running runs whose lease ends before a time.
func (r Reader) ExpiredRuns(before core.Time) ([]*core.Run, error) {
	return find[core.Run](r.open(slotted...).Where("lease_until < ?", before))
}

// RenewLeases extends owner's leases on runs, and lists those that it still holds.
func (tx *Tx) RenewLeases(owner string, runs []core.ID) (held []core.ID, err error) {
	for some := range slices.Chunk(runs, maxListed) {
		var renewed []core.ID
		err := tx.db().Raw("UPDATE runs SET lease_until = ? WHERE id IN ? AND owner = ? RETURNING id",
			tx.Now.Add(Lease), some, owner).Scan(&renewed).Error
		if err != nil {
			return nil, err
		}
		held = append(held, renewed...)
	}
	return held, nil
}

// Approvals gives the request that each waiting run stands at, oldest first. Zero values select all.
func (r Reader) Approvals(agent core.ID, askedBefore core.Time, limit int) ([]*core.Step, error) {
	waiting := r.open(core.RunNeedsConfirmation).Where(&core.Run{AgentID: agent}).
		Select("(SELECT max(id) FROM steps WHERE run_id = runs.id AND kind = ?)", core.StepApprovalAsked)
	query := r.db().Where("id IN (?)", waiting).Order("id").Limit(limit)
	if askedBefore != 0 {
		query = query.Where("created_at <= ?", askedBefore)
	}
	return find[core.Step](query)
}

// LastStep gives a run's newest step of a kind, or nil.
func (r Reader) LastStep(run core.ID, kind core.StepKind) (*core.Step, error) {
	return first[core.Step](r.db().Where("run_id = ? AND kind = ?", run, kind).Order("id DESC"))
}
