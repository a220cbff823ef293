package match

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const pipeline = ` {"build_status":"failed","job":{"name":"lint","id":48211907},"item":9007199254740993,
"count":"42","version":"1.10","ratio":0.50,"draft":false,"note":null,"empty":"","state":"OR",
"title":"rock and roll","label":"Working on it","say":"it's \"so\"","dir":"C:\\tmp","path":"src/a.go",
"commits":[{"id":"a1"},{"id":"b2"}],"tags":["bugfix",7,true],"labels":[{"name":"bug"}],
"a.b":1,"a":{"b":2},"x-id":3,"größe":4,"@type":5,"#":6,"a*":7,"a|b":8,"two words":9,"esc\u0061ped":10,
"map":{"0":"zero"},"huge":1e999999999999999999999,"tiny":1e-999999999999999999999,
"message":"hi","user":{"name":"ada"},"query":"mine"}`

func event(body string) *Input {
	return &Input{
		Body: body, JSON: true, Method: "POST", Path: "/ci/jobs",
		Headers: map[string]string{"x-gitlab-event": "Job Hook"},
		Query:   map[string]string{"env": "prod", "a.b": "dotted"},
	}
}

func mustFilter(tb testing.TB, src string) *Filter {
	tb.Helper()
	f, err := ParseFilter(src, Webhook)
	require.NoError(tb, err)
	return f
}

func TestFilterMatches(t *testing.T) {
	shared := event(pipeline)
	for want, sources := range map[bool][]string{
		true: {
			"", " \n\r\n", "body.build_status = failed", "build_status==failed", "BODY.build_status = 'failed'",
			"build_status != success", "build_status ≠ success", "label = Working on it",
			"\uFEFFbuild_status\u00a0=\t“failed”\r\n\r\njob.name = ‘lint’\r", "draft = false AND\nnote = null\nand count = 42",
			`title = "rock and roll" and draft exists`, `say = "it's \"so\""`, `dir = "C:\\tmp"`, `dir = C:\tmp`, `empty = ""`,
			"state = OR", "state in CA, OR, WA", "build_status IN canceled,failed", `label in [ "a, b", Working on it ]`,
			"count in (1, 42.0) and draft = false",
			"item = 9007199254740993", "item > 9007199254740992", "ratio = .5", "ratio = 5e-1", "count = 42.0", "count >= 42",
			"count ≤ 42", "count<100", "count>-1", `job.id = "48211907"`, "version = 1.1", "huge > 1e99999", "tiny > 0", "tiny < 1e-99999",
			"draft = False", "note exists", "nothing not exists", "job.name.x NOT  Exists", "commits.2 not exists",
			"title contains k a", "body contains lint", "job contains lint", "tags contains bugfix", "tags contains 7.0",
			"tags contains TRUE", "labels contains bug", `job.name matches ^(lint|test)$`, `job.id matches "^\d+$"`, `dir matches "C:\\t"`,
			"commits.1.id = b2", "commits[0].id = a1", "map.0 = zero", `"a.b" = 1`, `body["a.b"] = 1`, `body."a.b" = 1`, "a.b = 2",
			"x-id = 3", "größe = 4", "@type = 5", "# = 6", "a* = 7", "a|b = 8", `"two words" = 9`, "escaped = 10",
			"headers.X-GitLab-Event = Job Hook", "Query.env = prod", "query.a.b = dotted", "query = mine",
			"Method = post", "path = ci/jobs/", "body.path = src/a.go", `"path" = src/a.go`, "message = hi", "user.name = ada",
		},
		false: {
			"build_status = Failed", "build_status != failed", "build_status = failed and draft = true", "draft != false",
			"item = 9007199254740992", `version = "1.1"`, "draft = 0", `draft = "False"`, "count > 42", "count < 42", "title > 1", "note < 1",
			"nothing = x", "nothing != x", "nothing in x", `nothing contains ""`, "nothing matches .*", "nothing < 1", "nothing exists",
			"note not exists", "tags contains bug", "labels contains name", "job.name matches ^int",
			"commits.# = 2", "commits.#.id exists", "commits.*.id exists", "build* exists", "jo? exists", "@this exists", "job|name exists",
			"job.@keys exists", "commits.-1 exists", "commits.99999999999999999999 exists", "query.ENV exists", "path = src/a.go", "method != POST",
		},
	} {
		for _, src := range sources {
			for _, in := range []*Input{event(pipeline), shared} {
				ok, reason := mustFilter(t, src).Match(in)
				assert.Equal(t, want, ok, "%s: %s", src, reason)
				assert.Equal(t, want, reason == "", src)
			}
		}
	}
}

func TestReasonNamesRuleAndValue(t *testing.T) {
	for src, want := range map[string]string{
		"draft exists and build_status = success": "the rule `build_status = success` does not hold: build_status is \"failed\"",
		"item = 9007199254740992":                 "item is 9007199254740993",
		"title > 3":                               `title is "rock and roll", which is not a number`,
		"body.job.nmae = lint":                    "body.job.nmae is absent; did you mean body.job.name?",
		"two_words exists":                        `did you mean body."two words"?`,
		"commits.id = a1":                         "body.commits is a list without that item",
		"note.text = x":                           "body.note is null, which has no fields",
		"headers.x-gitlab-evnt exists":            "did you mean headers.x-gitlab-event?",
	} {
		_, reason := mustFilter(t, src).Match(event(pipeline))
		assert.Contains(t, reason, want)
	}

	_, reason := mustFilter(t, "a = 1").Match(&Input{Body: `{"a":1}`})
	assert.Contains(t, reason, "the body is not JSON")

	_, reason = mustFilter(t, "body = x").Match(&Input{Body: strings.Repeat("\x00\xff\n", 1<<20)})
	assert.Less(t, len(reason), 500)
	assertStorable(t, reason)
}

