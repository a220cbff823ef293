package core

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Decode reads one JSON value of bounded depth. Numbers keep their digits.
func Decode(text string, into any) error {
	if TooDeep(text) {
		return fmt.Errorf("it is nested deeper than %d levels", MaxDepth)
	}
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// ReadObject takes a field's value as an object, or a string that holds one. Null gives nil.
func ReadObject(field string, value any) (map[string]any, error) {
	return unpack[map[string]any](field, "an object", value)
}

// ReadList is ReadObject for a list.
func ReadList(field string, value any) ([]any, error) {
	// GraphQL's literal [] arrives as a nil slice, which must not pass for null.
	if list, ok := value.([]any); ok && list == nil {
		return []any{}, nil
	}
	return unpack[[]any](field, "a list", value)
}

func unpack[T any](field, kind string, value any) (unpacked T, _ error) {
	if text, ok := value.(string); ok {
		if err := Decode(text, &value); err != nil {
			return unpacked, Invalid(field, "must be %s, or a string that holds one: %v", kind, err)
		}
	}
	unpacked, ok := value.(T)
	if !ok && value != nil {
		return unpacked, Invalid(field, "must be %s, or a string that holds one", kind)
	}
	return unpacked, nil
}

// ScalarText gives a string, number or boolean as text, and null as "". Anything else gives false.
func ScalarText(value any) (string, bool) {
	switch v := value.(type) {
	case nil:
		return "", true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case string, json.Number, bool, int, int64:
		return fmt.Sprint(v), true
	default:
		return "", false
	}
}

// CheckKeys refuses the first key of an object that is not among the known ones, and suggests another.
func CheckKeys(object map[string]any, known []string, what string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, key) {
			return Invalid(Clip(key, 80), "is not %s%s; use %s", what, Suggest(key, known), strings.Join(known, ", "))
		}
	}
	return nil
}

// Suggest gives Closest as an aside for a message, or "".
func Suggest(word string, known []string) string {
	if near := Closest(word, known); near != "" {
		return " (did you mean " + near + "?)"
	}
	return ""
}
