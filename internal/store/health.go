package store

import (
	"gorm.io/gorm/clause"

	"rouse/internal/core"
)

// SlackConnectors lists the connectors of the kind SLACK, oldest first.
func (r Reader) SlackConnectors() ([]*core.Connector, error) {
	return find[core.Connector](r.db().Where("kind = ?", core.ConnectorSlack).Order("id"))
}

// Health gives a connector's health, or nil if it is no SLACK connector.
func (r Reader) Health(connector core.ID) (*core.ConnectorHealth, error) {
	return first[core.ConnectorHealth](r.db().Where("connector_id = ?", connector))
}

// SaveHealth stores a connector's health. That is no change of configuration.
func (tx *Tx) SaveHealth(health *core.ConnectorHealth) error {
	health.Fault, health.LastError = core.CleanText(health.Fault), core.CleanText(health.LastError)
	return tx.db().Clauses(clause.OnConflict{UpdateAll: true}).Create(health).Error
}

// LastDelivery gives the time of a connector's newest event that had a delivery id, or 0. Refused requests have none.
func (r Reader) LastDelivery(connector core.ID) (core.Time, error) {
	event, err := first[core.Event](r.db().Select("received_at").Where("connector_id = ? AND delivery_id <> ''", connector).Order("id DESC"))
	if event == nil {
		return 0, err
	}
	return event.ReceivedAt, nil
}

// Healths gives the health of every SLACK connector.
func (r Reader) Healths() ([]*core.ConnectorHealth, error) { return find[core.ConnectorHealth](r.db()) }
