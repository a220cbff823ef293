package manage

import (
	"cmp"
	"slices"

	"rouse/internal/core"
	"rouse/internal/manifest"
	"rouse/internal/source/slack"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
)

// This file applies the sections of a manifest that agents share.

func applyBudget(budget *core.Budget, entry manifest.Budget, usual core.Budget) error {
	*budget = usual
	return under("budget", "", BudgetInput{
		new(float64(*givenOr(entry.TokensPerDay, usual.TokensPerDay))), new(float64(*givenOr(entry.TokensPerMonth, usual.TokensPerMonth))),
		(*float64)(entry.CostPerDay), (*float64)(entry.CostPerMonth),
	}.apply(budget))
}

func (a *applier) serverBudget(file *manifest.File) error {
	settings := a.stored.settings
	set := func() error {
		return a.put(settings, false, func() error { return applyBudget(&settings.Budget, valueOf(file.Budget), core.Budget{}) }, nil)
	}
	if file.Budget != nil {
		return set()
	}
	if settings.Budget != (core.Budget{}) {
		a.absent("the server's budget", set)
	}
	return nil
}

func (a *applier) providers(file *manifest.File) error {
	m, hasDefault := providerIdentity.matcher(a.stored.providers), false
	for i, entry := range file.Providers {
		err := m.entry("providers", i, entry.Name, func(p *core.Provider) error {
			var f form
			kind, isNew := choice(&f, "kind", entry.Kind, core.ProviderOpenAI, core.ProviderAnthropic, core.ProviderDryRun), p == nil
			if isNew {
				p = &core.Provider{ID: store.NewID[core.Provider](a.tx), Kind: kind, CreatedAt: a.tx.Now}
				a.stored.providers = append(a.stored.providers, p)
			}
			if fixed(&f, "kind", p.Kind, kind); hasDefault && bool(entry.Default) {
				f.refuse("default", "another provider in the file is the default already")
			}
			hasDefault = hasDefault || bool(entry.Default)
			in := ProviderSettings{given(entry.BaseURL), a.secret(&f, "api_key", entry.APIKey, p.APIKey), given(entry.Model), unusual(bool(entry.Default), p.Preferred)}
			return a.put(p, isNew, func() error { return cmp.Or(f.err, in.apply(a.tx, p, given(entry.Name))) }, nil)
		})
		if err != nil {
			return err
		}
	}
	m.rest(a, "", a.DeleteProvider)
	return nil
}

