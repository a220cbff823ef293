package store

import "rouse/internal/core"

type body struct {
	EventID     core.ID
	ConnectorID core.ID
	// Wanted bodies outlast those that no trigger had a use for.
	Wanted  bool
	Size    int64
	Content string
}

// AddBody stores an event's body. TrimBodies must follow in the same transaction.
func (tx *Tx) AddBody(event *core.Event, content string, wanted bool) {
	buffer(tx, &body{event.ID, event.ConnectorID, wanted, int64(len(content)), content})
}

// TrimBodies counts added bytes toward a connector's cap, and deletes the bodies that no longer fit.
func (tx *Tx) TrimBodies(connector core.ID, added int64) error {
	count := func(change int64) (excess int64, err error) {
		err = tx.db().Raw(`UPDATE connectors SET stored_bytes = stored_bytes + ? WHERE id = ?
			RETURNING stored_bytes - body_storage_mb * 1048576`, change, connector).Scan(&excess).Error
		return excess, err
	}
	excess, err := count(added)
	for err == nil && excess > 0 {
		var oldest []*body
		oldest, err = find[body](tx.db().Select("event_id, size").Where("connector_id = ?", connector).Order("wanted, event_id").Limit(256))
		if err != nil || len(oldest) == 0 {
			break
		}
		var doomed []core.ID
		var freed int64
		for _, b := range oldest {
			if freed < excess {
				doomed, freed = append(doomed, b.EventID), freed+b.Size
			}
		}
		if err = tx.db().Exec("DELETE FROM bodies WHERE event_id IN ?", doomed).Error; err == nil {
			excess, err = count(-freed)
		}
	}
	return err
}

// DeleteBodies removes all the bodies that a connector received.
func (tx *Tx) DeleteBodies(connector core.ID) error {
	return tx.db().Exec("DELETE FROM bodies WHERE connector_id = ?", connector).Error
}

// BodiesOf gives the bodies that are still stored.
func (r Reader) BodiesOf(events []core.ID) (map[core.ID]string, error) {
	found, err := grouped(events, func(b *body) core.ID { return b.EventID }, r.among("event_id", "event_id"))
	contents := make(map[core.ID]string, len(found))
	for id, rows := range found {
		contents[id] = rows[0].Content
	}
	return contents, err
}
