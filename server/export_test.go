package server

import (
	"context"
	"errors"

	"rouse/internal/alert"
	"rouse/internal/source/schedule"
)

// Reads counts the queries that the server has made outside transactions.
func (s *Server) Reads() int64 { return s.store.Reads() }

// Turn fires the due schedules, closes the due groups and looks for trouble, as the timers would.
func (s *Server) Turn(ctx context.Context) error {
	now := s.config.Clock.Now()
	return errors.Join(
		schedule.Source{Store: s.store, Dispatcher: s.dispatcher}.FireDue(ctx, now), s.dispatcher.CloseGroups(ctx, now),
		alert.Watcher{Store: s.store, Deliverer: s.deliverer, Log: s.log}.Look(ctx, now),
	)
}
