package manage

import (
	"context"
	"fmt"

	"rouse/internal/core"
	"rouse/internal/store"
)

// ServerPaused reports whether pause_server is in force.
func (s *Service) ServerPaused(ctx context.Context) (bool, error) {
	settings, err := s.budgets.Settings(s.Read(ctx))
	return err == nil && settings.Paused, err
}

// PauseServer stops every agent: events record PAUSED, and queued runs are held.
func (s *Service) PauseServer(ctx context.Context, stopRuns bool) error {
	return s.setServerPaused(ctx, true, stopRuns)
}

// ResumeServer undoes PauseServer. What was held stays held.
func (s *Service) ResumeServer(ctx context.Context) error {
	return s.setServerPaused(ctx, false, false)
}

func (s *Service) setServerPaused(ctx context.Context, paused, stopRuns bool) error {
	return s.editSettings(ctx, core.Operator, func(tx *store.Tx, settings *core.Settings) error {
		settings.Paused = paused
		counts, err := tx.OpenCounts()
		for _, open := range counts {
			if tx.Wake(open.AgentID); stopRuns && err == nil {
				err = s.stopWork(ctx, tx, open.AgentID)
			}
		}
		return err
	})
}

// stopWork stops the runs of an agent that are at work, or wait for approval.
func (s *Service) stopWork(ctx context.Context, tx *store.Tx, agent core.ID) error {
	return s.endWork(tx, agent, core.RunStopped, fmt.Sprintf("all work was stopped with the token %q", caller(ctx).Name))
}

// needRunning refuses what a person asks for while the server is paused, since it would not happen.
func (s *Service) needRunning(tx *store.Tx) error {
	settings, err := s.budgets.Settings(tx.Reader)
	if err == nil && settings.Paused {
		return core.Invalid("", "the whole server is paused; switch it on with resume_server")
	}
	return err
}
