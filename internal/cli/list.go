package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
)

// directory holds the agents or the connectors, so that people can name them.
type directory struct {
	noun  string
	ids   []string
	names map[string]string
}

func (c *Client) directory(ctx context.Context, noun, query, namePath string) (*directory, error) {
	rows, err := c.do(ctx, query, nil)
	d := &directory{noun: noun, names: map[string]string{}}
	for _, row := range rows.Array() {
		id := row.Get("id").String()
		d.ids, d.names[id] = append(d.ids, id), row.Get(namePath).String()
	}
	return d, err
}

// agents gives the directory, and the ids that a name or id selects: all of them if it is blank.
func (c *Client) agents(ctx context.Context, wanted string) (*directory, []string, error) {
	d, err := c.directory(ctx, "agent", `{ custom_agents { id profile { name } } }`, "profile.name")
	if err != nil || wanted == "" {
		return d, d.ids, err
	}
	id, err := d.find(wanted)
	return d, []string{id}, err
}

// find gives the id that text stands for. An id goes before a name.
func (d *directory) find(text string) (string, error) {
	text = strings.TrimSpace(text)
	if slices.Contains(d.ids, text) {
		return text, nil
	}
	var found, names []string
	for _, id := range d.ids {
		if names = append(names, d.names[id]); strings.EqualFold(d.names[id], text) {
			found = append(found, id)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("no %s has the name or id %q%s", d.noun, text, core.Suggest(text, names))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("the %ss %s are all called %q; give one of these ids", d.noun, strings.Join(found, ", "), text)
	}
}

// nameIn gives the name of a row's agent, or the id of one that was deleted.
func (d *directory) nameIn(row gjson.Result) string {
	id := row.Get("agent_id").String()
	return cmp.Or(d.names[id], id)
}

// choice spells one of a flag's values as the API does.
func choice[T ~string](flag, text string, all []T) (string, error) {
	value := strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(text)), "-", "_")
	if !slices.Contains(all, T(value)) {
		return "", &Failure{ExitUsage, fmt.Sprintf("%s takes %s, not %q", flag, strings.ToLower(strings.ReplaceAll(strings.Trim(fmt.Sprint(all), "[]"), " ", ", ")), text)}
	}
	return value, nil
}

// Agents lists the agents.
func (c *Client) Agents(ctx context.Context) error {
	agents, err := c.do(ctx, `{ custom_agents { id kind state profile { name role } goal created_at updated_at } }`, nil)
	if err != nil {
		return err
	}
	return c.list(agents.Array(), field("ID", "id"), field("NAME", "profile.name"), field("STATE", "state"), field("KIND", "kind"), field("ROLE", "profile.role"))
}

// ofEach asks for a list of each agent, in requests of as many as the API's limits allow.
func (c *Client) ofEach(ctx context.Context, ids []string, declared string, variables vars, list string) (lists [][]gjson.Result, err error) {
	for some := range slices.Chunk(ids, 100) {
		var fields strings.Builder
		for i, id := range some {
			fmt.Fprintf(&fields, "a%d: %s\n", i, fmt.Sprintf(list, strconv.Quote(id)))
		}
		data, err := c.doAll(ctx, "query"+declared+" { "+fields.String()+"}", variables)
		if err != nil {
			return nil, err
		}
		data.ForEach(func(_, list gjson.Result) bool {
			lists = append(lists, list.Array())
			return true
		})
	}
	return lists, nil
}

// Triggers lists the triggers of one agent, or of all.
func (c *Client) Triggers(ctx context.Context, agent string) error {
	agents, ids, err := c.agents(ctx, agent)
	if err != nil {
		return err
	}
	lists, err := c.ofEach(ctx, ids, "", nil, `agent_active_triggers(agent_id: %s) {
		node_id agent_id block_reference_id description field_summary field_values paused can_fire next_fire_at url }`)
	if err != nil {
		return err
	}
	rows := slices.Concat(lists...)
	state := column{"STATE", func(row gjson.Result) string {
		if row.Get("paused").Bool() {
			return "PAUSED"
		} else if !row.Get("can_fire").Bool() {
			return "BLOCKED"
		}
		return "READY"
	}}
	return c.list(rows, field("NODE", "node_id"), column{"AGENT", agents.nameIn}, field("TYPE", "block_reference_id"), state,
		instant("NEXT", "next_fire_at"), field("FIELDS", "field_summary"))
}

const (
	runFields = `run_id session_id agent_id status source title summary outcome_status outcome_reason
		total_tokens { input output } total_cost created_at started_at completed_at duration_ms`
	runsPerPage = 100
)

// Runs lists the newest runs of one agent, or of all, newest first.
func (c *Client) Runs(ctx context.Context, agent string, statuses []string, limit int) error {
	if limit < 1 {
		return &Failure{ExitUsage, fmt.Sprintf("-n must be at least 1, not %d", limit)}
	}
	for i, text := range statuses {
		var err error
		if statuses[i], err = choice("--status", text, core.RunStatuses); err != nil {
			return err
		}
	}
	agents, ids, err := c.agents(ctx, agent)
	if err != nil {
		return err
	}
	page := func(ids []string, before *string, limit int) ([][]gjson.Result, error) {
		return c.ofEach(ctx, ids, "($status: [RunStatus!], $limit: Int, $before: ID)", vars{"status": statuses, "limit": min(limit, runsPerPage), "before": before},
			`agent_runs(agent_id: %s, status: $status, limit: $limit, before_run_id: $before) { `+runFields+` }`)
	}
	lists, err := page(ids, nil, limit)
	if err != nil {
		return err
	}
	var rows []gjson.Result
	for i, list := range lists {
		rows = append(rows, list...)
		for left := limit - runsPerPage; left > 0 && len(list) == runsPerPage; left -= runsPerPage {
			next, err := page(ids[i:i+1], new(list[len(list)-1].Get("run_id").String()), left)
			if err != nil {
				return err
			}
			list = next[0]
			rows = append(rows, list...)
		}
	}
	slices.SortFunc(rows, func(a, b gjson.Result) int { return cmp.Compare(b.Get("run_id").Int(), a.Get("run_id").Int()) })
	tokens := column{"TOKENS", func(row gjson.Result) string {
		return fmt.Sprint(row.Get("total_tokens.input").Int() + row.Get("total_tokens.output").Int())
	}}
	return c.list(rows[:min(len(rows), limit)], field("RUN", "run_id"), column{"AGENT", agents.nameIn}, field("STATUS", "status"),
		field("SOURCE", "source"), instant("CREATED", "created_at"), tokens, field("TITLE", "title"))
}
