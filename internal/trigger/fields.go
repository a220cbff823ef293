package trigger

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"rouse/internal/core"
)

// Merge gives fields with changes applied, each as plain text. A null or blank value removes a field.
func (t *Type) Merge(fields map[string]string, changes map[string]any) (map[string]string, error) {
	merged := map[string]string{}
	maps.Copy(merged, fields)
	given := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		key := strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(t.keys(), key) {
			return nil, t.unknownField(name)
		}
		if _, twice := given[key]; twice {
			return nil, core.Invalid(key, "is given twice, in different spellings")
		}
		text, err := fieldText(key, changes[name])
		if err != nil {
			return nil, err
		}
		merged[key], given[key] = text, strings.TrimSpace(text) != ""
		if !given[key] {
			delete(merged, key)
		}
	}
	switch {
	case given["cron"] && given["schedule"]:
		return nil, core.Invalid("schedule", "stands in place of cron; give only one of them")
	case given["cron"]:
		delete(merged, "schedule")
	case given["schedule"]:
		delete(merged, "cron")
	}
	for _, field := range t.Fields {
		standIn := field.FieldKey == "cron" && merged["schedule"] != ""
		if !field.Optional && merged[field.FieldKey] == "" && !standIn {
			return nil, core.Invalid(field.FieldKey, "is missing, and %s needs it. %s", t.BlockReferenceID, field.ValueSchema)
		}
	}
	return merged, nil
}

func (t *Type) unknownField(name string) error {
	return core.Invalid(core.Clip(name, 80), "is not a field of %s%s; its fields are %s", t.BlockReferenceID, core.Suggest(name, t.keys()), strings.Join(t.keys(), ", "))
}

func fieldText(key string, value any) (string, error) {
	if pair, ok := value.(map[string]any); ok && pair["value"] != nil {
		value = pair["value"]
	}
	if object, ok := value.(map[string]any); ok && key == "schedule" {
		text, err := json.Marshal(object)
		return string(text), err
	}
	text, ok := core.ScalarText(value)
	if !ok {
		return "", core.Invalid(key, "must be a string, a number or {value, label}")
	}
	if key == "prompt" {
		return core.CleanText(text), nil
	}
	return strings.TrimSpace(core.CleanText(text)), nil
}
