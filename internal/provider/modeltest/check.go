package modeltest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"rouse/internal/core"
)

// toolName is the rule for a tool's name that satisfies both vendors.
var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// check applies the rules that both APIs have.
func check(call Call) error {
	if call.Model == "" {
		return errors.New("model is required")
	}
	if len(call.Turns) == 0 {
		return errors.New("at least one message is required")
	}
	for i, name := range call.Tools {
		if !toolName.MatchString(name) {
			return fmt.Errorf("the tool name %q does not match %s", name, toolName)
		}
		if slices.Contains(call.Tools[:i], name) {
			return fmt.Errorf("the tool name %q is not unique", name)
		}
	}
	return CheckResults(call.Turns)
}

// CheckResults wants each tool call answered once, before anyone else speaks.
func CheckResults(turns []core.Turn) error {
	var waiting []string
	for _, turn := range turns {
		if turn.Role == core.FromTool {
			at := slices.Index(waiting, turn.CallID)
			if at < 0 {
				return fmt.Errorf("the tool result %q answers no call in the message before it", turn.CallID)
			}
			waiting = slices.Delete(waiting, at, at+1)
			continue
		}
		if len(waiting) > 0 {
			break
		}
		for _, call := range turn.Calls {
			waiting = append(waiting, call.ID)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("the tool call %q has no result right after it", waiting[0])
	}
	return nil
}
