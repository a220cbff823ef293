package sender_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/source/webhook/sender"
)

const (
	secret   = "whsec_example"
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

var now = time.Unix(1700000000, 0)

func newSender(t testing.TB, scheme core.Scheme, secret core.Secret, redact ...string) *sender.Sender {
	t.Helper()
	s, err := sender.New(&core.Connector{Scheme: scheme, Secret: secret, Redact: redact})
	require.NoError(t, err)
	return s
}

// request takes headers as name, value, name, value.
func request(body string, headers ...string) *sender.Request {
	r := &sender.Request{Header: http.Header{}, Body: []byte(body), Now: now}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func read(t testing.TB, s *sender.Sender, r *sender.Request) *sender.Delivery {
	t.Helper()
	d, err := s.Read(r)
	require.NoError(t, err)
	return d
}

func TestNewRefuses(t *testing.T) {
	paths := func(paths ...string) core.Connector { return core.Connector{Secret: secret, Redact: paths} }
	for _, c := range []struct {
		connector   core.Connector
		field, says string
	}{
		{core.Connector{Scheme: "GITEA", Secret: secret}, "scheme", "GITLAB"},
		{core.Connector{Secret: " \n"}, "secret", "blank"},
		{core.Connector{Secret: secret + "\nmore"}, "secret", "line break"},
		{core.Connector{Secret: secret + "\u200b"}, "secret", "invisible"},
		{core.Connector{Secret: core.Secret(strings.Repeat("x", 1025))}, "secret", "1024"},
		{core.Connector{Scheme: core.SchemeSvix, Secret: secret}, "secret", "base64"},
		{core.Connector{Scheme: core.SchemeStandardWebhooks, Secret: "whsec_"}, "secret", "base64"},
		{core.Connector{Scheme: core.SchemeGitHub, Secret: secret, Header: "X-Key"}, "header", "HMAC_SHA256"},
		{core.Connector{Secret: secret, Header: "X-Key: " + secret}, "header", "name alone"},
		{core.Connector{Secret: secret, Header: secret}, "header", "same as the secret"},
		{core.Connector{Secret: secret, Header: "content-type"}, "header", "another meaning"},
		{paths(""), "redact", "empty step"},
		{paths("a..b"), "redact", "empty step"},
		{paths("a."), "redact", "empty step"},
		{paths(`a\`), "redact", "backslash"},
		{paths("body"), "redact", "whole body"},
		{paths("headers.x-key"), "redact", "only the body"},
		{paths("items[*].key"), "redact", "variables.*.value"},
		{paths("items[0].key"), "redact", "plain path"},
		{paths("$.key"), "redact", "plain path"},
		{paths("items.#.key"), "redact", "plain path"},
		{paths("/items/0"), "redact", "plain path"},
		{paths("pass*"), "redact", "plain path"},
		{paths("a.b, c.d"), "redact", "one path"},
		{paths(strings.Repeat("a.", 300) + "a"), "redact", "512"},
		{paths(make([]string, sender.MaxRedactPaths+1)...), "redact", "64"},
	} {
		t.Run(c.field+" "+c.says, func(t *testing.T) {
			_, err := sender.New(&c.connector)
			var invalid *core.Error
			require.ErrorAs(t, err, &invalid)
			assert.Equal(t, core.CodeInvalid, invalid.Code)
			assert.Equal(t, c.field, invalid.Field)
			assert.Contains(t, invalid.Message, c.says)
			assert.NotContains(t, invalid.Message, secret)
		})
	}
}

func TestGeneratedSecretsAndDefaultsSuitTheirScheme(t *testing.T) {
	for _, scheme := range sender.Schemes() {
		generated := sender.NewSecret(scheme)
		assert.NotEqual(t, string(generated), string(sender.NewSecret(scheme)))
		s := newSender(t, scheme, generated, sender.DefaultRedactions(scheme)...)
		assert.Equal(t, string(scheme)+" sender", fmt.Sprintf("%+v", s))
	}
	assert.Regexp(t, `^[0-9a-f]{64}$`, string(sender.NewSecret(core.SchemeMonday)), "must fit in a URL unescaped")
	assert.Regexp(t, `^whsec_[A-Za-z0-9+/]{43}=$`, string(sender.NewSecret(core.SchemeGitLab)), "must serve as a signing token")
}
