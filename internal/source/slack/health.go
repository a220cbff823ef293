package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

// How often a bot token is checked: while it is good, and while it is not.
const (
	checkEvery   = 5 * time.Minute
	recheckEvery = 30 * time.Second
)

// Checked is an app whose tokens Slack has taken.
type Checked struct {
	app     core.SlackApp
	missing []string
}

// Check asks Slack about an app's tokens. Its errors name the field.
func (s *Source) Check(ctx context.Context, app core.SlackApp) (*Checked, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	b, field := s.botOf(0, app), "bot_token"
	checked, err := b.identify(ctx)
	if err == nil && app.SocketMode() {
		field = "app_token"
		_, _, err = b.api.StartSocketModeContext(ctx)
	}
	switch {
	case err == nil:
		return checked, nil
	case lasting(err):
		return nil, core.Invalid(field, "did not pass its check at %s: %s", cmp.Or(app.APIURL, "Slack"), b.explain(err))
	default:
		return nil, core.Upstream("%s could not be checked at %s, so nothing was saved: %s", field, cmp.Or(app.APIURL, "Slack"), b.explain(err))
	}
}

func (b bot) identify(ctx context.Context) (*Checked, error) {
	who, err := b.api.AuthTestContext(ctx)
	if err != nil {
		return nil, err
	}
	if who.UserID == "" {
		return nil, core.Invalid("", "the answer to auth.test names no user; check api_url")
	}
	checked := &Checked{app: b.SlackApp}
	checked.app.BotUserID, checked.app.BotName, checked.app.Team = core.CleanText(who.UserID), core.CleanText(who.User), core.CleanText(who.Team)
	// Without the header nothing is known to be missing.
	if granted := strings.Fields(strings.ReplaceAll(who.Header.Get("X-OAuth-Scopes"), ",", " ")); len(granted) > 0 {
		checked.missing = slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return slices.Contains(granted, scope) })
	}
	return checked, nil
}

// fault says why a bot with these scopes cannot work, if it cannot.
func (c *Checked) fault() string {
	for _, scope := range vitalScopes {
		if slices.Contains(c.missing, scope) {
			return "the bot token lacks the scope " + scope + "; add it to the Slack app, and install the app again"
		}
	}
	return ""
}

// Adopt gives a stored connector its checked app. With new tokens its health starts afresh.
func (s *Source) Adopt(tx *store.Tx, c *core.Connector, checked *Checked) error {
	health, err := tx.Health(c.ID)
	if err != nil {
		return err
	}
	if c.Slack != checked.app {
		health = &core.ConnectorHealth{ConnectorID: c.ID, SocketMode: checked.app.SocketMode(), SocketUntil: tx.Now.Add(socketLease)}
	}
	c.Slack, health.MissingScopes = checked.app, checked.missing
	setFault(health, checked.fault(), tx.Now)
	if err := tx.Save(c); err != nil {
		return err
	}
	return tx.SaveHealth(health)
}

func setFault(h *core.ConnectorHealth, fault string, now core.Time) {
	if h.Fault = fault; fault == "" {
		h.FaultSince = 0
	} else if h.FaultSince == 0 {
		h.FaultSince = now
	}
}

// note records a bot's trouble, a change of its health, or both. It logs a change of state.
func (s *Source) note(ctx context.Context, b bot, trouble string, change func(*core.ConnectorHealth, core.Time)) {
	if ctx.Err() != nil {
		return
	}
	err := s.Store.Write(ctx, func(tx *store.Tx) error {
		// What was learnt of replaced tokens says nothing of the new ones.
		c, err := store.Get[core.Connector](tx.Reader, b.connector)
		if c == nil || c.Slack != b.SlackApp {
			return err
		}
		health, err := tx.Health(b.connector)
		if err != nil {
			return err
		}
		before, _, _ := health.Status(tx.Now)
		if trouble != "" {
			health.LastError, health.LastErrorAt = trouble, tx.Now
		}
		if change != nil {
			change(health, tx.Now)
		}
		switch state, reason, _ := health.Status(tx.Now); state {
		case before:
		case core.HealthDegraded:
			tx.AfterCommit(func() { s.Log.Warn("slack degraded", "connector", b.connector, "reason", reason) })
		case core.HealthConnected:
			tx.AfterCommit(func() { s.Log.Info("slack connected", "connector", b.connector) })
		}
		return tx.SaveHealth(health)
	})
	if err != nil && ctx.Err() == nil {
		s.Log.Error("slack health not stored", "connector", b.connector, "error", err)
	}
}

// watchToken notices a token that is revoked, or whose scopes change.
func (l *link) watchToken(ctx context.Context) {
	for {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		checked, err := l.identify(call)
		cancel()
		var fault string
		if err != nil {
			fault = "the bot token did not pass its check: " + l.explain(err)
		} else {
			fault = checked.fault()
		}
		wait := checkEvery
		if fault != "" {
			wait = recheckEvery
		}
		next := l.Clock.After(wait)
		l.note(ctx, l.bot, fault, func(h *core.ConnectorHealth, now core.Time) {
			if setFault(h, fault, now); checked != nil {
				h.MissingScopes = checked.missing
			}
		})
		select {
		case <-next:
		case <-ctx.Done():
			return
		}
	}
}
