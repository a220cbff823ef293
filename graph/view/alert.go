package view

import (
	"rouse/internal/core"
	"rouse/internal/store"
)

// Alert is an alert.
type Alert struct {
	*core.Alert
	deliveries func() (map[core.ID][]*core.Reply, error)
}

// Alerts makes the views of alerts.
var Alerts List[core.Alert, Alert] = func(r store.Reader, alerts []*core.Alert) []*Alert {
	deliveries := lazily(r.AlertDeliveries, each(alerts, func(a *core.Alert) core.ID { return a.ID }))
	return each(alerts, func(a *core.Alert) *Alert { return &Alert{a, deliveries} })
}

// Deliveries gives the messages that told of the alert.
func (a *Alert) Deliveries() ([]*core.Reply, error) {
	deliveries, err := a.deliveries()
	return deliveries[a.ID], err
}

// AlertPage is a page of alerts.
type AlertPage = Page[Alert]

// AuditEntries makes the views of audit entries.
var AuditEntries List[core.AuditEntry, core.AuditEntry] = asTheyAre

// AuditPage is a page of the audit log.
type AuditPage = Page[core.AuditEntry]
