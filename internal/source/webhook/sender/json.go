package sender

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deep the arrays and objects of a JSON body may be nested.
const MaxDepth = 200

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", MaxDepth)

func opensJSON(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	return text != "" && (text[0] == '{' || text[0] == '[')
}

func readJSON(text string) (body, error) {
	// Depth comes first because gjson recurses without a limit.
	if tooDeep(text) {
		return body{}, errTooDeep
	}
	if gjson.Valid(text) {
		return body{text: text, json: true}, nil
	}
	// Only the place is told: the parser's own message quotes the body.
	syntax := &json.SyntaxError{}
	errors.As(json.Unmarshal([]byte(text), &struct{}{}), &syntax)
	return body{}, fmt.Errorf("the JSON is not valid at byte %d of %d; correct it, or send it as text/plain", syntax.Offset, len(text))
}

func tooDeep(text string) bool {
	// Counting is many times faster than scanning, and settles most bodies.
	if strings.Count(text, "{")+strings.Count(text, "[") <= MaxDepth {
		return false
	}
	_, deepest := scanNested(text, 0)
	return deepest > MaxDepth
}

// scanNested finds the end of the first array or object at or after start, and how deep it goes.
// It takes any text, and stops as soon as it is past MaxDepth.
func scanNested(text string, start int) (end, deepest int) {
	depth := 0
	for at := start; at < len(text) && deepest <= MaxDepth; at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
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

// stringEnd gives the offset just past the string that opens at start.
func stringEnd(text string, start int) int {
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

// unquote decodes a valid JSON string.
func unquote(literal string) string {
	if !strings.Contains(literal, `\`) {
		return literal[1 : len(literal)-1]
	}
	return gjson.Parse(literal).Str
}

// quote leaves <, > and & as they are, since the text is for prompts.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // neither a string nor a Builder can fail
	return strings.TrimSuffix(out.String(), "\n")
}
