package provider

import (
	"encoding/json"
	"fmt"
	"strings"

	"rouse/internal/core"
)

// FailedPrefix starts a failed tool's result in a protocol that has no flag for failure.
const FailedPrefix = "The tool failed: "

// Arguments gives a past call's arguments as a JSON object. Servers parse the calls in a
// conversation and refuse it whole over one that the model garbled.
func Arguments(call core.ToolCall) string {
	if strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid([]byte(call.Arguments)) {
		return call.Arguments
	}
	return "{}"
}

// Schema gives a tool's JSON Schema with the two keywords that providers insist on, which a tool
// without arguments often lacks. The rest stays raw, so properties keep their order.
func Schema(tool core.ToolSpec) (map[string]any, error) {
	var keywords map[string]json.RawMessage
	if len(tool.Schema) > 0 {
		if err := json.Unmarshal(tool.Schema, &keywords); err != nil {
			return nil, fmt.Errorf("the schema of the tool %q is not a JSON object: %w", tool.Name, err)
		}
	}
	schema := map[string]any{"type": "object", "properties": struct{}{}}
	for keyword, value := range keywords {
		schema[keyword] = value
	}
	return schema, nil
}
