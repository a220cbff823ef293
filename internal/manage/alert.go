package manage

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// AlertChannelInput describes where alerts go: a URL, or a Slack connector and channel.
type AlertChannelInput struct {
	Name                 string
	URL, Secret          *string
	ConnectorID, Channel *string
}

// AlertChannel is an alert channel as clients see it. Secret is set only when it is new.
type AlertChannel struct {
	ID, ConnectorID            core.ID
	Name, URL, Channel, Secret string
}

// AlertChannels lists where alerts go.
func (s *Service) AlertChannels(ctx context.Context) ([]*AlertChannel, error) {
	channels, err := store.All[core.AlertChannel](s.Read(ctx))
	shown := make([]*AlertChannel, len(channels))
	for i, c := range channels {
		shown[i] = &AlertChannel{c.ID, c.ConnectorID, c.Name, c.URL, c.Channel, ""}
		// Many receivers of alerts keep their credential in the path.
		if address, _ := url.Parse(c.URL); address != nil && address.Path != "" && need(ctx, core.Admin) != nil {
			shown[i].URL = address.Scheme + "://" + address.Host + "/…"
		}
	}
	return shown, err
}

func (in AlertChannelInput) apply(r store.Reader, c *core.AlertChannel) error {
	var f form
	f.name(&c.Name, &in.Name)
	switch f.address("url", &c.URL, in.URL); {
	case (c.URL == "") == (in.ConnectorID == nil && in.Channel == nil):
		f.refuse("url", "give either url, or connector_id and channel")
	case c.URL != "":
		f.signingSecret(&c.Secret, in.Secret)
	case in.ConnectorID == nil:
		f.refuse("connector_id", "is missing; name the SLACK connector that posts to the channel")
	default:
		connector, err := slackConnector(r, *in.ConnectorID)
		if err == nil {
			c.ConnectorID = connector.ID
			c.Channel, err = trigger.ParseChannel("channel", valueOf(in.Channel))
		}
		f.err = cmp.Or(f.err, err)
	}
	return f.err
}

// CreateAlertChannel adds a place that every alert goes to.
func (s *Service) CreateAlertChannel(ctx context.Context, in AlertChannelInput) (*AlertChannel, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*AlertChannel, error) {
		c := &core.AlertChannel{ID: store.NewID[core.AlertChannel](tx), CreatedAt: tx.Now}
		if err := in.apply(tx.Reader, c); err != nil {
			return nil, err
		}
		return &AlertChannel{c.ID, c.ConnectorID, c.Name, c.URL, c.Channel, string(c.Secret)}, tx.Create(c)
	})
}

// DeleteAlertChannel removes a place that alerts go to.
func (s *Service) DeleteAlertChannel(ctx context.Context, id string) error {
	return s.change(ctx, core.Admin, func(tx *store.Tx) error {
		c, err := require[core.AlertChannel](tx.Reader, "id", "alert channel", id)
		if err != nil {
			return err
		}
		return tx.Delete(c)
	})
}

// TestAlertChannel sends a channel one message now, and gives the reason if it does not arrive.
func (s *Service) TestAlertChannel(ctx context.Context, id string) error {
	c, err := require[core.AlertChannel](s.Read(ctx), "id", "alert channel", id)
	if err = cmp.Or(need(ctx, core.Admin), err); err != nil {
		return err
	}
	test := &core.Alert{Kind: "TEST", Text: "This is a test of the alert channel " + c.Name + ".", OpenedAt: core.At(s.opts.Clock.Now())}
	if err := s.opts.Deliverer.Tell(ctx, c, "msg_test_"+rand.Text(), test, false); err != nil {
		return core.Upstream("the message did not arrive: %v", err)
	}
	return nil
}

// Alerts gives a page of alerts, newest first.
func (s *Service) Alerts(ctx context.Context, open *bool, limit *int, cursor *string) (*store.Page[core.Alert], error) {
	w, err := window(limit, cursor)
	if err != nil {
		return nil, err
	}
	return s.Read(ctx).Alerts(valueOf(open), w)
}
