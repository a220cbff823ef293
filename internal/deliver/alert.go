package deliver

import (
	"context"
	"crypto/rand"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

func newDeliveryID() string { return "msg_" + strings.ToLower(rand.Text()) }

// Announce queues word of an alert's beginning or end for every alert channel.
func (d *Deliverer) Announce(tx *store.Tx, alert *core.Alert, closing bool) error {
	channels, err := store.All[core.AlertChannel](tx.Reader)
	for _, channel := range channels {
		reply := &core.Reply{
			ID: store.NewID[core.Reply](tx), AlertID: alert.ID, AlertChannelID: channel.ID, Closing: closing,
			DeliveryID: newDeliveryID(), Target: channel.Name, CreatedAt: tx.Now,
		}
		if err := d.queue(tx, reply); err != nil {
			return err
		}
		if err := tx.AddReply(reply); err != nil {
			return err
		}
	}
	return err
}

func (d *Deliverer) sendAlert(ctx context.Context, reply *core.Reply) error {
	r := d.Store.Read(ctx)
	channel, err := store.Get[core.AlertChannel](r, reply.AlertChannelID)
	if err != nil {
		return err
	} else if channel == nil {
		return &Failure{Reason: "the alert channel was deleted", Final: true}
	}
	alert, err := store.Get[core.Alert](r, reply.AlertID)
	if err != nil {
		return err
	}
	return d.Tell(ctx, channel, reply.DeliveryID, alert, reply.Closing)
}

// Tell makes one attempt to tell a channel of an alert.
func (d *Deliverer) Tell(ctx context.Context, channel *core.AlertChannel, deliveryID string, alert *core.Alert, closing bool) error {
	message := envelope{"alert.opened", alert.OpenedAt.String(), map[string]string{"kind": string(alert.Kind), "text": alert.Text}}
	if closing {
		message.Type, message.Timestamp, message.Data["text"] = "alert.closed", alert.ClosedAt.String(), "This is over: "+alert.Text
	}
	if channel.URL == "" {
		text := "**Rouse alert.** " + message.Data["text"]
		return d.say(ctx, core.Place{ConnectorID: channel.ConnectorID, Channel: channel.Channel}, text, new(0), func() error { return nil })
	}
	for name, id := range map[string]core.ID{"alert_id": alert.ID, "agent_id": alert.AgentID, "node_id": alert.NodeID, "connector_id": alert.ConnectorID} {
		if id != 0 {
			message.Data[name] = id.String()
		}
	}
	return d.post(ctx, channel.URL, channel.Secret, deliveryID, message)
}
