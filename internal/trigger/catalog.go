// Package trigger knows the types of trigger: their fields, and what stored fields mean. It is pure.
package trigger

import (
	"slices"
	"strings"

	"rouse/internal/core"
)

// The block_reference_id of each type.
const (
	Schedule      = "schedule-ref"
	Once          = "once-ref"
	Webhook       = "webhook-ref"
	StatusChange  = "status-change-ref"
	ColumnChange  = "column-change-ref"
	ItemCreated   = "item-created-ref"
	UpdateCreated = "update-created-ref"
)

// BoardTypes are the types that listen to every MONDAY connector.
var BoardTypes = []string{StatusChange, ColumnChange, ItemCreated, UpdateCreated}

// Type is an entry of the catalog.
type Type struct {
	BlockReferenceID string
	Name             string
	Description      string
	Fields           []*Field
}

// Field is something that a type of trigger can be told.
type Field struct {
	FieldKey    string
	ValueSchema string
	Optional    bool
	DependsOn   []string
}

var (
	tickPrompt  = &Field{"prompt", "Text: the session's first prompt. It may use {scheduled_at}. Default: a request to carry out the agent's plan.", true, nil}
	eventPrompt = &Field{"prompt", "Text: a template for the session's first prompt, such as \"Look at {body.job.name}\". Default: {body}, the whole body.", true, nil}
	timezone    = &Field{"timezone", "An IANA time zone, such as Europe/Warsaw. Default: UTC.", true, nil}
	boardID     = &Field{"board_id", "The board's id: digits, as a string, a number or {value, label}.", false, nil}
	columnID    = &Field{"column_id", "A column's id, such as status. Default: any column.", true, []string{"board_id"}}
)

// Catalog lists every type that add_trigger_to_agent takes.
var Catalog = []*Type{
	{Schedule, "On a schedule", "Wakes the agent at each tick of a cron expression.", []*Field{
		{"cron", "A cron expression of five fields, or six with leading seconds, such as \"0 9 * * MON-FRI\"; or @daily and its kin. Required unless schedule is given.", false, nil},
		{"schedule", "In place of cron: an object, or a string holding one, {type: Daily, Weekly or Monthly, hour: 0-23, minute?: 0-59, days?: a list}. " +
			"days are weekdays with Sunday as 0, or days of the month.", true, nil},
		timezone,
		tickPrompt,
		{"overlap", "skip (the default) leaves out a tick while the previous run is unfinished; allow runs it anyway.", true, nil},
		{"catch_up", "How late a tick may still fire after downtime, such as 30m, 12h or 2d. Default: 1h.", true, nil},
		expectRun,
	}},
	{Once, "Once, at a set time", "Wakes the agent one time.", []*Field{
		{"at", "A time in the future, such as 2030-01-31T09:00:00Z. Without an offset it is read in timezone.", false, nil},
		timezone,
		tickPrompt,
	}},
	{Webhook, "When a webhook arrives", "Wakes the agent for each request to a path of a connector that passes the filter.", withGuards(
		&Field{"connector_id", "The id of a WEBHOOK connector.", false, nil},
		&Field{"path", "The path after the connector's URL, such as /ci-doctor; / for the URL itself.", false, []string{"connector_id"}},
		&Field{"filter", "Rules that must all hold, one a line or joined by and, such as \"build_status = failed\". Default: every event passes.", true, nil},
		eventPrompt,
	)},
	{StatusChange, "When a status changes", "Wakes the agent when a status column changes on a monday.com board.", withGuards(
		boardID,
		columnID,
		&Field{"status", "The new status's label, such as Done, in any letter case. Default: any status.", true, []string{"board_id"}},
		eventPrompt,
	)},
	{ColumnChange, "When a column changes", "Wakes the agent when a column's value changes on a monday.com board.", withGuards(boardID, columnID, eventPrompt)},
	{ItemCreated, "When an item is created", "Wakes the agent when an item is added to a monday.com board.", withGuards(boardID, eventPrompt)},
	{UpdateCreated, "When an update is posted", "Wakes the agent when someone posts an update on a monday.com board.", withGuards(boardID, eventPrompt)},
}

// Lookup gives the type with this block_reference_id, or nil.
func Lookup(id string) *Type {
	id = strings.ToLower(strings.TrimSpace(id))
	if at := slices.IndexFunc(Catalog, func(t *Type) bool { return t.BlockReferenceID == id }); at >= 0 {
		return Catalog[at]
	}
	if id == SlackMention {
		return Slack
	}
	return nil
}

// Require gives a type of the catalog, or an error that lists them.
func Require(id string) (*Type, error) {
	if strings.Contains(strings.ToLower(id), "slack") {
		return nil, ErrSlackRoute("block_reference_id")
	}
	if found := Lookup(id); found != nil {
		return found, nil
	}
	var ids []string
	for _, t := range Catalog {
		ids = append(ids, t.BlockReferenceID)
	}
	return nil, core.NotFound("block_reference_id", "there is no trigger type %q; the types are %s", core.Clip(id, 80), strings.Join(ids, ", "))
}

func (t *Type) keys() []string {
	keys := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		keys[i] = field.FieldKey
	}
	return keys
}

// Summary gives a trigger's fields on one line, in the catalog's order.
func Summary(t *core.Trigger) string {
	var parts []string
	for _, field := range Lookup(t.Type).Fields {
		value, set := t.Fields[field.FieldKey]
		switch {
		case !set:
		case field.FieldKey == "schedule":
			parts = append(parts, summarizeCalendar(value))
		case field.FieldKey == "filter":
			parts = append(parts, "filter="+core.Headline(strings.Join(strings.FieldsFunc(value, isLineEnd), " and "), 200))
		default:
			parts = append(parts, field.FieldKey+"="+core.Headline(value, 80))
		}
	}
	return strings.Join(parts, ", ")
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }
