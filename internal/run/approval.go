package run

import (
	"context"
	"fmt"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

// ApprovalTime is how long a call waits for a person before it is denied.
const ApprovalTime = 24 * time.Hour

// askApproval records the request, and gives the reason of the run that waits for it.
func (w *worker) askApproval(callID, tool, arguments string) string {
	w.record(&core.Step{Kind: core.StepApprovalAsked, Data: core.StepData{CallID: callID, Tool: tool, Arguments: arguments}})
	return fmt.Sprintf("a call of %s waits for a person; see approvals, and use decide_approval", core.Clip(tool, 200))
}

func (w *worker) logWait() {
	w.Log.Info("run needs approval", "run", w.id, "session", w.session.ID, "agent", w.agent.ID, "approval", w.lastStep, "event", w.run.EventID)
}

// Decide answers a request for approval, and lets its run go on.
func (r *Runner) Decide(tx *store.Tx, request *core.Step, approved bool, reason string) (*core.Run, error) {
	run, err := store.Get[core.Run](tx.Reader, request.RunID)
	if err != nil {
		return nil, err
	}
	latest, err := tx.LastStep(run.ID, core.StepApprovalAsked)
	if err != nil {
		return nil, err
	}
	if run.Status != core.RunNeedsConfirmation || latest.ID != request.ID {
		return nil, core.Invalid("id", "approval %s is no longer open; its run, %s, is %s", request.ID, run.ID, run.Status)
	}
	run.Status, run.Reason = core.RunQueued, ""
	if run.Owner != "" {
		run.Status = core.RunRunning
	}
	_, err = tx.SaveRun(run, &core.Step{Kind: core.StepApprovalGiven, Data: core.StepData{
		CallID: request.Data.CallID, Tool: request.Data.Tool, Approved: &approved, Reason: reason,
	}})
	return run, err
}

func (r *Runner) denyOverdue(ctx context.Context) error {
	overdue := func(reader store.Reader) ([]*core.Step, error) {
		return reader.Approvals(0, core.At(r.Clock.Now().Add(-ApprovalTime)), 500)
	}
	if requests, err := overdue(r.Store.Read(ctx)); len(requests) == 0 {
		return err
	}
	return r.Store.Write(ctx, func(tx *store.Tx) error {
		requests, err := overdue(tx.Reader)
		for _, request := range requests {
			if err == nil {
				_, err = r.Decide(tx, request, false, "nobody approved it within 24 hours")
			}
		}
		return err
	})
}
