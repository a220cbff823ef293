package manage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/manifest"
	"rouse/internal/trigger"
)

// typeSuffix ends each block_reference_id. A manifest may leave it out.
const typeSuffix = "-ref"

// duties applies an agent's jobs and triggers.
func (a *applier) duties(entry manifest.Agent, agent *core.Agent) error {
	jobs, triggers := jobIdentity.matcher(a.stored.jobs[agent.ID]), triggerIdentity.matcher(a.stored.triggers[agent.ID])
	named := map[string]bool{}
	for _, job := range append([]manifest.Job{{Triggers: entry.Triggers}}, entry.Jobs...) {
		for _, t := range job.Triggers {
			named[fold(string(t.Name))] = true
		}
	}
	spare := slices.DeleteFunc(slices.Clone(triggers.rows), func(t *core.Trigger) bool { return named[fold(t.Name)] })
	putTriggers := func(entries []manifest.Trigger, job core.ID) error {
		for i, entry := range entries {
			err := triggers.entry("triggers", i, entry.Name, func(t *core.Trigger) error { return a.trigger(entry, t, agent.ID, job, &spare) })
			if err != nil {
				return err
			}
		}
		return nil
	}
	if err := putTriggers(entry.Triggers, 0); err != nil {
		return err
	}
	for i, want := range entry.Jobs {
		err := jobs.entry("jobs", i, want.Name, func(job *core.Job) error {
			isNew := job == nil
			if isNew {
				job = newJob(a.tx, agent.ID)
			}
			if len(want.Triggers) > maxJobTriggers {
				return core.Invalid("triggers", "lists %d triggers; the limit is %d", len(want.Triggers), maxJobTriggers)
			}
			fill := func() error { return fillJob(job, given(want.Name), given(want.Instructions), (*bool)(want.Enabled)) }
			if err := a.put(job, isNew, fill, func() { job.UpdatedAt = a.tx.Now }); err != nil {
				return err
			}
			return putTriggers(want.Triggers, job.ID)
		})
		if err != nil {
			return err
		}
	}
	jobs.rest(a, ownedBy(agent), func(ctx context.Context, id string) error { return a.RemoveJob(ctx, agent.ID.String(), id) })
	for _, t := range spare {
		a.absent(triggers.label(t.Name)+ownedBy(agent), func() error { return a.tx.Delete(t) })
	}
	return nil
}

// trigger makes t what the entry says. An entry with a new name takes over a spare trigger that equals it,
// so that a renaming forgets no delivery and moves no tick.
func (a *applier) trigger(entry manifest.Trigger, t *core.Trigger, agent, job core.ID, spare *[]*core.Trigger) error {
	kind, fields, err := a.triggerFields(entry)
	if err != nil {
		return err
	}
	want := &jobTrigger{kind: kind, fields: fields}
	if at := slices.IndexFunc(*spare, want.equals); t == nil && at >= 0 {
		t = (*spare)[at]
		*spare = slices.Delete(*spare, at, at+1)
	}
	isNew := t == nil
	if isNew {
		t = newTrigger(a.tx, agent, kind)
	}
	return a.put(t, isNew, func() error {
		var f form
		f.name(&t.Name, given(entry.Name))
		if fixed(&f, "type", t.Type, kind.BlockReferenceID); f.err != nil {
			return f.err
		}
		if !maps.Equal(t.Fields, fields) {
			if err := want.setFields(a.tx, t); err != nil {
				return under("fields", "", err)
			}
		}
		if t.JobID = job; entry.Paused != nil && bool(*entry.Paused) != t.Paused {
			pause(t, bool(*entry.Paused))
		}
		if t.Type == trigger.SlackMention && entry.Reply == (manifest.Destination{}) {
			return nil
		}
		to, err := a.destination(entry.Reply, t.ReplyURL, t.ReplySecret)
		if err == nil {
			_, err = setReply(a.tx.Reader, t, to.URL, to.Secret, to.ConnectorID, to.Channel)
		}
		return under("reply", "", err)
	}, nil)
}

// triggerFields gives an entry's type, and its fields as they would be stored.
func (a *applier) triggerFields(entry manifest.Trigger) (*trigger.Type, map[string]string, error) {
	var f form
	var types []string
	for _, kind := range append(slices.Clone(trigger.Catalog), trigger.Slack) {
		types = append(types, strings.TrimSuffix(kind.BlockReferenceID, typeSuffix))
	}
	kind := trigger.Lookup(strings.TrimSuffix(strings.ReplaceAll(fold(string(entry.Type)), "_", "-"), typeSuffix) + typeSuffix)
	if kind == nil {
		return nil, nil, core.Invalid("type", "must be one of %s, not %q", strings.Join(types, ", "), core.Clip(string(entry.Type), 40))
	}
	values := map[string]any{}
	for key, value := range entry.Fields {
		if values[key] = string(value); fold(key) == "connector_id" {
			f.refuse("fields", "holds connector_id, which differs from server to server; write connector: and its name beside type")
		}
	}
	connector, err := connectorIdentity.refer("connector", a.stored.connectors, entry.Connector)
	switch isRoute := kind.BlockReferenceID == trigger.Webhook || kind == trigger.Slack; {
	case err != nil:
		return nil, nil, err
	case isRoute && connector == nil:
		f.refuse("connector", "is missing; name the connector that this trigger listens on")
	case isRoute:
		values["connector_id"] = *connector
	case connector != nil:
		f.refuse("connector", "only a webhook or slack-mention trigger has one")
	}
	fields, err := kind.Merge(nil, values)
	return kind, fields, cmp.Or(f.err, under("fields", "", err))
}
