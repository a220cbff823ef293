package sender_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/source/webhook/sender"
)

// marked spells the redacted string as § to keep tables short.
func marked(text string) string { return strings.ReplaceAll(text, "§", core.Redacted) }

func TestRedactPaths(t *testing.T) {
	for _, c := range []struct{ path, sent, want string }{
		{"a", `{ "a" : {"x":["}"]} , "b" : 1.0 }`, `{ "a" : "§" , "b" : 1.0 }`},
		{"body.a.b", `{"a":{"b":1,"c":{"b":2}},"b":3}`, `{"a":{"b":"§","c":{"b":2}},"b":3}`},
		{" “{Body.a . b}”\r\n", `{"a":{"b":null}}`, `{"a":{"b":"§"}}`},
		{"*.v", `[{"v":1},{"w":2},3,{"v":true}]`, `[{"v":"§"},{"w":2},3,{"v":"§"}]`},
		{"a.*", `{"a":{"x":1,"":2}}`, `{"a":{"x":"§","":"§"}}`},
		{"*.1", `[[0,1,2],{"1":1,"01":1}]`, `[[0,"§",2],{"1":"§","01":1}]`},
		{"a", `{"a":1,"\u0061":2,"A":3}`, `{"a":"§","\u0061":"§","A":3}`},
		{`a\.b.\*`, `{"a.b":{"*":1,"c":2}}`, `{"a.b":{"*":"§","c":2}}`},
		{"body.headers.key", `{"headers":{"key":1}}`, `{"headers":{"key":"§"}}`},
		{"user[password]", `user%5Bpassword%5D=x&a=1`, `{"user[password]":"§","a":"1"}`},
		{"a.b", `{"a":"b"}`, `{"a":"b"}`},
		{"*", `plain text`, `plain text`},
	} {
		d := read(t, newSender(t, core.SchemeToken, secret, c.path), request(c.sent, "Content-Type", formType))
		assert.Equal(t, marked(c.want), d.Body, c.path)
	}
}

func TestTheLastOfTheMostPathsCounts(t *testing.T) {
	paths := make([]string, sender.MaxRedactPaths)
	for i := range paths {
		paths[i] = fmt.Sprintf("a.k%d", i+1)
	}
	d := read(t, newSender(t, core.SchemeToken, secret, paths...), request(`{"a":{"k1":1,"k64":1,"k65":1}}`))
	assert.JSONEq(t, marked(`{"a":{"k1":"§","k64":"§","k65":1}}`), d.Body)
}

func TestGitLabVariablesAreRedactedByDefault(t *testing.T) {
	const pipeline = `{"object_attributes":{"variables":[{"key":"DB_PASSWORD","value":%q}]}}`
	s := newSender(t, core.SchemeGitLab, secret, sender.DefaultRedactions(core.SchemeGitLab)...)
	assert.Equal(t, fmt.Sprintf(pipeline, core.Redacted), read(t, s, request(fmt.Sprintf(pipeline, "hunter2"))).Body)
}

func TestTheSecretIsScrubbed(t *testing.T) {
	const awkward = `pa ss/"wörd"+&=`
	for _, c := range []struct {
		secret     core.Secret
		sent, want string
	}{
		{secret, "x" + secret + "y " + secret, "x§y §"},
		{secret, `{"` + secret + `": ["a<` + secret + `", "\u003c", 1.0]}`, `{"§": ["a<§", "\u003c", 1.0]}`},
		{secret, `["whsec_\u0065xample"]`, `["§"]`},
		{secret, `["example.com"]`, `["example.com"]`},
		{awkward, `["pa ss\/\"w\u00f6rd\"+\u0026="]`, `["§"]`},
		{awkward, "?t=" + url.QueryEscape(awkward), "?t=§"},
		{awkward, "/" + strings.ToLower(url.PathEscape(awkward)), "/§"},
		{awkward, url.QueryEscape("?t=" + url.PathEscape(awkward)), "%3Ft%3D§"},
		{standardKey, standardKey + " " + strings.TrimPrefix(standardKey, "whsec_"), "§ §"},
		{"12345678", `{"pin":12345678,"n":1234567}`, `{"pin":"§","n":1234567}`},
		{"newsecret", `["\newsecret"]`, `["\newsecret"]`},
		{`","b":"x`, `{"a":"","b":"x"}`, `{"a":"","b":"x"}`},
		{"abc", `["abcdef","token=abc&"]`, `["abcdef","token=§&"]`},
		{"€€€", `["\u20ac\u20ac\u20ac"]`, `["§"]`},
	} {
		assert.Equal(t, marked(c.want), read(t, newSender(t, core.SchemeGitLab, c.secret), request(c.sent)).Body)
	}
}

func TestRedactionAgreesWithADecodedTree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	steps := []string{"a", "b", "0", "1", "*"}
	for range 2000 {
		tree := []any{randomValue(random, 4), randomValue(random, 4)}
		sent, err := json.MarshalIndent(tree, "", " ")
		require.NoError(t, err)

		var paths []string
		for range random.IntN(4) {
			path := make([]string, 1+random.IntN(4))
			for i := range path {
				path[i] = steps[random.IntN(len(steps))]
			}
			paths = append(paths, strings.Join(path, "."))
			redactTree(tree, path)
		}
		want, err := json.MarshalIndent(tree, "", " ")
		require.NoError(t, err)

		d := read(t, newSender(t, core.SchemeToken, secret, paths...), request(string(sent)))
		require.Equal(t, strings.ReplaceAll(string(want), secret, core.Redacted), d.Body, "%v of %s", paths, sent)
	}
}

func randomValue(random *rand.Rand, depth int) any {
	if depth == 0 || random.IntN(4) == 0 {
		scalars := []any{nil, true, -1.5, "", `"]}\`, "<,:>", "is " + secret}
		return scalars[random.IntN(len(scalars))]
	}
	items, object := []any{}, map[string]any{}
	for _, key := range []string{"a", "0", "b"}[:random.IntN(4)] {
		object[key] = randomValue(random, depth-1)
		items = append(items, object[key])
	}
	return []any{items, object}[random.IntN(2)]
}

func redactTree(value any, path []string) any {
	if len(path) == 0 {
		return core.Redacted
	}
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			if path[0] == "*" || path[0] == key {
				value[key] = redactTree(value[key], path[1:])
			}
		}
	case []any:
		for i := range value {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				value[i] = redactTree(value[i], path[1:])
			}
		}
	}
	return value
}
