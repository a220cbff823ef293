package slack

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/inflow"
	"rouse/internal/match"
	"rouse/internal/source/webhook/sender"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

// threadLife is how long after its last mention a thread still continues its session.
const threadLife = 24 * time.Hour

// door is a SLACK connector with its routes, compiled.
type door struct {
	*core.Connector
	sender *sender.Sender
	routes []*trigger.Compiled
}

func loadDoor(r store.Reader, id core.ID) (*door, error) {
	connector, err := store.Get[core.Connector](r, id)
	if connector == nil || connector.Kind != core.ConnectorSlack {
		return nil, err
	}
	d := &door{Connector: connector}
	if d.sender, err = sender.New(connector); err != nil {
		return nil, fmt.Errorf("read connector %s: %s", id, err.Error())
	}
	d.routes, err = dispatch.Triggers(r, store.TriggerFilter{ConnectorID: id})
	return d, err
}

func (s *Source) door(r store.Reader, id core.ID) (*door, error) {
	d, err := s.doors.Get(r, id)
	if d == nil && err == nil {
		return nil, inflow.Refuse(http.StatusNotFound, "there is no SLACK connector %s", id)
	}
	return d, err
}

// Slack's channel names have no capitals.
var channelID = regexp.MustCompile(`^[CGD][A-Z0-9]*\d[A-Z0-9]*$`)

func byName(t *trigger.Compiled) bool {
	return t.Channel != trigger.AnyChannel && !channelID.MatchString(t.Channel)
}

func (d *door) needsNames() bool { return slices.ContainsFunc(d.routes, byName) }

func (d *door) hearing(m *mention) []*trigger.Compiled {
	return slices.DeleteFunc(slices.Clone(d.routes), func(t *trigger.Compiled) bool { return !t.Hears(m.channel, m.channelName) })
}

// candidates gives the answer of each route that listens in a mention's channel.
func (d *door) candidates(m *mention) []dispatch.Candidate {
	routes, in := d.hearing(m), m.input()
	gaps := strings.Join(append([]string{""}, m.gaps...), "; ")
	if len(routes) == 0 {
		return []dispatch.Candidate{dispatch.Decided(nil, core.NoRoute, d.noRoute(m)+gaps)}
	}
	candidates := make([]dispatch.Candidate, len(routes))
	for i, t := range routes {
		if ok, reason := t.Match(in); !ok {
			candidates[i] = dispatch.Filtered(t, reason+gaps)
			continue
		}
		// An edit or a twin has another event_id, but the message's own ts.
		c := dispatch.Wanted(t, in, m.channel+"/"+m.ts, "the mention matched the route"+gaps)
		if c.Images = m.images; t.ContinueThreads {
			c.Thread, c.ThreadLife = m.channel+"/"+m.thread, threadLife
		}
		candidates[i] = c
	}
	return candidates
}

func (d *door) noRoute(m *mention) string {
	where := m.channel
	if m.channelName != "" {
		where = fmt.Sprintf("#%s (%s)", m.channelName, m.channel)
	}
	var channels []string
	for _, t := range d.routes {
		channels = append(channels, t.Channel)
	}
	slices.Sort(channels)
	return fmt.Sprintf("no route listens in %s; add one with create_route (channels with routes: %s)",
		where, cmp.Or(core.Clip(strings.Join(slices.Compact(channels), ", "), 200), "none"))
}

// ByHand is a mention with this text that a person sends to one route. It has no thread to be answered in.
func ByHand(t *trigger.Compiled, text string) *dispatch.Intake {
	m := &mention{arrival: &arrival{channel: t.Channel}, channelName: t.Channel, text: text, body: "{}"}
	c := dispatch.ByHand(t, m.input(), "fired by hand, past the filter")
	return &dispatch.Intake{Event: core.Event{Source: core.SourceMention}, Candidates: []dispatch.Candidate{c}}
}

func (m *mention) input() *match.Input {
	return &match.Input{Body: m.body, JSON: true, Vars: map[string]string{
		"message": strings.Join(append([]string{cmp.Or(m.text, "(a mention with no text)")}, m.leftOut...), "\n"),
		"user":    m.user, "channel": m.channel, "channel_name": cmp.Or(m.channelName, m.channel), "thread_context": m.threadContext,
	}}
}
