package manage

import (
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/manifest"
	"rouse/internal/source/webhook/sender"
)

// secretPlace says whose secret one is.
type secretPlace struct {
	noun        string
	id          core.ID
	name, field string
}

// part is one thing of a manifest, for comparing.
type part struct {
	noun, name string
	id         core.ID
	entry      any
}

// describer turns a snapshot into a manifest. It leaves out whatever has its default value.
type describer struct {
	*snapshot
	conceal func(secretPlace, core.Secret) manifest.Secret
	parts   []part
}

func describe(s *snapshot, conceal func(secretPlace, core.Secret) manifest.Secret) (*manifest.File, []part) {
	d, file := &describer{snapshot: s, conceal: conceal}, &manifest.File{}
	budget := describeBudget(s.settings.Budget, core.Budget{})
	if d.parts = []part{{noun: "budget", name: "server", entry: budget}}; s.settings.Budget != (core.Budget{}) {
		file.Budget = &budget
	}
	file.Providers = describeAll(d, providerIdentity, s.providers, func(p *core.Provider, secret secretFunc) manifest.Provider {
		return manifest.Provider{
			Name: manifest.Text(p.Name), Kind: manifest.Text(p.Kind), BaseURL: manifest.Text(p.BaseURL), APIKey: secret("api_key", p.APIKey),
			Model: manifest.Text(p.Model), Default: manifest.Switch(p.Preferred),
		}
	})
	file.Prices = describeAll(d, priceIdentity, s.prices, func(p *core.Price, _ secretFunc) manifest.Price {
		return manifest.Price{
			Model: manifest.Text(p.Model), InputPerMillion: new(manifest.Amount(p.InputPerMillion)), OutputPerMillion: new(manifest.Amount(p.OutputPerMillion)),
		}
	})
	file.ToolServers = describeAll(d, toolServerIdentity, s.toolServers, func(t *core.ToolServer, secret secretFunc) manifest.ToolServer {
		return manifest.ToolServer{Name: manifest.Text(t.Name), URL: manifest.Text(t.URL), Header: manifest.Text(t.Header), Token: secret("token", t.Token)}
	})
	file.Skills = describeAll(d, skillIdentity, s.skills, func(skill *core.Skill, _ secretFunc) manifest.Skill {
		return manifest.Skill{Name: manifest.Text(skill.Name), Description: manifest.Text(skill.Description), Content: manifest.Text(skill.Content)}
	})
	file.Connectors = describeAll(d, connectorIdentity, s.connectors, describeConnector)
	file.AlertChannels = describeAll(d, channelIdentity, s.channels, func(c *core.AlertChannel, secret secretFunc) manifest.AlertChannel {
		return manifest.AlertChannel{Name: manifest.Text(c.Name), Destination: d.destination(c.URL, secret("secret", c.Secret), c.ConnectorID, c.Channel)}
	})
	file.Agents = describeAll(d, agentIdentity, s.agents, d.agent)
	return file, d.parts
}

// secretFunc gives what stands for a thing's secret, or nil if it has none.
type secretFunc func(field string, value core.Secret) *manifest.Secret

func describeAll[T, Entry any](d *describer, kind identity[T], rows []*T, entry func(*T, secretFunc) Entry) (entries []Entry) {
	for _, row := range rows {
		id, name := kind.of(row)
		entries = append(entries, entry(row, func(field string, value core.Secret) *manifest.Secret {
			if value == "" {
				return nil
			}
			return new(d.conceal(secretPlace{kind.noun, id, name, field}, value))
		}))
		d.parts = append(d.parts, part{kind.noun, name, id, entries[len(entries)-1]})
	}
	return entries
}

// unusual gives nil for the usual value.
func unusual[T comparable](value, usual T) *T {
	if value == usual {
		return nil
	}
	return &value
}

func whole(value, usual int) *manifest.Whole { return (*manifest.Whole)(unusual(value, usual)) }

func convert[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}

func describeBudget(b, usual core.Budget) manifest.Budget {
	return manifest.Budget{
		TokensPerDay: whole(b.TokensPerDay, usual.TokensPerDay), TokensPerMonth: whole(b.TokensPerMonth, usual.TokensPerMonth),
		CostPerDay: (*manifest.Amount)(unusual(b.CostPerDay, usual.CostPerDay)), CostPerMonth: (*manifest.Amount)(unusual(b.CostPerMonth, usual.CostPerMonth)),
	}
}