func TestFilterErrors(t *testing.T) {
	for want, sources := range map[string][]string{
		`cannot be joined by "or"`: {"a = 1 or b = 2", "a = 1 || b = 2", "a=1||b=2", `a = "x" OR b = 2`, "a exists or b exists",
			"a = 1\nor b = 2", "a = 1\n|| b = 2", "a in x, y or z"},
		`not "&&"`:                    {"a = 1 && b = 2", "a=1&&b=2", "a exists && b exists"},
		"needs a rule on each side":   {"and a = 1", "a = 1 and", "a = 1 and\n\n", "a = 1 and and b = 2"},
		"looks like another rule":     {"a = 1, b = 2", "a = 1 b != 2", "a = = 1"},
		"a value is missing":          {"a =", "a = and b = 2", "a in", "a in x,,y", "a in []"},
		"which is not an operator":    {"a === 1", "a <> 1", "a =~ x", "a is x", "a not in x", "a: x", "not a = 1"},
		`"and" starts a new rule`:     {"title = rock and roll"},
		"needs an operator":           {"status"},
		"follows a complete rule":     {`a = "x" y`, "a exists now"},
		"quote is not closed":         {`a = "x`, "a = 'x\ny'", `"a = 1`},
		"compare numbers":             {"a > soon", "a < 1e999999999999999999"},
		"RE2":                         {"a matches (", "a matches (?=x)"},
		"repeats too much":            {"a matches x{1000}y{1000}z{1000}"},
		"at most 1000 bytes":          {"a matches " + strings.Repeat("x", maxPattern+1)},
		"no parentheses or braces":    {"(a = 1)", "{body.a} = 1", "a = 1 or(b = 2)"},
		"expected a field":            {"= 1", "a..b = 1", "a. = 1", "a[0 = 1"},
		"] at its end":                {"a in [x, y"},
		"at most 32 keys":             {strings.Repeat("a.", maxDepth) + "a exists", strings.Repeat("a.", 9999) + "a exists"},
		"at most 200 rules":           {strings.Repeat("a = 1\n", maxRules+1)},
		"the most allowed is 65536":   {strings.Repeat(" ", MaxSource+1)},
		"line 3 (b ? 2): the field b": {"a = 1\r\n\r\nb ? 2"},
	} {
		for _, src := range sources {
			_, err := ParseFilter(src, Webhook)
			assert.ErrorContains(t, err, want, clip(src))
		}
	}
}

func TestFilterScopes(t *testing.T) {
	f, err := ParseFilter("Message contains deploy and channel_name = ops and event.type = app_mention", Slack)
	require.NoError(t, err)
	ok, reason := f.Match(&Input{
		Body: `{"event":{"type":"app_mention"},"message":"no"}`, JSON: true,
		Vars: map[string]string{"message": "please deploy", "channel_name": "ops"},
	})
	assert.True(t, ok, reason)

	_, err = ParseFilter("headers.x = 1", Slack)
	require.ErrorContains(t, err, "headers.x is not a variable here")
	_, err = ParseFilter("scheduled = 1", Tick)
	require.ErrorContains(t, err, "did you mean scheduled_at?")
}

func TestLookup(t *testing.T) {
	in := event(pipeline)
	for path, want := range map[string]string{
		"job.name": "lint", "item": "9007199254740993", "ratio": "0.50", "note": "null", "empty": "",
		"commits.0": `{"id":"a1"}`, `"a.b"`: "1", "say": `it's "so"`, "path": "src/a.go",
	} {
		for range 2 {
			text, ok := in.Lookup(path)
			assert.True(t, ok, path)
			assert.Equal(t, want, text)
		}
	}
	for _, path := range []string{"", "nothing", "job.name.x", "commits.#", "job name", "a..b"} {
		_, ok := in.Lookup(path)
		assert.False(t, ok, path)
	}
}

func TestFirstOfTwoEqualKeysCountsBeforeAndAfterIndexing(t *testing.T) {
	for earlier := range 2 * scansBeforeIndex {
		in := event(`{"a":1,"a":2}`)
		for i := range earlier {
			in.Lookup(fmt.Sprint("other", i))
		}
		text, _ := in.Lookup("a")
		assert.Equal(t, "1", text)
	}
}

func TestSearchesOfLongTextKeepTheirOwnVerdicts(t *testing.T) {
	in := &Input{Body: strings.Repeat("x", longText) + "needle"}
	for range 2 {
		for src, want := range map[string]bool{"body contains needle": true, "body contains pin": false, "body matches ^needle": false} {
			ok, _ := mustFilter(t, src).Match(in)
			assert.Equal(t, want, ok, src)
		}
	}
}

func TestListMembersAreTheSameBeforeAndAfterIndexing(t *testing.T) {
	const body = `{"list":["1.10",2.0,true,"",{"name":"bug","deep":{"x":"y"}}]}`
	for value, want := range map[string]bool{
		"1.1": true, `"1.1"`: false, `"1.10"`: true, `"2"`: true, "True": true, `"True"`: false,
		`""`: true, "0": false, "bug": true, "bu": false, "y": false,
	} {
		f := mustFilter(t, "list contains "+value)
		fresh := event(body)
		for range scansBeforeIndex + 1 {
			ok, _ := f.Match(fresh)
			assert.Equal(t, want, ok, value)
		}
	}
}
