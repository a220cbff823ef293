package server

import (
	"context"
	"errors"
	"time"

	"github.com/go-co-op/gocron/v2"

	"rouse/internal/alert"
	"rouse/internal/run"
	"rouse/internal/source/schedule"
	"rouse/internal/store"
)

// startTimers starts the few jobs that look at the database. No schedule has a job of its own.
func (s *Server) startTimers() (err error) {
	clock := s.config.Clock
	if s.timers, err = gocron.NewScheduler(gocron.WithClock(steadyClock{clock, clock.Now()}), gocron.WithLocation(time.UTC), gocron.WithStopTimeout(lastWords)); err != nil {
		return err
	}
	add := func(name string, when gocron.JobDefinition, job func(context.Context) error, options ...gocron.JobOption) error {
		failing := false
		task := gocron.NewTask(func(ctx context.Context) {
			// An outage is logged once, not at every turn.
			err := job(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				s.log.Error("cannot "+name, "error", err)
			} else if err == nil && failing {
				s.log.Info("can " + name + " again")
			}
			failing = err != nil
		})
		_, err := s.timers.NewJob(when, task, append(options, gocron.WithSingletonMode(gocron.LimitModeReschedule))...)
		return err
	}
	schedules := schedule.Source{Store: s.store, Dispatcher: s.dispatcher}
	watcher := alert.Watcher{Store: s.store, Deliverer: s.deliverer, Log: s.log}
	err = errors.Join(
		add("fire schedules", gocron.CronJob("* * * * * *", true),
			func(ctx context.Context) error { return schedules.FireDue(ctx, clock.Now()) }, gocron.WithStartAt(gocron.WithStartImmediately())),
		add("close groups", gocron.DurationJob(500*time.Millisecond), func(ctx context.Context) error { return s.dispatcher.CloseGroups(ctx, clock.Now()) }),
		add("look for trouble", gocron.DurationJob(alert.Every), func(ctx context.Context) error { return watcher.Look(ctx, clock.Now()) }),
		add("finish large changes", gocron.DurationJob(time.Second), s.store.FinishPaged),
		add("sweep runs", gocron.DurationJob(run.SweepEvery), s.runner.Sweep),
		add("follow the configuration", gocron.DurationJob(500*time.Millisecond),
			func(ctx context.Context) error { return errors.Join(s.store.Refresh(ctx), s.slack.Follow(ctx)) }),
		add("tidy up", gocron.DurationJob(time.Hour), s.tidy, gocron.WithStartAt(gocron.WithStartImmediately())),
	)
	if s.store.Shared() {
		err = errors.Join(err, add("watch runs", gocron.DurationJob(run.WatchEvery), s.runner.Watch))
	}
	s.timers.Start()
	return err
}

func (s *Server) tidy(ctx context.Context) error {
	events, sessions, err := s.store.Forget(ctx, store.Retention{Events: time.Duration(s.config.KeepEvents), Sessions: time.Duration(s.config.KeepSessions)})
	if events+sessions > 0 {
		s.log.Info("old records removed", "events", events, "sessions", sessions)
	}
	return err
}
