package manage

import (
	"context"
	"fmt"
	"strings"

	"rouse/internal/core"
	"rouse/internal/source/slack"
	"rouse/internal/store"
)

// SlackSettings are the parts of a connector that only the kind SLACK has.
type SlackSettings struct {
	BotToken *string
	AppToken *string
	APIURL   *string
}

func (in SlackSettings) given() bool { return in != SlackSettings{} }

// change sets an app's tokens and address.
func (in SlackSettings) change(app *core.SlackApp) error {
	var f form
	before := *app
	if f.address("api_url", &app.APIURL, in.APIURL); app.APIURL != "" {
		app.APIURL = strings.TrimRight(app.APIURL, "/") + "/"
	}
	if app.APIURL != before.APIURL && before.BotToken != "" && in.BotToken == nil {
		f.refuse("bot_token", "must be given again when api_url changes, since it would go to a new place")
	}
	if app.APIURL != before.APIURL && before.AppToken != "" && in.AppToken == nil {
		f.refuse("app_token", `must be given again when api_url changes, since it would go to a new place; pass "" for the Events API`)
	}
	f.secret("bot_token", &app.BotToken, in.BotToken)
	f.secret("app_token", &app.AppToken, in.AppToken)
	if app.BotToken == "" || strings.HasPrefix(string(app.BotToken), "xapp-") {
		f.refuse("bot_token", "must be the Bot User OAuth Token (xoxb-…) from the Slack app's OAuth & Permissions page")
	}
	if strings.HasPrefix(string(app.AppToken), "xox") {
		f.refuse("app_token", "must be an app-level token (xapp-…) from the Slack app's Basic Information page; leave it out for the Events API")
	}
	return f.err
}

// checkSlack asks Slack about an app with these changes, which must happen outside any transaction.
// It gives nil for a connector of another kind, or if nothing changes.
func (s *Service) checkSlack(ctx context.Context, kind core.ConnectorKind, app core.SlackApp, in SlackSettings) (*slack.Checked, error) {
	switch err := need(ctx, core.Admin); {
	case err != nil:
		return nil, err
	case kind != core.ConnectorSlack && in.given():
		return nil, core.Invalid("kind", "is %s, and only a SLACK connector has a bot_token, app_token or api_url", kind)
	case kind != core.ConnectorSlack || app.BotToken != "" && !in.given():
		return nil, nil
	}
	if err := in.change(&app); err != nil {
		return nil, err
	}
	return ask(ctx, app, func(ctx context.Context) (*slack.Checked, error) { return s.opts.Slack.Check(ctx, app) })
}

// adoptSlack gives a stored connector the app that was checked, if there is one, and shows it.
func (s *Service) adoptSlack(tx *store.Tx, c *core.Connector, checked *slack.Checked, secret core.Secret) (*Connector, error) {
	if checked != nil {
		if err := s.opts.Slack.Adopt(tx, c, checked); err != nil {
			return nil, err
		}
	}
	return s.showConnector(c, secret), nil
}

// unusedForReplies refuses to delete a connector that posts the answers of triggers.
func unusedForReplies(tx *store.Tx, c *core.Connector) error {
	triggers, err := tx.Triggers(store.TriggerFilter{ReplyConnectorID: c.ID})
	if err != nil {
		return err
	}
	var users []string
	for _, t := range triggers {
		users = append(users, fmt.Sprintf("the replies of trigger %s (agent %s)", t.ID, t.AgentID))
	}
	return inUse("connector "+c.Name, "send them elsewhere with set_trigger_reply", users)
}

// slackConnector gives the SLACK connector that id names.
func slackConnector(r store.Reader, id string) (*core.Connector, error) {
	c, err := require[core.Connector](r, "connector_id", "connector", id)
	if err == nil && c.Kind != core.ConnectorSlack {
		return nil, core.Invalid("connector_id", "connector %s is a %s connector, and this needs one of the kind SLACK", c.ID, c.Kind)
	}
	return c, err
}

// SlackBot is the Slack side of a connector, as clients see it.
type SlackBot struct {
	Team, BotUserID, BotName, APIURL string
	SocketMode                       bool
	requestURL                       string
}

// Manifest gives the manifest of the connector's app.
func (b *SlackBot) Manifest() (string, error) {
	return slack.Manifest(b.BotName, b.SocketMode, b.requestURL)
}

func (s *Service) showSlack(c *core.Connector) *SlackBot {
	if c.Kind != core.ConnectorSlack {
		return nil
	}
	return &SlackBot{c.Slack.Team, c.Slack.BotUserID, c.Slack.BotName, c.Slack.APIURL, c.Slack.SocketMode(), s.hookURL(c.ID)}
}

// SlackManifest gives the manifest of a Slack app that has no connector yet.
func (*Service) SlackManifest(_ context.Context, name *string, socketMode *bool) (string, error) {
	var f form
	botName := "Rouse"
	if f.name(&botName, name); f.err != nil {
		return "", f.err
	}
	return slack.Manifest(botName, socketMode == nil || *socketMode, "")
}

// Health is a connector's health as clients see it.
type Health struct {
	*core.ConnectorHealth
	State         core.HealthState
	Reason        string
	DegradedSince core.Time
	LastEventAt   core.Time
}

// Health gives a SLACK connector's health as it stands, and nil for any other.
func (c *Connector) Health(ctx context.Context) (_ *Health, err error) {
	if c.Kind != core.ConnectorSlack {
		return nil, nil
	}
	r, h := c.service.Read(ctx), &Health{}
	if h.ConnectorHealth, err = r.Health(c.ID); h.ConnectorHealth == nil {
		return nil, err
	}
	h.State, h.Reason, h.DegradedSince = h.Status(core.At(c.service.opts.Clock.Now()))
	h.LastEventAt, err = r.LastDelivery(c.ID)
	return h, err
}