func describeConnector(c *core.Connector, secret secretFunc) manifest.Connector {
	entry := manifest.Connector{
		Name: manifest.Text(c.Name), Header: manifest.Text(c.Header), BodyStorageMB: whole(c.BodyStorageMB, core.DefaultBodyStorageMB),
		BotToken: secret("bot_token", c.Slack.BotToken), AppToken: secret("app_token", c.Slack.AppToken), APIURL: manifest.Text(c.Slack.APIURL),
	}
	if c.Kind == core.ConnectorSlack {
		entry.Kind = manifest.Text(c.Kind)
	} else {
		entry.Scheme = manifest.Text(c.Scheme)
	}
	// Nothing that comes over a socket is signed.
	if !c.Slack.SocketMode() {
		entry.Secret = secret("secret", c.Secret)
	}
	if !slices.Equal(c.Redact, sender.DefaultRedactions(c.Scheme)) {
		entry.Redact = new(convert[manifest.Text](c.Redact))
	}
	return entry
}

func (d *describer) destination(url string, secret *manifest.Secret, connector core.ID, channel string) manifest.Destination {
	return manifest.Destination{URL: manifest.Text(url), Secret: secret, Connector: connectorIdentity.nameOf(d.connectors, connector), Channel: manifest.Text(channel)}
}

func (d *describer) agent(a *core.Agent, secret secretFunc) manifest.Agent {
	usual := usualLimits(a)
	entry := manifest.Agent{
		Name: manifest.Text(a.Profile.Name), Active: new(manifest.Switch(a.State == core.AgentActive)),
		Role: manifest.Text(a.Profile.Role), RoleDescription: manifest.Text(a.Profile.RoleDescription),
		AvatarURL: manifest.Text(a.Profile.AvatarURL), BackgroundColor: manifest.Text(a.Profile.BackgroundColor),
		Goal: manifest.Text(a.Goal), Plan: manifest.Text(a.Plan), UserPrompt: manifest.Text(a.UserPrompt),
		Provider: providerIdentity.nameOf(d.providers, a.ProviderID), Model: manifest.Text(a.Model),
		CallbackURL: manifest.Text(a.CallbackURL), SigningSecret: secret("signing_secret", a.SigningSecret), Program: manifest.Text(a.Program),
		Settings: manifest.Settings{
			MaxConcurrentRuns: whole(a.MaxConcurrentRuns, usual.MaxConcurrentRuns), RunsPerHour: whole(a.RunsPerHour, usual.RunsPerHour),
			MaxOutputTokens: whole(a.MaxOutputTokens, usual.MaxOutputTokens), MaxRunSeconds: whole(a.MaxRunSeconds, usual.MaxRunSeconds),
			MaxSteps: whole(a.MaxSteps, usual.MaxSteps), MaxToolSeconds: whole(a.MaxToolSeconds, usual.MaxToolSeconds),
			MaxToolResultKB: whole(a.MaxToolResultKB, usual.MaxToolResultKB), Memory: manifest.Switch(a.Memory),
		},
		Budget: describeBudget(a.Budget, core.DefaultBudget), Tools: convert[manifest.Text](a.Tools), NeedApproval: convert[manifest.Text](a.Gated),
	}
	for _, skill := range a.SkillIDs {
		entry.Skills = append(entry.Skills, skillIdentity.nameOf(d.skills, skill))
	}
	for _, c := range a.Commands {
		entry.Commands = append(entry.Commands, manifest.Command{Name: manifest.Text(c.Name), Description: manifest.Text(c.Description), Prompt: manifest.Text(c.Prompt)})
	}
	triggersOfJob := func(job core.ID) (entries []manifest.Trigger) {
		for _, t := range d.triggers[a.ID] {
			if t.JobID == job {
				entries = append(entries, d.trigger(t, secret))
			}
		}
		return entries
	}
	entry.Triggers = triggersOfJob(0)
	for _, job := range d.jobs[a.ID] {
		entry.Jobs = append(entry.Jobs, manifest.Job{
			Name: manifest.Text(job.Name), Enabled: (*manifest.Switch)(unusual(job.Enabled, true)),
			Instructions: manifest.Text(job.Instructions), Triggers: triggersOfJob(job.ID),
		})
	}
	return entry
}

func (d *describer) trigger(t *core.Trigger, secret secretFunc) manifest.Trigger {
	entry := manifest.Trigger{
		Name: manifest.Text(t.Name), Type: manifest.Text(strings.TrimSuffix(t.Type, typeSuffix)), Paused: (*manifest.Switch)(unusual(t.Paused, false)),
		Connector: connectorIdentity.nameOf(d.connectors, t.ConnectorID), Fields: map[string]manifest.Text{},
		Reply: d.destination(t.ReplyURL, secret(t.Name+" reply_secret", t.ReplySecret), t.ReplyConnectorID, t.ReplyChannel),
	}
	for key, value := range t.Fields {
		entry.Fields[key] = manifest.Text(value)
	}
	delete(entry.Fields, "connector_id")
	return entry
}
