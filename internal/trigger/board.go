package trigger

import (
	"fmt"
	"strconv"
	"strings"

	"rouse/internal/core"
	"rouse/internal/match"
)

// boardEvents gives the event.type that monday.com sends for each type of trigger.
var boardEvents = map[string]string{
	StatusChange:  "update_column_value",
	ColumnChange:  "update_column_value",
	ItemCreated:   "create_pulse",
	UpdateCreated: "create_update",
}

// BoardOf gives the id of the board that an event is about, or "".
func BoardOf(in *match.Input) string {
	id, _ := in.Lookup("event.boardId")
	return id
}

func (c *Compiled) readBoard() error {
	id, ok := core.ParseID(c.Fields["board_id"])
	if !ok {
		return core.Invalid("board_id", "must be the digits in the board's URL, such as 1234567890, not %q", core.Clip(c.Fields["board_id"], 80))
	}
	c.BoardID = id.String()
	return nil
}

func (c *Compiled) matchBoard(in *match.Input) (bool, string) {
	for _, check := range c.boardChecks(in) {
		if !check.Passed {
			return false, check.Rule + ", but it is " + check.Found
		}
	}
	return true, ""
}

func (c *Compiled) boardChecks(in *match.Input) (checks []match.Check) {
	rules := [][2]string{{"event.boardId", c.BoardID}, {"event.type", boardEvents[c.Type]}, {"event.columnId", c.Fields["column_id"]}}
	if c.Type == StatusChange {
		// Webhooks call a status column "color"; the rest of monday.com's API calls it "status".
		kind, known := in.Lookup("event.columnType")
		if _, labelled := in.Lookup("event.value.label"); kind != "status" && (known || !labelled) {
			rules = append(rules, [2]string{"event.columnType", "color"})
		}
		rules = append(rules, [2]string{"event.value.label.text", c.Fields["status"]})
	}
	for _, rule := range rules {
		path, want := rule[0], rule[1]
		if want == "" {
			continue
		}
		check := match.Check{Rule: fmt.Sprintf("body.%s must be %q", path, want), Found: "absent"}
		if found, ok := in.Lookup(path); ok {
			check.Found, check.Passed = strconv.Quote(core.Clip(found, 100)), strings.EqualFold(strings.TrimSpace(found), want)
		}
		checks = append(checks, check)
	}
	return checks
}
