package store

import (
	"gorm.io/gorm"

	"rouse/internal/core"
)

// These change a trigger's row and not the configuration, so caches hold old values of them.

// CountFailure notes a failed run, which lengthens a trigger's streak or only begins one, and gives the trigger, or nil if it is gone.
func (tx *Tx) CountFailure(node core.ID, reason string, lengthens bool) (*core.Trigger, error) {
	delete(tx.succeeded, node)
	err := tx.db().Exec("UPDATE triggers SET failures = CASE WHEN ? OR failures = 0 THEN failures + 1 ELSE failures END, last_failure = ? WHERE id = ?",
		lengthens, core.CleanText(reason), node).Error
	if err != nil {
		return nil, err
	}
	return Get[core.Trigger](tx.Reader, node)
}

// CountSuccess ends a trigger's streak of failures, and moves the time by which its next run is expected.
func (tx *Tx) CountSuccess(node core.ID, nextBy core.Time) error {
	if tx.succeeded[node] {
		return nil
	}
	tx.succeeded[node] = true
	return tx.conn.Exec("UPDATE triggers SET failures = 0, last_failure = '', run_due_at = ? WHERE id = ? AND (failures > 0 OR run_due_at IS NOT NULL)",
		nextBy, node).Error
}

// ExpectEvent moves the time by which a trigger's next event is expected.
func (tx *Tx) ExpectEvent(node core.ID, by core.Time) error {
	return tx.conn.Exec("UPDATE triggers SET event_due_at = ? WHERE id = ?", by, node).Error
}

// TroubledTriggers gives those whose last run failed, or which have been silent for longer than they should.
func (r Reader) TroubledTriggers(now core.Time) ([]*core.Trigger, error) {
	return find[core.Trigger](r.db().Where(`id IN (SELECT id FROM triggers WHERE failures > 0
		UNION ALL SELECT id FROM triggers WHERE event_due_at < ? UNION ALL SELECT id FROM triggers WHERE run_due_at < ?)`, now, now))
}

type triggerQueue struct{ agent, node core.ID }

// Holding reports whether HoldTriggerQueue has yet to reach some of an agent's runs.
func (tx *Tx) Holding(agent core.ID) bool {
	for key := range tx.unfinished {
		if queue, ok := key.(triggerQueue); ok && queue.agent == agent {
			return true
		}
	}
	return false
}

// HoldTriggerQueue holds a trigger's queued runs that no model has answered yet.
func (tx *Tx) HoldTriggerQueue(t *core.Trigger, reason string) error {
	// The pages go neither back, since a person may release those runs, nor on to runs that come later.
	after, last := core.ID(0), tx.lastIDs[tableOf[core.Run]().name]
	_, err := tx.Paged(triggerQueue{t.AgentID, t.ID}, func(tx *Tx, limit int) (int, error) {
		tx.Wake(t.AgentID)
		queued := tx.open(core.RunQueued).Where("agent_id = ? AND id > ? AND id + 0 <= ? AND node_id = ? AND model_calls = 0", t.AgentID, int64(after), int64(last), t.ID)
		held, err := tx.hold(queued, limit, map[string]any{"held_for": core.HoldBreaker, "reason": core.CleanText(reason)})
		if len(held) > 0 {
			tx.AfterCommit(func() { after = held[len(held)-1] })
		}
		return len(held), err
	})
	return err
}

// FirstWaiting gives each agent's oldest run with a status and, if any are given, one of these causes of a hold.
func (r Reader) FirstWaiting(status core.RunStatus, causes ...core.Hold) ([]*core.Run, error) {
	oldest := r.open(status).Select("id").Where("agent_id = agents.id").Order("id").Limit(1)
	if causes != nil {
		oldest = oldest.Where("held_for IN ?", causes)
	}
	// The first condition is one look at an index, and spares the second its look at every agent.
	return find[core.Run](r.db().Omit("prompt", "answer").Where("id IN (?)",
		r.db().Model(&core.Agent{}).Select("(?)", oldest).Where("EXISTS (?)", r.open(status).Select("1"))))
}

// OpenCount is how many of an agent's unfinished runs have a status.
type OpenCount struct {
	AgentID core.ID
	Status  core.RunStatus
	Count   int
}

// OpenCounts counts the unfinished runs.
func (r Reader) OpenCounts() (counts []OpenCount, err error) {
	err = r.db().Model(&core.Run{}).Select("agent_id, status, count(*) AS count").Where("completed_at IS NULL").Group("status, agent_id").Scan(&counts).Error
	return counts, err
}

// Refusals sums up the recent decisions with one outcome, at one trigger and connector.
type Refusals struct {
	AgentID, NodeID, ConnectorID core.ID
	Count                        int
	// EventID is the newest event's, and Reason that of any.
	EventID core.ID
	Reason  string
}

// RecentDecisions sums up the decisions with an outcome since a time, from the newest limit of them.
func (r Reader) RecentDecisions(outcome core.Outcome, since core.Time, limit int) (recent []*Refusals, err error) {
	newest := func(limit int) *gorm.DB {
		some := r.db().Model(&core.Decision{}).Where("outcome = ?", outcome).Order("event_id DESC").Limit(limit)
		return r.db().Table("(?) AS d", some).Joins("JOIN events ON events.id = d.event_id").Where("events.received_at > ?", since)
	}
	// The newest alone settles that there are none.
	var count int64
	if err := newest(1).Count(&count).Error; count == 0 {
		return nil, err
	}
	err = newest(limit).Select("d.agent_id, d.node_id, events.connector_id, count(*) AS count, max(d.event_id) AS event_id, max(d.reason) AS reason").
		Group("d.agent_id, d.node_id, events.connector_id").Scan(&recent).Error
	return recent, err
}

// TroubledReplies gives the newest replies of runs that have failed since a time, or keep failing.
func (r Reader) TroubledReplies(since core.Time, attempts int) ([]*core.Reply, error) {
	return find[core.Reply](r.db().Where("state IN ? AND run_id IS NOT NULL AND created_at > ? AND (state = ? OR attempts >= ?)",
		[]core.ReplyState{core.ReplyFailed, core.ReplyPending}, since, core.ReplyFailed, attempts).Order("id DESC").Limit(1000))
}

// RecentUsage averages the tokens of an agent's latest completed runs.
func (r Reader) RecentUsage(agent core.ID) (usage core.Usage, runs int, err error) {
	recent, err := find[core.Run](r.db().Select("input_tokens, output_tokens").
		Where("agent_id = ? AND status || '' = ? AND input_tokens > 0", agent, core.RunCompleted).Order("id DESC").Limit(50))
	for _, run := range recent {
		usage.Input, usage.Output = usage.Input+run.InputTokens, usage.Output+run.OutputTokens
	}
	if runs = len(recent); runs > 0 {
		usage.Input, usage.Output = usage.Input/runs, usage.Output/runs
	}
	return usage, runs, err
}

// HeldSize counts an agent's held runs, with the length of their prompts. Nil ids mean all.
func (r Reader) HeldSize(agent core.ID, ids []core.ID) (runs, length int, err error) {
	query := r.open(core.RunHeld).Where("agent_id = ?", agent).Select(`count(*), coalesce(sum(CASE WHEN prompt <> '' THEN length(prompt)
		ELSE (SELECT length(prompt) FROM sessions WHERE sessions.id = session_id) END), 0)`)
	if ids != nil {
		query = query.Where("id IN ?", ids)
	}
	err = query.Row().Scan(&runs, &length)
	return runs, length, err
}
