package manage

import (
	"cmp"
	"context"
	"fmt"

	"rouse/internal/core"
	"rouse/internal/source/slack"
	"rouse/internal/source/webhook"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
)

// Connector is a connector as clients see it.
type Connector struct {
	ID            core.ID
	Name          string
	Kind          core.ConnectorKind
	Scheme        core.Scheme
	URL           string
	Header        string
	Redact        []string
	BodyStorageMB int
	CreatedAt     core.Time
	// Secret is set only by the operation that created or rotated it.
	Secret string
	// OldSecretUntil is set while a replaced secret still works.
	OldSecretUntil core.Time
	Slack          *SlackBot

	service *Service
}

// ConnectorInput describes a new connector.
type ConnectorInput struct {
	Name   string
	Kind   core.ConnectorKind
	Scheme *core.Scheme
	Secret *string
	ConnectorSettings
}

// ConnectorUpdate changes a connector. Nil fields stay as they are.
type ConnectorUpdate struct {
	Name *string
	ConnectorSettings
}

// ConnectorSettings are the optional parts of a connector.
type ConnectorSettings struct {
	Header        *string
	Redact        []string
	BodyStorageMB *int
	SlackSettings
}

func (s *Service) hookURL(connector core.ID) string {
	return s.opts.BaseURL + webhook.Prefix + connector.String()
}

func (s *Service) showConnector(c *core.Connector, secret core.Secret) *Connector {
	return &Connector{
		c.ID, c.Name, c.Kind, c.Scheme, s.hookURL(c.ID), c.Header, c.Redact, c.BodyStorageMB, c.CreatedAt, string(secret), s.overlapEnd(c), s.showSlack(c), s,
	}
}

func (in ConnectorSettings) apply(f *form, c *core.Connector) error {
	f.text("header", &c.Header, in.Header, maxName)
	f.number("body_storage_mb", &c.BodyStorageMB, in.BodyStorageMB, 0, 10_000_000)
	if in.Redact != nil {
		c.Redact = in.Redact
	}
	if f.err != nil {
		return f.err
	}
	_, err := sender.New(c)
	return err
}

// newSecret takes the given secret, or makes one.
func (f *form) newSecret(c *core.Connector, given *string) {
	c.Secret = sender.NewSecret(c.Scheme)
	if f.secret("secret", &c.Secret, given); c.Secret == "" {
		f.refuse("secret", "must not be blank; leave it out to have one made")
	}
}

// Connectors lists the connectors.
func (s *Service) Connectors(ctx context.Context) ([]*Connector, error) {
	connectors, err := store.All[core.Connector](s.Read(ctx))
	shown := make([]*Connector, len(connectors))
	for i, c := range connectors {
		shown[i] = s.showConnector(c, "")
	}
	return shown, err
}

func newConnector(tx *store.Tx, kind core.ConnectorKind, scheme core.Scheme) *core.Connector {
	return &core.Connector{
		ID: store.NewID[core.Connector](tx), Kind: kind, Scheme: scheme, Redact: sender.DefaultRedactions(scheme),
		BodyStorageMB: core.DefaultBodyStorageMB, CreatedAt: tx.Now,
	}
}

func schemeOf(kind core.ConnectorKind, named *core.Scheme) (core.Scheme, error) {
	scheme := cmp.Or(valueOf(named), core.SchemeToken)
	if kind == core.ConnectorSlack {
		if scheme = core.SchemeSlack; named != nil && *named != scheme {
			return "", core.Invalid("scheme", "a SLACK connector always takes Slack's own signature; leave it out")
		}
	}
	return scheme, nil
}

// CreateConnector stores a connector, and shows its secret this once.
func (s *Service) CreateConnector(ctx context.Context, in ConnectorInput) (*Connector, error) {
	scheme, err := schemeOf(in.Kind, in.Scheme)
	if err != nil {
		return nil, err
	}
	checked, err := s.checkSlack(ctx, in.Kind, core.SlackApp{}, in.SlackSettings)
	if err != nil {
		return nil, err
	}
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*Connector, error) {
		c := newConnector(tx, in.Kind, scheme)
		var f form
		f.name(&c.Name, &in.Name)
		f.newSecret(c, in.Secret)
		if err := in.apply(&f, c); err != nil {
			return nil, err
		}
		if err := tx.Create(c); err != nil {
			return nil, err
		}
		return s.adoptSlack(tx, c, checked, c.Secret)
	})
}

func (s *Service) editConnector(ctx context.Context, id string, checked *slack.Checked, edit func(*core.Connector) (shown core.Secret, err error)) (*Connector, error) {
	return write(ctx, s, core.Admin, func(tx *store.Tx) (*Connector, error) {
		c, err := require[core.Connector](tx.Reader, "id", "connector", id)
		if err != nil {
			return nil, err
		}
		secret, err := edit(c)
		if err != nil {
			return nil, err
		}
		if err := tx.Save(c); err != nil {
			return nil, err
		}
		if err := tx.TrimBodies(c.ID, 0); err != nil {
			return nil, err
		}
		return s.adoptSlack(tx, c, checked, secret)
	})
}

// UpdateConnector changes a connector's settings.
func (s *Service) UpdateConnector(ctx context.Context, id string, in ConnectorUpdate) (*Connector, error) {
	if err := need(ctx, core.Admin); err != nil {
		return nil, err
	}
	before, err := require[core.Connector](s.Read(ctx), "id", "connector", id)
	if err != nil {
		return nil, err
	}
	checked, err := s.checkSlack(ctx, before.Kind, before.Slack, in.SlackSettings)
	if err != nil {
		return nil, err
	}
	return s.editConnector(ctx, id, checked, func(c *core.Connector) (core.Secret, error) {
		var f form
		if checked != nil && c.Slack != before.Slack {
			f.refuse("id", "someone changed the connector's tokens while these were checked; try again")
		}
		f.name(&c.Name, in.Name)
		return "", in.apply(&f, c)
	})
}

// DeleteConnector removes a connector that no trigger uses, with its stored bodies. Its events stay.
func (s *Service) DeleteConnector(ctx context.Context, id string) error {
	return s.change(ctx, core.Admin, func(tx *store.Tx) error {
		c, err := require[core.Connector](tx.Reader, "id", "connector", id)
		if err != nil {
			return err
		}
		routes, err := tx.Triggers(store.TriggerFilter{ConnectorID: c.ID})
		if err != nil {
			return err
		}
		var users []string
		for _, route := range routes {
			users = append(users, fmt.Sprintf("route %s (%s, agent %s)", route.ID, route.Fields["path"]+route.Fields["channel"], route.AgentID))
		}
		channels, err := store.All[core.AlertChannel](tx.Reader)
		if err != nil {
			return err
		}
		for _, channel := range channels {
			if channel.ConnectorID == c.ID {
				users = append(users, fmt.Sprintf("alert channel %s (delete_alert_channel)", channel.ID))
			}
		}
		if err := inUse("connector "+c.Name, "remove them with delete_route", users); err != nil {
			return err
		}
		if err := unusedForReplies(tx, c); err != nil {
			return err
		}
		if err := tx.DeleteBodies(c.ID); err != nil {
			return err
		}
		return tx.Delete(c)
	})
}
