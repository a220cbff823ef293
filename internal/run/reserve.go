package run

import (
	"context"
	"time"

	"rouse/internal/budget"
	"rouse/internal/core"
	"rouse/internal/store"
)

// reservation asks for room in the budgets for one model call.
type reservation struct {
	model   string
	most    core.Usage
	verdict budget.Verdict
}

// reserve saves the run, and returns once the budgets have room for req. If they cannot have, the run is held.
func (w *worker) reserve(ctx context.Context, req *core.ModelRequest) error {
	bytes := len(req.System) + weigh(req.Turns...)
	for _, tool := range req.Tools {
		bytes += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	r := &reservation{model: req.Model, most: core.Usage{Input: core.TokensIn(bytes), Output: req.MaxOutputTokens}}
	for {
		if err := w.saveAndReserve(ctx, r); err != nil {
			return err
		}
		if r.verdict.Cause != "" {
			w.run.HeldFor = r.verdict.Cause
			return &ending{core.RunHeld, r.verdict.Reason}
		}
		if !r.verdict.Wait {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-w.settled:
		// The call that settles may be another agent's, or another replica's.
		case <-time.After(time.Second):
		}
	}
}

// applyReservations follows all of a batch's saves, so that what those give back counts.
func (r *Runner) applyReservations(tx *store.Tx, saves []*save) error {
	for _, s := range saves {
		if s.reserve == nil || len(s.worker.unsaved) > 0 {
			tx.AfterCommit(r.announceRoom)
		}
		if s.reserve == nil || !s.saved {
			continue
		}
		// A budget that was lowered since the run began binds it too.
		agent, err := r.agents.Get(tx.Reader, s.stored.AgentID)
		if err != nil {
			return err
		}
		price, err := r.budgets.Price(tx.Reader, s.reserve.model, s.stored.Model)
		if err != nil {
			return err
		}
		if s.reserve.verdict, err = r.budgets.Reserve(tx, agent, &s.stored, s.reserve.most, price); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) announceRoom() {
	select {
	case r.settled <- struct{}{}:
	default:
	}
}
