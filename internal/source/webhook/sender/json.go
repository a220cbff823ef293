package sender

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
)

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", core.MaxDepth)

func opensJSON(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	return text != "" && (text[0] == '{' || text[0] == '[')
}

func readJSON(text string) (body, error) {
	// Depth comes first because gjson recurses without a limit.
	if core.TooDeep(text) {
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