func (a *applier) prices(file *manifest.File) error {
	m := priceIdentity.matcher(a.stored.prices)
	for i, entry := range file.Prices {
		err := m.entry("prices", i, entry.Model, func(p *core.Price) (err error) {
			if entry.InputPerMillion == nil || entry.OutputPerMillion == nil {
				return core.Invalid("", "needs both input_per_million and output_per_million")
			}
			input, output := float64(*entry.InputPerMillion), float64(*entry.OutputPerMillion)
			if p == nil || p.InputPerMillion != input || p.OutputPerMillion != output {
				_, err = a.SetModelPrice(a.ctx, string(entry.Model), input, output)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	m.rest(a, "", a.DeleteModelPrice)
	return nil
}

func (a *applier) toolServers(file *manifest.File) error {
	m := toolServerIdentity.matcher(a.stored.toolServers)
	for i, entry := range file.ToolServers {
		err := m.entry("tool_servers", i, entry.Name, func(server *core.ToolServer) error {
			var f form
			in := ToolServerUpdate{given(entry.URL), given(entry.Header), a.secret(&f, "token", entry.Token, valueOf(server).Token)}
			if server == nil {
				_, err := a.CreateToolServer(a.ctx, ToolServerInput{string(entry.Name), *in.URL, in.Header, in.Token})
				return cmp.Or(f.err, err)
			}
			return a.put(server, false, func() error { return cmp.Or(f.err, in.apply(server)) }, nil)
		})
		if err != nil {
			return err
		}
	}
	m.rest(a, "", a.DeleteToolServer)
	return nil
}

func (a *applier) skills(file *manifest.File) error {
	m := skillIdentity.matcher(a.stored.skills)
	for i, entry := range file.Skills {
		err := m.entry("skills", i, entry.Name, func(skill *core.Skill) error {
			isNew := skill == nil
			if isNew {
				skill = &core.Skill{ID: store.NewID[core.Skill](a.tx), CreatedAt: a.tx.Now}
				a.stored.skills = append(a.stored.skills, skill)
			}
			return a.put(skill, isNew, func() error {
				return fillSkill(skill, given(entry.Name), given(entry.Content), given(entry.Description))
			}, nil)
		})
		if err != nil {
			return err
		}
	}
	m.rest(a, "", a.DeleteAgentSkill)
	return nil
}

func (a *applier) connectors(file *manifest.File) error {
	m := connectorIdentity.matcher(a.stored.connectors)
	for i, entry := range file.Connectors {
		if err := m.entry("connectors", i, entry.Name, func(c *core.Connector) error { return a.connector(entry, c) }); err != nil {
			return err
		}
	}
	m.rest(a, "", a.DeleteConnector)
	return nil
}

func (a *applier) connector(entry manifest.Connector, c *core.Connector) error {
	var f form
	kind := choice(&f, "kind", cmp.Or(entry.Kind, manifest.Text(core.ConnectorWebhook)), core.ConnectorWebhook, core.ConnectorSlack)
	var named *core.Scheme
	if entry.Scheme != "" {
		named = new(choice(&f, "scheme", entry.Scheme, sender.Schemes()...))
	}
	scheme, err := schemeOf(kind, named)
	isNew := c == nil
	if f.err = cmp.Or(f.err, err); isNew {
		c = newConnector(a.tx, kind, scheme)
		a.stored.connectors = append(a.stored.connectors, c)
	}
	fixed(&f, "kind", c.Kind, kind)
	fixed(&f, "scheme", c.Scheme, scheme)
	in := ConnectorSettings{
		Header: given(entry.Header), BodyStorageMB: givenOr(entry.BodyStorageMB, core.DefaultBodyStorageMB),
		SlackSettings: SlackSettings{
			a.secret(&f, "bot_token", entry.BotToken, c.Slack.BotToken), a.secret(&f, "app_token", entry.AppToken, c.Slack.AppToken),
			unusual(string(entry.APIURL), c.Slack.APIURL),
		},
	}
	redact := sender.DefaultRedactions(scheme)
	if entry.Redact != nil {
		redact = convert[string](*entry.Redact)
	}
	if !slices.Equal(redact, c.Redact) {
		in.Redact = append([]string{}, redact...)
	}
	readSecret := a.neededSecret
	if valueOf(in.AppToken) != "" {
		readSecret = a.secret
	}
	secret := readSecret(&f, "secret", entry.Secret, c.Secret)
	if f.err != nil {
		return f.err
	}
	var checked *slack.Checked
	if app := c.Slack; in.change(&app) != nil || app != c.Slack {
		if checked, err = a.checkSlack(a.ctx, kind, c.Slack, in.SlackSettings); err != nil {
			return err
		}
	}
	storage := c.BodyStorageMB
	err = a.put(c, isNew, func() error {
		if f.name(&c.Name, given(entry.Name)); isNew {
			f.newSecret(c, secret)
		} else if secret != nil && core.Secret(*secret) != c.Secret {
			a.rotate(&f, c, secret, nil)
		}
		return in.apply(&f, c)
	}, nil)
	if err == nil && c.BodyStorageMB < storage {
		err = a.tx.TrimBodies(c.ID, 0)
	}
	if err == nil {
		_, err = a.adoptSlack(a.tx, c, checked, "")
	}
	return err
}

// destination reads where messages go, given the URL and secret that are stored. The secret is that of the URL.
func (a *applier) destination(entry manifest.Destination, url string, secret core.Secret) (in AlertChannelInput, err error) {
	in = AlertChannelInput{URL: given(entry.URL), Channel: unusual(string(entry.Channel), "")}
	in.ConnectorID, err = connectorIdentity.refer("connector", a.stored.connectors, entry.Connector)
	f := form{err}
	if f.address("url", in.URL, in.URL); *in.URL != url {
		// A secret signs for one receiver only.
		secret = ""
	}
	if *in.URL != "" {
		in.Secret = cmp.Or(a.neededSecret(&f, "secret", entry.Secret, secret), new(string(secret)))
	} else if entry.Secret != nil {
		f.refuse("secret", "signs what goes to a url, and there is none")
	}
	return in, f.err
}

func (a *applier) alertChannels(file *manifest.File) error {
	m := channelIdentity.matcher(a.stored.channels)
	for i, entry := range file.AlertChannels {
		err := m.entry("alert_channels", i, entry.Name, func(c *core.AlertChannel) error {
			isNew := c == nil
			if isNew {
				c = &core.AlertChannel{ID: store.NewID[core.AlertChannel](a.tx), CreatedAt: a.tx.Now}
			}
			in, err := a.destination(entry.Destination, c.URL, c.Secret)
			in.Name = string(entry.Name)
			return a.put(c, isNew, func() error {
				*c = core.AlertChannel{ID: c.ID, CreatedAt: c.CreatedAt}
				return cmp.Or(err, in.apply(a.tx.Reader, c))
			}, nil)
		})
		if err != nil {
			return err
		}
	}
	m.rest(a, "", a.DeleteAlertChannel)
	return nil
}
