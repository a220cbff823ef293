package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const maxJobTriggers = 100

// UpsertTriggerOnJobResult is a job's trigger that was saved. TriggerID and NodeID are the same.
type UpsertTriggerOnJobResult struct {
	Success                  bool
	TriggerID, JobID, NodeID core.ID
}

// jobTrigger is what a client wants one of a job's triggers to be.
type jobTrigger struct {
	kind *trigger.Type
	// id is "" unless the client named a trigger, in idField.
	id, idField string
	// fields are all of them. Nil leaves those of a named trigger as they are.
	fields  map[string]string
	enabled *bool
}

func newJobTrigger(idField, id, blockReferenceID string, fieldValues any, enabled *bool) (*jobTrigger, error) {
	kind, err := trigger.Require(blockReferenceID)
	if err != nil {
		return nil, err
	}
	want := &jobTrigger{kind: kind, id: strings.TrimSpace(id), idField: idField, enabled: enabled}
	values, err := core.ReadObject("field_values", fieldValues)
	if err == nil && (values != nil || want.id == "") {
		want.fields, err = kind.Merge(nil, values)
	}
	return want, err
}

// readJobTriggers gives nil only if there is no list.
func readJobTriggers(value any) ([]*jobTrigger, error) {
	entries, err := core.ReadList("triggers", value)
	if entries == nil {
		return nil, err
	}
	if len(entries) > maxJobTriggers {
		return nil, core.Invalid("triggers", "lists %d triggers; the limit is %d", len(entries), maxJobTriggers)
	}
	wanted := make([]*jobTrigger, len(entries))
	for i, entry := range entries {
		if wanted[i], err = readJobTrigger(entry); err != nil {
			return nil, inEntry(i, err)
		}
	}
	return wanted, nil
}

