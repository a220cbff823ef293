package store

import (
	"gorm.io/gorm"

	"rouse/internal/core"
)

// OpenAlerts gives the alerts that have not ended.
func (r Reader) OpenAlerts() ([]*core.Alert, error) {
	return find[core.Alert](r.db().Where("closed_at IS NULL"))
}

// LastAlert gives the newest alert with a key, or nil.
func (r Reader) LastAlert(key string) (*core.Alert, error) {
	return first[core.Alert](r.db().Where("key = ?", key).Order("id DESC"))
}

// SaveAlert stores an alert, new or changed.
func (tx *Tx) SaveAlert(alert *core.Alert) error {
	alert.Text = core.CleanText(alert.Text)
	return tx.db().Save(alert).Error
}

// Alerts gives a page of alerts.
func (r Reader) Alerts(onlyOpen bool, window Window) (*Page[core.Alert], error) {
	return page[core.Alert](r, window, "id", everyID, func() *gorm.DB {
		if onlyOpen {
			return r.db().Model(&core.Alert{}).Where("closed_at IS NULL")
		}
		return r.db().Model(&core.Alert{})
	})
}

// AlertDeliveries gives the messages that told of each alert.
func (r Reader) AlertDeliveries(alerts []core.ID) (map[core.ID][]*core.Reply, error) {
	return grouped(alerts, func(reply *core.Reply) core.ID { return reply.AlertID }, r.among("alert_id", "id"))
}

// Audit stores an entry about what this transaction has changed since it had made so many changes.
func (tx *Tx) Audit(entry core.AuditEntry, since int) error {
	entry.ID, entry.CreatedAt, entry.Changed = NewID[core.AuditEntry](tx), tx.Now, tx.changed[since:min(len(tx.changed), since+100)]
	_, err := tx.insert(tableOf[core.AuditEntry](), []any{&entry}, "")
	return err
}

// Changes counts the pieces of configuration that this transaction has changed.
func (tx *Tx) Changes() int { return len(tx.changed) }

// AuditLog gives a page of the audit log.
func (r Reader) AuditLog(token core.ID, window Window) (*Page[core.AuditEntry], error) {
	return page[core.AuditEntry](r, window, "id", everyID, func() *gorm.DB {
		return r.db().Model(&core.AuditEntry{}).Where(&core.AuditEntry{TokenID: token})
	})
}
