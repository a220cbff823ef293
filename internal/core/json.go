package core

import (
	"encoding/json"
	"strings"
)

// JSON is the text of a JSON value, or empty for none.
type JSON string

// Object writes fields as JSON. No fields give none.
func Object(fields map[string]string) JSON {
	if len(fields) == 0 {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	// Search looks for text as it was sent.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields)
	return JSON(strings.TrimSpace(text.String()))
}

// MaxDepth is how deeply any JSON that Rouse takes may nest.
const MaxDepth = 200

// TooDeep reports whether text nests deeper than MaxDepth. It is safe to call before parsing.
func TooDeep(text string) bool {
	// Counting is many times faster than scanning, and settles most texts.
	if strings.Count(text, "{")+strings.Count(text, "[") <= MaxDepth {
		return false
	}
	_, deepest := ScanNested(text, 0)
	return deepest > MaxDepth
}

// ScanNested finds the end of the first array or object at or after start, and how deep it goes.
// It takes any text, and stops as soon as it is past MaxDepth.
func ScanNested(text string, start int) (end, deepest int) {
	depth := 0
	for at := start; at < len(text) && deepest <= MaxDepth; at++ {
		switch text[at] {
		case '"':
			at = StringEnd(text, at) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth--; depth <= 0 {
				return at + 1, deepest
			}
		}
	}
	return len(text), deepest
}

// StringEnd gives the offset just past the string that opens at start.
func StringEnd(text string, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}
