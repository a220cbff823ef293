package manage

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"rouse/internal/core"
	"rouse/internal/manifest"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// snapshot is the whole configuration at one instant.
type snapshot struct {
	settings    *core.Settings
	providers   []*core.Provider
	prices      []*core.Price
	toolServers []*core.ToolServer
	skills      []*core.Skill
	connectors  []*core.Connector
	channels    []*core.AlertChannel
	agents      []*core.Agent
	// These are by agent.
	jobs     map[core.ID][]*core.Job
	triggers map[core.ID][]*core.Trigger
}

func takeSnapshot(r store.Reader) (*snapshot, error) {
	s := &snapshot{jobs: map[core.ID][]*core.Job{}, triggers: map[core.ID][]*core.Trigger{}}
	var errs [8]error
	s.settings, errs[0] = store.Get[core.Settings](r, 1)
	s.providers, errs[1] = store.All[core.Provider](r)
	s.prices, errs[2] = r.Prices()
	s.toolServers, errs[3] = store.All[core.ToolServer](r)
	s.skills, errs[4] = store.All[core.Skill](r)
	s.connectors, errs[5] = store.All[core.Connector](r)
	s.channels, errs[6] = store.All[core.AlertChannel](r)
	s.agents, errs[7] = r.Agents(nil, 0)
	jobs, jobsErr := store.All[core.Job](r)
	for _, job := range jobs {
		if !job.Removed {
			s.jobs[job.AgentID] = append(s.jobs[job.AgentID], job)
		}
	}
	triggers, err := store.All[core.Trigger](r)
	for _, t := range triggers {
		s.triggers[t.AgentID] = append(s.triggers[t.AgentID], t)
	}
	for _, own := range s.triggers {
		nameTriggers(own)
	}
	return s, errors.Join(errors.Join(errs[:]...), jobsErr, err)
}

// nameTriggers gives those of an agent's triggers that have no name one that stays the same.
func nameTriggers(triggers []*core.Trigger) {
	taken := map[string]bool{}
	for _, t := range triggers {
		taken[fold(t.Name)] = true
	}
	for _, t := range triggers {
		if t.Name == "" {
			t.Name = unique(taken, strings.TrimSuffix(t.Type, "ref")+t.ID.String(), "-")
		}
	}
}

// unique takes a name, with a number after it if need be.
func unique(taken map[string]bool, name, separator string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(name, separator, n)
	}
	taken[free] = true
	return free
}

// fold gives the form in which names are compared.
func fold(name string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(name), " ")))
}

// identity says how a manifest tells the things of one kind apart.
type identity[T any] struct {
	noun string
	of   func(*T) (core.ID, string)
}

var (
	providerIdentity   = identity[core.Provider]{"provider", func(p *core.Provider) (core.ID, string) { return p.ID, p.Name }}
	priceIdentity      = identity[core.Price]{"price", func(p *core.Price) (core.ID, string) { return 0, p.Model }}
	toolServerIdentity = identity[core.ToolServer]{"tool server", func(t *core.ToolServer) (core.ID, string) { return t.ID, t.Name }}
	skillIdentity      = identity[core.Skill]{"skill", func(s *core.Skill) (core.ID, string) { return s.ID, s.Name }}
	connectorIdentity  = identity[core.Connector]{"connector", func(c *core.Connector) (core.ID, string) { return c.ID, c.Name }}
	channelIdentity    = identity[core.AlertChannel]{"alert channel", func(c *core.AlertChannel) (core.ID, string) { return c.ID, c.Name }}
	agentIdentity      = identity[core.Agent]{"agent", func(a *core.Agent) (core.ID, string) { return a.ID, a.Profile.Name }}
	jobIdentity        = identity[core.Job]{"job", func(j *core.Job) (core.ID, string) { return j.ID, j.Name }}
	triggerIdentity    = identity[core.Trigger]{"trigger", func(t *core.Trigger) (core.ID, string) { return t.ID, t.Name }}
)

// index groups rows by their folded names.
func (i identity[T]) index(rows []*T) map[string][]*T {
	byName := map[string][]*T{}
	for _, row := range rows {
		_, name := i.of(row)
		byName[fold(name)] = append(byName[fold(name)], row)
	}
	return byName
}

// only gives the one row of some that share a name, or nil if there is none.
func (i identity[T]) only(field string, rows []*T) (*T, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	first, name := i.of(rows[0])
	if len(rows) > 1 {
		second, _ := i.of(rows[1])
		return nil, core.Invalid(field, "the %ss %s and %s are both called %q, and a file tells them apart by name; rename or delete one", i.noun, first, second, name)
	}
	return rows[0], nil
}

func (i identity[T]) distinct(rows []*T) error {
	byName := i.index(rows)
	for _, row := range rows {
		_, name := i.of(row)
		if _, err := i.only("", byName[fold(name)]); err != nil {
			return err
		}
	}
	return nil
}

// nameOf gives the name of the row with an id, or "".
func (i identity[T]) nameOf(rows []*T, wanted core.ID) manifest.Text {
	for _, row := range rows {
		if id, name := i.of(row); id == wanted {
			return manifest.Text(name)
		}
	}
	return ""
}

// ExportConfiguration gives the configuration as a manifest, with references in place of secrets.
func (s *Service) ExportConfiguration(ctx context.Context) (string, error) {
	var now *snapshot
	err := s.together(ctx, core.Admin, false, func(_ context.Context, tx *store.Tx) (err error) {
		now, err = takeSnapshot(tx.Reader)
		return err
	})
	if err != nil {
		return "", err
	}
	faults := []error{
		providerIdentity.distinct(now.providers), skillIdentity.distinct(now.skills), connectorIdentity.distinct(now.connectors),
		channelIdentity.distinct(now.channels), agentIdentity.distinct(now.agents),
	}
	for _, agent := range now.agents {
		faults = append(faults, jobIdentity.distinct(now.jobs[agent.ID]))
		// Another server would refuse a time that has passed.
		now.triggers[agent.ID] = slices.DeleteFunc(now.triggers[agent.ID], func(t *core.Trigger) bool { return t.Type == trigger.Once && t.NextFireAt == 0 })
	}
	if err := errors.Join(faults...); err != nil {
		return "", err
	}
	taken := map[string]bool{}
	file, _ := describe(now, func(at secretPlace, _ core.Secret) manifest.Secret {
		name := notInVariable.ReplaceAllString(strings.ToUpper(at.noun+"_"+at.name+"_"+at.field), "_")
		return manifest.Secret("${" + unique(taken, name, "_") + "}")
	})
	return manifest.Write(file)
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
