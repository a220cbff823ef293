// Package alert tells people what needs them, once when it begins and once when it is over.
//
// It looks at the stored state, and nothing has to report to it. So an incident survives a restart,
// and is told once however many replicas look.
package alert

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"rouse/internal/core"
	"rouse/internal/deliver"
	"rouse/internal/store"
)

const (
	// Every is how often to look.
	Every = 2 * time.Second
	// failureGrace lets failures that come close together trip their breaker, and be told as that.
	failureGrace = 15 * time.Second
	// An incident that returns within flapWindow stays open for flapWindow.
	flapWindow = 15 * time.Minute
)

// Watcher opens and closes alerts.
type Watcher struct {
	Store     *store.Store
	Deliverer *deliver.Deliverer
	Log       *slog.Logger
}

// Look brings the alerts into line with what is wrong now.
func (w Watcher) Look(ctx context.Context, at time.Time) error {
	now := core.At(at)
	// Most looks change nothing, and need no transaction.
	if changes, err := review(w.Store.Read(ctx), now); len(changes) == 0 {
		return err
	}
	return w.Store.Write(ctx, func(tx *store.Tx) error {
		changes, err := review(tx.Reader, now)
		for _, c := range changes {
			if err == nil {
				err = w.apply(tx, c)
			}
		}
		return err
	})
}

type change struct {
	alert                    *core.Alert
	tellOpening, tellClosing bool
}

func review(r store.Reader, now core.Time) ([]change, error) {
	wrong, err := survey(r, now)
	if err != nil {
		return nil, err
	}
	alerts, err := r.OpenAlerts()
	if err != nil {
		return nil, err
	}
	open := map[string]bool{}
	for _, alert := range alerts {
		open[alert.Key] = true
	}
	for _, key := range slices.Sorted(maps.Keys(wrong)) {
		if !open[key] {
			wrong[key].OpenedAt = now
			alerts = append(alerts, wrong[key])
		}
	}
	var changes []change
	for _, alert := range alerts {
		c, present := change{alert: alert}, wrong[alert.Key]
		worse := present != nil && present.Kind == core.AlertBreaker && alert.Kind != core.AlertBreaker
		if worse {
			alert.Kind, alert.Text = present.Kind, present.Text
		}
		c.tellClosing = present == nil && now >= alert.KeepUntil
		c.tellOpening = alert.SentAt == 0 && (c.tellClosing || alert.Kind != core.AlertFailedRuns || now.Sub(alert.OpenedAt) >= failureGrace)
		if alert.ID == 0 || worse || c.tellOpening || c.tellClosing {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func (w Watcher) apply(tx *store.Tx, c change) error {
	alert := c.alert
	if alert.ID == 0 {
		last, err := tx.LastAlert(alert.Key)
		if err != nil {
			return err
		}
		if alert.ID = store.NewID[core.Alert](tx); last != nil && tx.Now.Sub(last.ClosedAt) < flapWindow {
			alert.KeepUntil = tx.Now.Add(flapWindow)
		}
	}
	if c.tellOpening {
		alert.SentAt = tx.Now
		tx.AfterCommit(func() { w.Log.Warn("alert", "alert", alert.ID, "kind", alert.Kind, "text", alert.Text) })
		if err := w.Deliverer.Announce(tx, alert, false); err != nil {
			return err
		}
	}
	if c.tellClosing {
		alert.ClosedAt = tx.Now
		tx.AfterCommit(func() { w.Log.Info("alert over", "alert", alert.ID, "kind", alert.Kind) })
		if err := w.Deliverer.Announce(tx, alert, true); err != nil {
			return err
		}
	}
	return tx.SaveAlert(alert)
}