func readJobTrigger(value any) (*jobTrigger, error) {
	entry, err := core.ReadObject("", value)
	if err != nil {
		return nil, err
	}
	f := form{core.CheckKeys(entry, []string{"block_reference_id", "field_values", "node_id", "enabled"}, "a key of a job's trigger")}
	text := func(key string) string {
		text, ok := core.ScalarText(entry[key])
		if !ok {
			f.refuse(key, "must be one value, not a list or an object")
		}
		return strings.TrimSpace(text)
	}
	id, kind := text("node_id"), text("block_reference_id")
	if kind == "" {
		f.refuse("block_reference_id", "is missing; agent_triggers_catalog lists the types")
	}
	var enabled *bool
	if word := text("enabled"); word != "" {
		on, err := strconv.ParseBool(word)
		if enabled = &on; err != nil {
			f.refuse("enabled", "must be true or false, not %q", core.Clip(word, 40))
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	return newJobTrigger("node_id", id, kind, entry["field_values"], enabled)
}

// inEntry says which entry of the list a mistake is in.
func inEntry(index int, err error) error {
	if mistake, ok := errors.AsType[*core.Error](err); ok {
		field := strings.TrimSuffix(fmt.Sprintf("triggers.%d.%s", index, mistake.Field), ".")
		return &core.Error{Code: mistake.Code, Field: field, Message: mistake.Message}
	}
	return err
}

func triggersOf(tx *store.Tx, job *core.Job) ([]*core.Trigger, error) {
	return tx.Triggers(store.TriggerFilter{AgentID: job.AgentID, JobID: job.ID})
}

// setJobTriggers leaves a job with the wanted triggers and no others. An entry that names no trigger
// takes over one that it equals or edits, so that sending a list again forgets no delivery or reply, and moves no tick.
func setJobTriggers(tx *store.Tx, job *core.Job, wanted []*jobTrigger) error {
	spare, err := triggersOf(tx, job)
	if err != nil {
		return err
	}
	named := make([]*core.Trigger, len(wanted))
	for i, want := range wanted {
		t, err := want.named(tx, job)
		if err != nil {
			return inEntry(i, err)
		}
		if t == nil {
			continue
		}
		same := func(other *core.Trigger) bool { return other != nil && other.ID == t.ID }
		if slices.ContainsFunc(named, same) {
			return inEntry(i, core.Invalid("node_id", "trigger %s is listed twice; leave node_id out to add another", t.ID))
		}
		named[i], spare = t, slices.DeleteFunc(spare, same)
	}
	for _, fits := range []func(*jobTrigger, *core.Trigger) bool{(*jobTrigger).equals, (*jobTrigger).edits} {
		for i, want := range wanted {
			if at := slices.IndexFunc(spare, func(t *core.Trigger) bool { return fits(want, t) }); named[i] == nil && at >= 0 {
				named[i] = spare[at]
				spare = slices.Delete(spare, at, at+1)
			}
		}
	}
	for i, want := range wanted {
		if _, err := want.save(tx, job, named[i]); err != nil {
			return inEntry(i, err)
		}
	}
	for _, t := range spare {
		if err := tx.Delete(t); err != nil {
			return err
		}
	}
	return nil
}

func (want *jobTrigger) equals(t *core.Trigger) bool {
	return t.Type == want.kind.BlockReferenceID && maps.Equal(t.Fields, want.fields)
}

// edits reports whether an entry listens where t does, or ticks when it does.
func (want *jobTrigger) edits(t *core.Trigger) bool {
	differs := func(key string) bool { return t.Fields[key] != want.fields[key] }
	return t.Type == want.kind.BlockReferenceID && want.fields != nil &&
		!slices.ContainsFunc([]string{"connector_id", "board_id", "cron", "schedule", "at"}, differs) &&
		strings.EqualFold(trigger.CleanPath(t.Fields["path"]), trigger.CleanPath(want.fields["path"]))
}

// named gives the trigger that the client named, or nil: one of the job's, or of the agent's that has no job.
func (want *jobTrigger) named(tx *store.Tx, job *core.Job) (*core.Trigger, error) {
	if want.id == "" {
		return nil, nil
	}
	switch t, err := Lookup[core.Trigger](tx.Reader, want.id); {
	case err != nil:
		return nil, err
	case t == nil || t.AgentID != job.AgentID:
		return nil, core.NotFound(want.idField, "agent %s has no trigger %q; leave %s out to add one", job.AgentID, core.Clip(want.id, 80), want.idField)
	case t.JobID != 0 && t.JobID != job.ID:
		return nil, core.Invalid(want.idField, "trigger %s belongs to job %s; leave %s out to add one to this job", t.ID, t.JobID, want.idField)
	case t.Type != want.kind.BlockReferenceID:
		return nil, core.Invalid("block_reference_id", "trigger %s is a %s, and keeps its type; leave %s out to add a %s",
			t.ID, t.Type, want.idField, want.kind.BlockReferenceID)
	default:
		return t, nil
	}
}

// save makes t what is wanted. A nil t is a new trigger.
func (want *jobTrigger) save(tx *store.Tx, job *core.Job, t *core.Trigger) (*core.Trigger, error) {
	put := tx.Save
	if t == nil {
		t, put = newTrigger(tx, job.AgentID, want.kind), tx.Create
	}
	if want.fields != nil {
		if err := want.setFields(tx, t); err != nil {
			return nil, err
		}
	}
	if t.JobID = job.ID; want.enabled != nil {
		t.Paused = !*want.enabled
	}
	return t, put(t)
}

// setFields replaces all of t's fields.
func (want *jobTrigger) setFields(tx *store.Tx, t *core.Trigger) error {
	changes := map[string]any{}
	for _, field := range want.kind.Fields {
		changes[field.FieldKey] = want.fields[field.FieldKey]
	}
	return setFields(tx, t, changes)
}

// UpsertTriggerOnJob adds a trigger to a job, or changes the one that triggerID or nodeID names.
func (s *Service) UpsertTriggerOnJob(ctx context.Context, agentID, jobID string, triggerID *string, blockReferenceID string, fieldValues any, nodeID *string, enabled *bool) (*UpsertTriggerOnJobResult, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*UpsertTriggerOnJobResult, error) {
		job, err := requireJob(tx.Reader, agentID, jobID)
		if err != nil {
			return nil, err
		}
		idField, id := "node_id", strings.TrimSpace(valueOf(nodeID))
		if other := strings.TrimSpace(valueOf(triggerID)); other != "" {
			if cmp.Or(id, other) != other {
				return nil, core.Invalid("node_id", "differs from trigger_id, and both are the trigger's one id; give only one of them")
			}
			idField, id = "trigger_id", other
		}
		want, err := newJobTrigger(idField, id, blockReferenceID, fieldValues, enabled)
		if err != nil {
			return nil, err
		}
		t, err := want.named(tx, job)
		if err != nil {
			return nil, err
		}
		if t, err = want.save(tx, job, t); err != nil {
			return nil, err
		}
		has, err := triggersOf(tx, job)
		if len(has) > maxJobTriggers {
			return nil, core.Invalid("job_id", "%s has %d triggers, which is the limit", job.Label(), maxJobTriggers)
		}
		return &UpsertTriggerOnJobResult{true, t.ID, job.ID, t.ID}, err
	})
}

// RemoveJobTrigger deletes one of a job's triggers.
func (s *Service) RemoveJobTrigger(ctx context.Context, agentID, jobID, triggerID string) error {
	return s.change(ctx, core.Operator, func(tx *store.Tx) error {
		job, err := requireJob(tx.Reader, agentID, jobID)
		if err != nil {
			return err
		}
		t, err := Lookup[core.Trigger](tx.Reader, triggerID)
		if t == nil || t.JobID != job.ID {
			return cmp.Or(err, core.NotFound("trigger_id", "%s has no trigger %q; agent_jobs lists those it has", job.Label(), core.Clip(triggerID, 80)))
		}
		return tx.Delete(t)
	})
}
