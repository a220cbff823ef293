package match

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustTemplate(tb testing.TB, src string) *Template {
	tb.Helper()
	tmpl, err := ParseTemplate(src, Webhook)
	require.NoError(tb, err)
	return tmpl
}

func render(t *testing.T, src string, in *Input, limit int) string {
	t.Helper()
	text, err := mustTemplate(t, src).Render(in, limit)
	require.NoError(t, err, src)
	return text
}

func assertStorable(t *testing.T, text string) {
	t.Helper()
	assert.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "%q", text)
}

func TestRender(t *testing.T) {
	for src, want := range map[string]string{
		"":                                      "",
		"{body.job.id}/{body.item}":             "48211907/9007199254740993",
		"{body}":                                pipeline,
		"{body.say} {body.note} {body.ratio}":   `it's "so" null 0.50`,
		"{body.commits.0} {body.commits[1].id}": `{"id":"a1"} b2`,
		`{body."a.b"} {body.größe} {body.@type}`: "1 4 5",
		"{method} {path} {body.path}":            "POST /ci/jobs src/a.go",
		"{Headers.X-GITLAB-Event} {query.env}":   "Job Hook prod",
		"{Message} {user.name} [{channel?}]":     "hi ada []",
		"[{body.nothing?}] {body.job.name?}":     "[] lint",
		"{ body.job.name }":                      "lint",
		"{{name}} {{body.item}} {{{body}}}":      "{name} {body.item} {{body}}",
		`{"a":{"id":{body.job.id}}}`:             `{"a":{"id":48211907}}`,
		"\uFEFFone\r\ntwo":                       "one\ntwo",
	} {
		assert.Equal(t, want, render(t, src, event(pipeline), 0), src)
	}
}

func TestOtherBracesAreText(t *testing.T) {
	for _, src := range []string{
		`{"a":{"b":1}}`, `{"a"}`, "{}", "{{}}", "}{", "{body", "x{1,3}", "{0}", "{a: 1}", "{a,b}", "{body.a + 1}",
		"import { thing } from 'x'", "${{ secrets.TOKEN }}", "{\nbody\n}", "{?}",
	} {
		assert.Equal(t, src, render(t, src, event(pipeline), 0))
	}
}

func TestValuesAreNotExpandedAndAreStorable(t *testing.T) {
	assert.Equal(t, "{body.b} {{x}}\uFFFD", render(t, "{body.a}", event(`{"a":"{body.b} {{x}}\u0000","b":1}`), 0))
}

func TestUnknownVariables(t *testing.T) {
	for _, c := range []struct {
		scope     Scope
		src, want string
	}{
		{Webhook, "{payload}", "did you mean {body}?"},
		{Webhook, "{payload.job.name}", "did you mean {body.job.name}?"},
		{Webhook, "{bdoy.job}", "did you mean {body.job}?"},
		{Webhook, "{header.x-id}", "did you mean {headers.x-id}?"},
		{Webhook, "{headers}", "did you mean {headers.<name>}?"},
		{Webhook, "{build_status?}", "did you mean {body.build_status}?"},
		{Webhook, "{job.name}", "did you mean {body.job.name}?"},
		{Webhook, "{scheduled_at}", "{scheduled_at} is not a variable here"},
		{Webhook, "{body" + strings.Repeat(".a", maxDepth+1) + "}", "at most 32 keys"},
		{Webhook, strings.Repeat("x", MaxSource+1), "the most allowed"},
		{Tick, "{now}", "did you mean {scheduled_at}?"},
		{Tick, "{body}", "available: scheduled_at"},
		{Slack, "{text}", "did you mean {message}?"},
		{Slack, "{method}", "not a variable here"},
	} {
		_, err := ParseTemplate(c.src, c.scope)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestScopeVariables(t *testing.T) {
	in := &Input{Vars: map[string]string{"scheduled_at": "2027-01-01T00:00:00Z", "user": "U1", "thread_context": ""}}
	for scope, c := range map[Scope][2]string{
		Tick:  {"at {scheduled_at}", "at 2027-01-01T00:00:00Z"},
		Slack: {"{user}:{thread_context}{channel_name?}", "U1:"},
	} {
		tmpl, err := ParseTemplate(c[0], scope)
		require.NoError(t, err)
		text, err := tmpl.Render(in, DefaultPromptLimit)
		require.NoError(t, err)
		assert.Equal(t, c[1], text)
	}
}

func TestMissingField(t *testing.T) {
	text, err := mustTemplate(t, "Fix {body.job.nmae}").Render(event(`{"job":{"name":"lint"}}`), 0)
	require.EqualError(t, err, "the event has no body.job.nmae (write {body.job.nmae?} if it may be absent); did you mean body.job.name?")
	assert.Empty(t, text)
}

func TestShorteningKeepsShortValuesAndTheTemplate(t *testing.T) {
	in := event(`{"log":"` + strings.Repeat("é", DefaultPromptLimit) + `","status":"failed"}`)
	text := render(t, "Log: {body.log} Status: {body.status}. Fix it.", in, 0)
	assert.InDelta(t, DefaultPromptLimit-roomStep/2, len(text), roomStep/2)
	assert.Regexp(t, `^Log: é+… \[\d+ bytes left out\] Status: failed\. Fix it\.$`, text)

	var body struct{ Log, Status string }
	require.NoError(t, json.Unmarshal([]byte(render(t, "{body}", in, 0)), &body))
	assert.Equal(t, "failed", body.Status)
	assert.Contains(t, body.Log, "bytes left out")
}

func TestShortening(t *testing.T) {
	for body, want := range map[string]string{
		"[" + strings.Repeat("123456789,", 99) + "0]":               `[123456789,123456789,123456789,123456789,123456789,"… [95 items left out]"]`,
		"[1," + strings.Repeat(" ", 200) + "2]":                     "[1,2]",
		`{"` + strings.Repeat("k", 200) + `":1,"id":7}`:             `{"id":7,"…":"… [1 field left out]"}`,
		strings.Repeat("9", 200):                                    `"… [200 bytes left out]"`,
		`"` + strings.Repeat(`\ud83d\ude00`, 20) + `"`:              `"` + strings.Repeat(`\ud83d\ude00`, 6) + `… [168 bytes left out]"`,
		strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000): `[["… [1 item left out]"]]`,
	} {
		assert.Equal(t, want, render(t, "{body}", event(body), 100))
	}
}

func TestLimitWithNoRoom(t *testing.T) {
	for _, src := range []string{strings.Repeat("x", 101), strings.Repeat("x", 90) + "{body}"} {
		_, err := mustTemplate(t, src).Render(event(pipeline), 100)
		assert.ErrorContains(t, err, "limit of 100 bytes")
	}
}
