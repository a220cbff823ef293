package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// numbered joins count copies of a format, which may use each copy's number and the next.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(format))
	}
	return text.String()
}

func TestOperationsPastALimitAreRefused(t *testing.T) {
	h := start(t)
	nest := func(depth int, open, inner, shut string) string {
		return strings.Repeat(open, depth) + inner + strings.Repeat(shut, depth)
	}
	for name, c := range map[string]struct{ query, want string }{
		"tokens":             {`{ custom_agents(ids: [` + numbered(10_000, "# ") + `]) { id } }`, "token limit"},
		"depth":              {`{ __type(name: "Query") {` + nest(19, "ofType {", "name", "}") + `} }`, "21 fields deep"},
		"cost of pages":      {`{ sessions(limit: 500) { items { runs { events(limit: 500) { data } } } } }`, "smaller pages"},
		"cost of a variable": {`query($n: Int = 500) { sessions(limit: $n) { items { runs { events(limit: $n) { data } } } } }`, "smaller pages"},
		"cost of aliases":    {`{` + numbered(1001, "a#: __typename ") + `}`, "fewer fields"},
		"fragment bomb":      {`{ me { ...F0 } }` + numbered(100, "fragment F# on Token { ...F+ ...F+ }") + `fragment F100 on Token { name }`, "fewer fields"},
		"fragment cycle":     {`{ me { ...A } } fragment A on Token { ...B } fragment B on Token { ...A }`, "within itself"},
		"one name, nested":   {`{` + strings.Repeat("me { name name name name } ", 1300) + `}`, "fewer fields"},
		"one name, clashing": {`{ me {` + strings.Repeat("a: name a: role ", 1500) + `} }`, "conflict"},
		"inline fragments":   {`{ me {` + nest(2000, "... { name ", "", "}") + `} }`, "nesting depth"},
		"deep literal":       {`mutation { update_trigger(node_id: 1, field_values: {a: ` + nest(4900, "[", "", "]") + `}) { paused } }`, "nesting depth"},
	} {
		res := h.Try(c.query, nil)
		assert.Contains(t, res.Get("errors.0.message").String(), c.want, name)
		assert.False(t, res.Get("data").Exists(), name)
	}
	assert.Len(t, h.Try(`{`+numbered(100, "unknown# ")+`}`, nil).Get("errors").Array(), 20)
	h.do(`{ sessions(limit: 500) { total items { id prompt messages { role text } runs { status summary events { event_type data } } } } }`)
}

func TestThousandsOfFieldsWithOneNameMergeIntoOne(t *testing.T) {
	h := start(t)
	for _, query := range []string{
		`{ me {` + strings.Repeat("role ", 9000) + `} }`,
		`{ me {` + numbered(1000, "...F# ") + `} }` + numbered(1000, "fragment F# on Token { role }"),
	} {
		assert.JSONEq(t, `{"role": "ADMIN"}`, h.Do(query, nil).Raw)
	}
}

func TestAnAnswerHasASizeLimit(t *testing.T) {
	h := start(t)
	h.ended(h.wake(h.dryAgent(), strings.Repeat("x", 250_000)))
	res := h.Try(`{ session(id: 1) {`+numbered(600, "a#: prompt ")+`runs { outputs events { data } } } }`, nil)
	require.Less(t, len(res.Body), 1000)
	assert.Regexp(t, `larger than 128 MB.*ComplexityException.*"session":null`, res.Body)
	assert.Len(t, h.do(`{ session(id: 1) { prompt } }`).Get("prompt").String(), 250_000)
}

func TestRequestBodyLimits(t *testing.T) {
	h := start(t)
	res := h.Send(http.MethodPost, h.URL+"/graphql", strings.Repeat(" ", 4<<20+1), "Authorization", h.Token, "Expect", "100-continue")
	assert.Equal(t, http.StatusRequestEntityTooLarge, res.Status)
	assert.Contains(t, res.Body, "4 MB")

	deep := strings.Repeat(`{"a":`, 100_000) + "1" + strings.Repeat("}", 100_000)
	res = h.Send(http.MethodPost, h.URL+"/graphql", `{"query": "{ me { name } }", "variables": `+deep+`}`, "Authorization", h.Token)
	assert.Equal(t, http.StatusBadRequest, res.Status)
	assert.Contains(t, res.Body, "deeper than 200")
	assert.Regexp(t, "^field_values: .*deeper than 200", h.Fail(invalid, addTrigger, vars{"type": "once-ref", "fields": deep}))
}
