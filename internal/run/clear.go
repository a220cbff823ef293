package run

import (
	"rouse/internal/core"
	"rouse/internal/store"
)

// AgentDeleted is why a deleted agent's runs end.
const AgentDeleted = "the agent was deleted"

// queueOf names the paged change to an agent's queue.
type queueOf core.ID

// clearQueue holds or ends the waiting runs that may not start. While it has more to do, none of the agent's may.
// After a crash, the sweep finds what is left.
func (r *Runner) clearQueue(tx *store.Tx, agent *core.Agent, settings *core.Settings) (more bool, err error) {
	if agent.State == core.AgentActive && !settings.Paused {
		return tx.Holding(agent.ID), nil
	}
	return tx.Paged(queueOf(agent.ID), func(tx *store.Tx, limit int) (int, error) {
		// Its chat may have waited for the last page.
		tx.Wake(agent.ID)
		return r.clearPage(tx, agent.ID, limit)
	})
}

// clearPage reads the agent afresh, since it may be switched on again between pages.
func (r *Runner) clearPage(tx *store.Tx, id core.ID, limit int) (int, error) {
	agent, err := r.agents.Get(tx.Reader, id)
	if err != nil {
		return 0, err
	}
	settings, err := r.budgets.Settings(tx.Reader)
	switch {
	case err != nil:
		return 0, err
	case agent.State == core.AgentDeleted:
		runs, err := tx.OpenRuns(id, limit, core.RunQueued, core.RunHeld)
		for _, run := range runs {
			if err == nil {
				err = r.End(tx, run, core.RunStoppedBySystem, AgentDeleted)
			}
		}
		return len(runs), err
	case settings.Paused:
		return tx.HoldQueue(id, "the server was paused before this run's turn; use resume_server, then release_runs", limit)
	case agent.State != core.AgentActive:
		return tx.HoldQueue(id, agent.Label()+" was switched off before this run's turn; activate it, then use release_runs", limit)
	default:
		return 0, nil
	}
}
