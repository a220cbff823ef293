package sender_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/source/webhook/sender"
)

const (
	multipartType = "multipart/form-data; boundary=b"
	multipartBody = "--b\r\nContent-Disposition: form-data; name=\"to\"\r\n\r\nops\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"log\"; filename=\"a.txt\"\r\n\r\nfailed\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"shot\"; filename=\"a.png\"\r\n\r\n\x89PNG\r\n--b--\r\n"
	exactJSON = "{ \"item\": 9007199254740993, \"n\": 1.50e+2,\n\"s\": \"\\u003c\\/\" }\n"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

var bodies = []struct {
	name, contentType, sent, want string
	json                          bool
}{
	{"JSON stays as sent", jsonType, exactJSON, exactJSON, true},
	{"any case, a charset", "Application/JSON ; Charset=UTF-8", smallBody, smallBody, true},
	{"a garbled parameter", "application/json; charset", smallBody, smallBody, true},
	{"a +json type", "application/cloudevents+json", `"hi"`, `"hi"`, true},
	{"a byte-order mark", jsonType, "\uFEFF" + smallBody, smallBody, true},
	{"Latin-1", "application/json; charset=ISO-8859-1", "[\"caf\xe9\"]", `["café"]`, true},
	{"UTF-16LE", jsonType, "\xff\xfe[\x001\x00]\x00", "[1]", true},
	{"UTF-16BE", "", "\xfe\xff\x00[\x001\x00]", "[1]", true},
	{"an unknown charset", "application/json; charset=klingon", `["é"]`, `["é"]`, true},
	{"bad bytes in JSON", jsonType, "[\"a\xff\x00\"]", "[\"a\uFFFD\uFFFD\"]", true},
	{"JSON without a type", "", " " + smallBody, " " + smallBody, true},
	{"JSON as text", "text/plain", smallBody, smallBody, true},
	{"JSON from curl -d", formType, `{"q":"a=b&c=1+1%20"}`, `{"q":"a=b&c=1+1%20"}`, true},
	{"the deepest JSON", jsonType, nested(core.MaxDepth), nested(core.MaxDepth), true},
	{"brackets in a string", jsonType, `["\"` + nested(300) + `"]`, `["\"` + nested(300) + `"]`, true},
	{"no body", jsonType, "", "", false},
	{"a form", formType, "z=1&a=x+%3Cy%3E&z=2&flag&&\r\n", `{"z":["1","2"],"a":"x <y>","flag":""}`, true},
	{"a form typed by hand", formType, "text=100% done; really", `{"text":"100% done; really"}`, true},
	{"a Latin-1 form", formType + "; charset=iso-8859-1", "a=caf%E9", `{"a":"café"}`, true},
	{"bad bytes in a form", formType, "a=%00%ff", "{\"a\":\"\uFFFD\uFFFD\"}", true},
	{"a lone payload", formType, "payload=" + url.QueryEscape(exactJSON), exactJSON, true},
	{"a payload of text", formType, "payload=hello", `{"payload":"hello"}`, true},
	{"a payload among others", formType, "payload=%7B%7D&a=1", `{"payload":"{}","a":"1"}`, true},
	{"a multipart form", multipartType, multipartBody, `{"to":"ops","log":"failed","shot":"a.png"}`, true},
	{"a broken multipart form", multipartType, "--b\r\nnonsense", "--b\r\nnonsense", false},
	{"prose from curl -d", formType, "deploy failed: exit=1", "deploy failed: exit=1", false},
	{"text", "text/plain", "a=1\x00\xff", "a=1\uFFFD\uFFFD", false},
	{"text that opens like JSON", "text/plain", "[urgent] disk full", "[urgent] disk full", false},
	{"a number as text", "", "42", "42", false},
}

func TestBodies(t *testing.T) {
	s := newSender(t, core.SchemeToken, secret)
	for _, c := range bodies {
		t.Run(c.name, func(t *testing.T) {
			r := request(c.sent, "Content-Type", c.contentType)
			d := read(t, s, r)
			clear(r.Body) // the caller may reuse its buffer
			assert.Equal(t, c.want, d.Body)
			assert.Equal(t, c.json, d.JSON)
		})
	}
}

func TestRefusedBodies(t *testing.T) {
	s := newSender(t, core.SchemeToken, secret)
	for _, c := range []struct{ contentType, sent, says string }{
		{jsonType, `{"a":oops}`, "not valid at byte 6 of 10"},
		{jsonType, `{"a":1}{"a":2}`, "not valid at byte 8"},
		{"application/vnd.api+json", "a=1", "not valid"},
		{formType, "payload=%7B%22a", "payload field"},
		{jsonType, nested(core.MaxDepth + 1), "200 levels"},
		{"", strings.Repeat(`{"a":`, 1<<20), "200 levels"},
		{jsonType, "[]" + strings.Repeat("[", 1<<20), "not valid at byte 3"},
		{formType, "payload=" + nested(core.MaxDepth+1), "200 levels"},
		{formType, strings.Repeat("a=1&", sender.MaxFormFields+1), "10000 fields"},
	} {
		_, err := s.Read(request(c.sent, "Content-Type", c.contentType))
		assert.ErrorContains(t, err, c.says)
	}
}

func TestDeliveryIDs(t *testing.T) {
	r := request(`{"id":"evt_1","event_id":"Ev1","event":{"id":9007199254740993,"triggerUuid":"uuid"}}`,
		"Idempotency-Key", "key", "webhook-id", "msg", "svix-id", "svix", "X-GitHub-Delivery", "hub",
		"Linear-Delivery", "lin", "Request-ID", "sen", "X-Shopify-Webhook-Id", "shop", "X-Webhook-Id", "pd",
		"X-Atlassian-Webhook-Identifier", "jira", "X-Request-UUID", "bit")
	want := map[core.Scheme]string{
		core.SchemeToken: "key", core.SchemeHMACSHA256: "key", core.SchemeGrafana: "key", core.SchemeAlertmanager: "key",
		core.SchemeGitLab: "msg", core.SchemeStandardWebhooks: "msg", core.SchemeSvix: "svix", core.SchemeGitHub: "hub",
		core.SchemeMonday: "uuid", core.SchemeStripe: "evt_1", core.SchemeLinear: "lin", core.SchemeSentry: "sen",
		core.SchemeShopify: "shop", core.SchemePagerDuty: "pd", core.SchemeJira: "jira", core.SchemeBitbucket: "bit",
		core.SchemeSlack: "Ev1",
	}
	for _, scheme := range sender.Schemes() {
		s := newSender(t, scheme, standardKey, "*")
		assert.Equal(t, want[scheme], read(t, s, r).ID, scheme)
		assert.Equal(t, "key", read(t, s, request(`{"id":null}`, "Idempotency-Key", "key")).ID, scheme)
		assert.Empty(t, read(t, s, request(smallBody, "X-Gitlab-Event-UUID", "shared")).ID, scheme)
	}
	r.Header.Del("X-Webhook-Id")
	assert.Equal(t, "9007199254740993", read(t, newSender(t, core.SchemePagerDuty, secret), r).ID)
}

func TestAwkwardIDsAreHashedAndStayDistinct(t *testing.T) {
	s := newSender(t, core.SchemeToken, secret)
	id := func(key string) string { return read(t, s, request("", "Idempotency-Key", key)).ID }
	long := strings.Repeat("x", sender.MaxIDBytes)
	assert.Equal(t, long, id(long))
	seen := map[string]bool{}
	for _, key := range []string{long + "1", long + "2", "a\xfe", "a\xff", secret + "-1", secret + "-2"} {
		assert.Regexp(t, `^sha256:[0-9a-f]{64}$`, id(key))
		seen[id(key)] = true
	}
	assert.Len(t, seen, 6)
	assert.True(t, seen[id(long+"1")], "the same id gives the same hash")
}

func TestPingsAndHandshakesCountOnlyUnderTheirOwnScheme(t *testing.T) {
	const challenge = `{"challenge": "k9"}`
	pings := map[core.Scheme]*sender.Request{
		core.SchemeGitHub:    request(`{"zen":"Be brief."}`, "X-GitHub-Event", "ping"),
		core.SchemeBitbucket: request("", "X-Event-Key", "diagnostics:ping"),
		core.SchemePagerDuty: request(`{"event":{"event_type":"pagey.ping"}}`),
		core.SchemeStripe:    request(`{"type":"v2.core.event_destination.ping"}`),
	}
	for _, scheme := range sender.Schemes() {
		s := newSender(t, scheme, standardKey, "*")
		for owner, r := range pings {
			assert.Equal(t, owner == scheme, read(t, s, r).Ping, "a ping of %s under %s", owner, scheme)
		}
		d := read(t, s, request(challenge))
		assert.False(t, d.Ping)
		if scheme == core.SchemeMonday {
			assert.JSONEq(t, challenge, string(d.Answer))
		} else {
			assert.Nil(t, d.Answer, scheme)
		}
		assert.Nil(t, read(t, s, request(`{"challenge":"k9","event":{}}`)).Answer, scheme)
	}
}

func TestCredentialsAreRemoved(t *testing.T) {
	r := request("", "Authorization", "Basic eDp5", "Cookie", "a=b", "X-Gitlab-Token", "another", "X-Hub-Signature", "sha1=00",
		"X-Original-URI", "/hooks/1?token="+secret+"&env=prod", "Accept", "a", "Accept", "b", "X-Name", "caf\xe9")
	d := read(t, newSender(t, core.SchemeMonday, secret), withQuery(t, r, "token="+secret+"&Token=x&env=prod&copy="+secret+"&"+secret))
	assert.Equal(t, map[string]string{
		"x-original-uri": "/hooks/1?token=[redacted]&env=prod", "accept": "a, b", "x-name": "caf\uFFFD",
	}, d.Headers)
	assert.Equal(t, map[string]string{"env": "prod", "copy": core.Redacted, core.Redacted: ""}, d.Query)
	assert.Equal(t, "a=b", r.Header.Get("Cookie"), "the request is left alone")
}

func FuzzRead(f *testing.F) {
	for _, c := range bodies {
		f.Add(c.contentType, c.sent, "")
	}
	f.Add(jsonType, `{"a":[{"b":"`+secret+`"}],"challenge":"\u0077hsec_example"}`, secret)
	f.Add(formType, "a="+secret, "%77")
	s := newSender(f, core.SchemeMonday, secret, "a.*.b", "*.0", "s")
	f.Fuzz(func(t *testing.T, contentType, body, extra string) {
		r := request(body, "Content-Type", contentType, "Idempotency-Key", extra)
		r.Query = url.Values{extra: {extra}}
		d, err := s.Read(r)
		if err != nil {
			require.NotContains(t, err.Error(), secret)
			if contentType == jsonType && json.Valid(r.Body) {
				require.ErrorContains(t, err, "levels deep")
			}
			return
		}
		texts := []string{d.ID, d.Body, string(d.Answer), d.Headers["content-type"], d.Headers["idempotency-key"]}
		for name, value := range d.Query {
			texts = append(texts, name, value)
		}
		for _, text := range texts {
			require.True(t, utf8.ValidString(text))
			require.NotContains(t, text, "\x00")
			require.NotContains(t, text, secret)
		}
		require.LessOrEqual(t, len(d.ID), sender.MaxIDBytes)
		require.True(t, !d.JSON || json.Valid([]byte(d.Body)), d.Body)
	})
}
