package store

import (
	"slices"

	"rouse/internal/core"
	"rouse/internal/feed"
)

// AddRun stores a new run, and wakes its agent if it is queued.
func (tx *Tx) AddRun(run *core.Run) {
	buffer(tx, run)
	noteTime[core.Run](tx, run.ID, run.CreatedAt)
	tx.news[feed.Runs(0)], tx.news[feed.Runs(run.AgentID)] = true, true
	if run.Status == core.RunQueued {
		tx.Wake(run.AgentID)
	}
}

// SaveRun stores a run's progress with its new steps, unless someone else wrote to the run since it
// was read. It keeps the fields that follow from the status, and records the closing step.
func (tx *Tx) SaveRun(run *core.Run, steps ...*core.Step) (saved bool, err error) {
	closing := run.Status.ClosingStep()
	run.CompletedAt = 0
	if closing != "" {
		run.CompletedAt = tx.Now
		steps = append(steps[:len(steps):len(steps)], &core.Step{Kind: closing, Data: core.StepData{Reason: run.Reason}})
	}
	run.Owner, run.LeaseUntil = leaseOf(run, tx.Now)
	// The statement reads no buffered row, so steps stay buffered over many saves.
	if len(tx.rows[tableOf[core.Run]()]) > 0 {
		tx.flush()
	}
	result := tx.conn.Exec(`UPDATE runs SET epoch = epoch + 1, status = ?, held_for = ?, reserved_tokens = 0, reserved_cost = 0,
		owner = ?, lease_until = ?, crashes = ?, behind = behind AND ?,
		started_at = ?, completed_at = ?, model_calls = ?, input_tokens = ?, output_tokens = ?, tool_calls = ?, cost = ?,
		model = ?, verdict = ?, reason = ?, answer = ?
		WHERE id = ? AND epoch = ?`,
		run.Status, run.HeldFor, run.Owner, run.LeaseUntil, run.Crashes, closing == "", run.StartedAt, run.CompletedAt, run.ModelCalls,
		run.InputTokens, run.OutputTokens, run.ToolCalls, run.Cost,
		core.CleanText(run.Model), run.Verdict, core.CleanText(run.Reason), core.CleanText(run.Answer),
		run.ID, run.Epoch)
	// A call is paid for even if its run was stopped meanwhile.
	for _, step := range steps {
		tx.Charge(run.AgentID, step)
	}
	if result.Error != nil || result.RowsAffected == 0 {
		return false, result.Error
	}
	run.Epoch++
	if run.StartedAt == tx.Now {
		noteTime[core.Run](tx, run.ID, run.StartedAt)
	}
	if closing != "" {
		tx.noteEnd(run)
		tx.advanced = append(tx.advanced, run.SessionID)
		tx.tally(Hour, tx.Now, run.AgentID, TallyRuns+string(run.Status), 1)
	}
	if run.Status == core.RunFailed && run.Source == core.SourceAPI {
		tx.tally(Hour, tx.Now, run.AgentID, TallyFailedAPI, 1)
	}
	for _, step := range steps {
		tx.AddStep(run, step)
	}
	if run.Owner == "" {
		tx.Wake(run.AgentID)
	}
	return true, nil
}

// RunFilter selects an agent's runs. Zero values select all.
type RunFilter struct {
	AgentID  core.ID
	IDs      []core.ID
	Statuses []core.RunStatus
	Sources  []core.RunSource
	From, To core.Time
	Window
}

// Runs lists runs, newest first.
func (r Reader) Runs(filter RunFilter) ([]*core.Run, error) {
	within, err := spanOf[core.Run](r, filter.From, filter.To)
	if err != nil {
		return nil, err
	}
	var ids []core.ID
	for _, part := range filter.parts() {
		query := r.db().Model(&core.Run{}).Where("agent_id = ?", filter.AgentID).Order("id DESC").Limit(filter.Limit)
		var found []core.ID
		err := where(within.below(filter.Before).narrow(query, "id"), []condition{
			part,
			{filter.IDs != nil, "id IN ?", filter.IDs},
			{len(filter.Statuses) > 0, "status || '' IN ?", filter.Statuses},
			{len(filter.Sources) > 0, "source || '' IN ?", filter.Sources},
			{filter.From != 0, "coalesce(started_at, created_at) >= ?", filter.From},
			{filter.To != 0, "coalesce(started_at, created_at) <= ?", filter.To},
		}).Pluck("id", &found).Error
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	slices.Sort(ids)
	// A run that ended between two of the queries is in both.
	ids = slices.Compact(ids)
	query := r.db().Where("id IN ?", ids[max(0, len(ids)-filter.Limit):]).Order("id DESC")
	return find[core.Run](where(query, []condition{{len(filter.Statuses) > 0, "status || '' IN ?", filter.Statuses}}))
}

// parts splits a list into some that each have an index. Most runs come from webhooks and complete, so the others have their own.
func (f RunFilter) parts() (parts []condition) {
	switch {
	case f.IDs != nil:
	case len(f.Statuses) > 0 && !slices.Contains(f.Statuses, core.RunCompleted):
		for _, status := range slices.Compact(slices.Sorted(slices.Values(f.Statuses))) {
			part := condition{true, "completed_at IS NULL AND status = ?", status}
			if status.ClosingStep() != "" {
				part.text = "completed_at IS NOT NULL AND status <> 'COMPLETED' AND status = ?"
			}
			parts = append(parts, part)
		}
		return parts
	case len(f.Sources) > 0 && !slices.Contains(f.Sources, core.SourceAutomation):
		for _, source := range slices.Compact(slices.Sorted(slices.Values(f.Sources))) {
			parts = append(parts, condition{true, "source <> 'AUTOMATION' AND source = ?", source})
		}
		return parts
	}
	return []condition{{}}
}

// RunsAfter gives the runs that follow an id, oldest first. Agent 0 selects all.
func (r Reader) RunsAfter(agent, after core.ID, limit int) ([]*core.Run, error) {
	return find[core.Run](r.db().Where(&core.Run{AgentID: agent}).Where("id > ?", int64(after)).Order("id").Limit(limit))
}

// RunsOf gives each session's runs, oldest first.
func (r Reader) RunsOf(sessions []core.ID) (map[core.ID][]*core.Run, error) {
	return grouped(sessions, func(run *core.Run) core.ID { return run.SessionID }, r.among("session_id", "session_id, id"))
}

// LastRun gives a session's newest run.
func (r Reader) LastRun(session core.ID) (*core.Run, error) {
	return first[core.Run](r.db().Where("session_id = ?", session).Order("id DESC"))
}

// HeldBefore gives the oldest held run that precedes one in its session, or nil.
func (r Reader) HeldBefore(run *core.Run) (*core.Run, error) {
	return first[core.Run](r.db().Where("session_id = ? AND id < ? AND status || '' = ?", run.SessionID, run.ID, core.RunHeld).Order("id"))
}

// RunsByID gives the runs that exist.
func (r Reader) RunsByID(ids []core.ID) (map[core.ID][]*core.Run, error) {
	return grouped(ids, func(run *core.Run) core.ID { return run.ID }, r.among("id", "id"))
}
