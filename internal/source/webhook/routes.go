package webhook

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/match"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// door is a connector with the triggers behind it, compiled.
type door struct {
	*core.Connector
	sender *sender.Sender
	// routes go by their path in lower case, and boards by their board's id.
	routes map[string][]*trigger.Compiled
	boards map[string][]*trigger.Compiled
	// paths is the list of routes that a NO_ROUTE reason shows.
	paths string
}

func loadDoor(r store.Reader, id core.ID) (*door, error) {
	connector, err := store.Get[core.Connector](r, id)
	if connector == nil {
		return nil, err
	}
	d := &door{Connector: connector}
	if d.sender, err = sender.New(connector); err != nil {
		return nil, fmt.Errorf("read connector %s: %s", id, err.Error())
	}
	d.routes, err = compileBy(r, store.TriggerFilter{ConnectorID: id, Types: []string{trigger.Webhook}}, func(t *trigger.Compiled) string { return strings.ToLower(t.Path) })
	if err == nil && connector.Scheme == core.SchemeMonday {
		d.boards, err = compileBy(r, store.TriggerFilter{Types: trigger.BoardTypes}, func(t *trigger.Compiled) string { return t.BoardID })
	}
	d.paths = core.Clip(strings.Join(slices.Sorted(maps.Keys(d.routes)), ", "), 200)
	return d, err
}

// doorOf gives a door with only one trigger behind it.
func doorOf(t *trigger.Compiled) *door {
	if t.BoardID != "" {
		return &door{boards: map[string][]*trigger.Compiled{t.BoardID: {t}}}
	}
	return &door{routes: map[string][]*trigger.Compiled{strings.ToLower(t.Path): {t}}, paths: t.Path}
}

func compileBy(r store.Reader, filter store.TriggerFilter, key func(*trigger.Compiled) string) (map[string][]*trigger.Compiled, error) {
	triggers, err := dispatch.Triggers(r, filter)
	byKey := map[string][]*trigger.Compiled{}
	for _, t := range triggers {
		byKey[key(t)] = append(byKey[key(t)], t)
	}
	return byKey, err
}

// safePath takes the secrets out of a request's path. A route's own path is public, and stays whole
// even if a short secret happens to be part of it.
func (d *door) safePath(path string, now core.Time) string {
	if clean := trigger.CleanPath(path); d.routes[strings.ToLower(clean)] != nil {
		return clean
	}
	for _, secret := range d.Secrets(now) {
		path = strings.ReplaceAll(path, string(secret), core.Redacted)
	}
	return trigger.CleanPath(path)
}

// candidates gives the answer of each trigger that an event meets.
func (d *door) candidates(in *match.Input, deliveryID string) []dispatch.Candidate {
	triggers := d.routes[strings.ToLower(in.Path)]
	board := ""
	if d.boards != nil && in.Path == "/" {
		board = trigger.BoardOf(in)
		triggers = slices.Concat(triggers, d.boards[board])
	}
	if len(triggers) == 0 {
		return []dispatch.Candidate{dispatch.Decided(nil, core.NoRoute, d.noRoute(in.Path, board))}
	}
	candidates := make([]dispatch.Candidate, len(triggers))
	for i, t := range triggers {
		candidates[i] = dispatch.Judge(t, in, deliveryID)
	}
	return candidates
}

func (d *door) noRoute(path, board string) string {
	switch {
	case board != "":
		return fmt.Sprintf("no trigger watches board %s; add one with add_trigger_to_agent", core.Clip(board, 40))
	case d.paths == "":
		return fmt.Sprintf("no route has the path %s, and this connector has no routes; add one with create_route", core.Clip(path, 200))
	default:
		return fmt.Sprintf("no route has the path %s; this connector's paths are %s", core.Clip(path, 200), d.paths)
	}
}

// ByHand is an event with this body that a person sends to one trigger, with no signature.
func ByHand(t *trigger.Compiled, body string, isJSON bool) *dispatch.Intake {
	in := &match.Input{Body: body, JSON: isJSON, Method: "POST", Path: trigger.CleanPath(t.Path)}
	c := dispatch.ByHand(t, in, "fired by hand, past the filter")
	return &dispatch.Intake{Event: core.Event{Source: core.SourceAutomation, Method: in.Method, Path: in.Path}, Candidates: []dispatch.Candidate{c}}
}
