package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
)

const (
	eventFields = `id source connector_id received_at method path delivery_id size decisions { outcome reason agent_id node_id session_id run_id }`
	// The columns have fixed widths, since a follower cannot wait for the widest row.
	eventLine = "%-8s  %-20s  %-10s  %-15s  %-20s  %-8s  %s\n"
)

// EventQuery selects events. The tags make each a flag.
type EventQuery struct {
	Agent     string `env:"-" help:"Only events that met this agent: a name or an id."`
	Connector string `env:"-" help:"Only events that came through this connector: a name or an id."`
	Outcome   string `env:"-" help:"Only events with this outcome, such as filtered."`
	Limit     int    `env:"-" short:"n" default:"20" help:"How many of the newest to show, up to 500."`
	Follow    bool   `env:"-" short:"f" help:"Go on to show new events as they come. With --json, each is one line."`
}

// Events shows the newest events, oldest first, with a line for each decision.
func (c *Client) Events(ctx context.Context, q EventQuery) error {
	agents, ids, err := c.agents(ctx, q.Agent)
	if err != nil {
		return err
	}
	variables := vars{"limit": cmp.Or(q.Limit, 1)}
	if q.Agent != "" {
		variables["agent"] = ids[0]
	}
	if q.Outcome != "" {
		if variables["outcome"], err = choice("--outcome", q.Outcome, core.Outcomes); err != nil {
			return err
		}
	}
	if q.Connector != "" {
		connectors, err := c.directory(ctx, "connector", `{ connectors { id name } }`, "name")
		if err == nil {
			variables["connector"], err = connectors.find(q.Connector)
		}
		if err != nil {
			return err
		}
	}
	// Following starts from an id that is known before the list is, so nothing falls between the two.
	newest, err := c.do(ctx, `{ events(limit: 1) { items { id } } }`, nil)
	if err != nil {
		return err
	}
	page, err := c.do(ctx, `query($agent: ID, $connector: ID, $outcome: Outcome, $limit: Int) {
		events(agent_id: $agent, connector_id: $connector, outcome: $outcome, limit: $limit) { items { `+eventFields+` } } }`, variables)
	if err != nil {
		return err
	}
	past := page.Get("items").Array()
	past = past[:min(len(past), q.Limit)]
	if slices.Reverse(past); c.JSON && !q.Follow {
		return c.list(past)
	}
	if !c.JSON {
		fmt.Fprintf(c.Out, eventLine, "EVENT", "RECEIVED", "SOURCE", "OUTCOME", "AGENT", "RUN", "REASON")
	}
	show := func(event gjson.Result) error { return c.showEvent(event, agents, variables) }
	for _, event := range past {
		if err := show(event); err != nil {
			return err
		}
	}
	if !q.Follow {
		return nil
	}
	variables["after"] = fmt.Sprint(max(newest.Get("items.0.id").Int(), page.Get("items.0.id").Int()))
	err = c.follow(ctx, `subscription($agent: ID, $connector: ID, $after: ID) {
		event_added(agent_id: $agent, connector_id: $connector, after: $after) { `+eventFields+` } }`, variables, func(event gjson.Result) error {
		variables["after"] = event.Get("id").String()
		return show(event)
	})
	if ctx.Err() != nil {
		// An interrupt is the ordinary end.
		return nil
	}
	return err
}

func (c *Client) showEvent(event gjson.Result, agents *directory, filter vars) error {
	decisions := slices.DeleteFunc(event.Get("decisions").Array(), func(d gjson.Result) bool {
		return filter["agent"] != nil && filter["agent"] != d.Get("agent_id").String() ||
			filter["outcome"] != nil && filter["outcome"] != d.Get("outcome").String()
	})
	if c.JSON && len(decisions) > 0 {
		return c.print(event.Raw + "\n")
	}
	for _, d := range decisions {
		err := c.print(fmt.Sprintf(eventLine, event.Get("id"), instant("", "received_at").cell(event), event.Get("source"), d.Get("outcome"),
			cell(agents.nameIn(d)), cell(d.Get("run_id").String()), cell(d.Get("reason").String())))
		if err != nil {
			return err
		}
	}
	return nil
}
