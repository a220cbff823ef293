package server_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/source/slack/slacktest"
)

// signed sends a delivery as a scheme's sender would: with its proof, and its id in the sender's own place.
func (h *harness) signed(scheme string, door apitest.Connector, id string, now time.Time) apitest.Response {
	url, stamp := door.URL, fmt.Sprint(now.Unix())
	body := map[string]string{
		"MONDAY": `{"event":{"triggerUuid":"` + id + `"}}`, "STRIPE": `{"id":"` + id + `"}`, "PAGERDUTY": `{"event":{"id":"` + id + `"}}`,
		"SLACK": fmt.Sprintf(`{"type":"event_callback","event":{"type":"app_mention","user":"U0BOB","text":"Hi","channel":%q,"ts":"1.00000%s"}}`,
			slacktest.Ops, id[len(id)-1:]),
	}[scheme]
	if body == "" {
		body = fmt.Sprintf(`{"webhookTimestamp":%d}`, now.UnixMilli())
	}
	mac := func(key, lead string) []byte {
		sum := hmac.New(sha256.New, []byte(key))
		sum.Write([]byte(lead + body))
		return sum.Sum(nil)
	}
	standard := func(prefix string) []string {
		// Other schemes' secrets are no keys, and their senders make no use of this.
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(door.Secret, "whsec_"))
		sum := base64.StdEncoding.EncodeToString(mac(string(key), id+"."+stamp+"."))
		return []string{prefix + "-id", id, prefix + "-timestamp", stamp, prefix + "-signature", "v1," + sum}
	}
	sum := hex.EncodeToString(mac(door.Secret, ""))
	headers, known := map[string][]string{
		"TOKEN":             {"X-Webhook-Secret", door.Secret, "Idempotency-Key", id},
		"HMAC_SHA256":       {"X-Hub-Signature-256", sum, "Idempotency-Key", id},
		"GITLAB":            {"X-Gitlab-Token", door.Secret, "Idempotency-Key", id},
		"GITHUB":            {"X-Hub-Signature-256", "sha256=" + sum, "X-GitHub-Delivery", id},
		"MONDAY":            {},
		"STANDARD_WEBHOOKS": standard("webhook"),
		"STRIPE":            {"Stripe-Signature", fmt.Sprintf("t=%s,v1=%x", stamp, mac(door.Secret, stamp+"."))},
		"SVIX":              standard("svix"),
		"LINEAR":            {"Linear-Signature", sum, "Linear-Delivery", id},
		"SENTRY":            {"Sentry-Hook-Signature", sum, "Request-ID", id},
		"SHOPIFY":           {"X-Shopify-Hmac-SHA256", base64.StdEncoding.EncodeToString(mac(door.Secret, "")), "X-Shopify-Webhook-Id", id},
		"PAGERDUTY":         {"X-PagerDuty-Signature", "v1=" + sum},
		"GRAFANA":           {"X-Grafana-Alerting-Signature", sum, "Idempotency-Key", id},
		"ALERTMANAGER":      {"Authorization", "Bearer " + door.Secret, "Idempotency-Key", id},
		"JIRA":              {"X-Hub-Signature", "sha256=" + sum, "X-Atlassian-Webhook-Identifier", id},
		"BITBUCKET":         {"X-Hub-Signature", "sha256=" + sum, "X-Request-UUID", id},
		"SLACK":             slacktest.Signature(door.Secret, body, now),
	}[scheme]
	require.True(h.t, known, "this test cannot sign for %s yet", scheme)
	if scheme == "MONDAY" {
		url += "?token=" + door.Secret
	}
	return h.Send(http.MethodPost, url, body, headers...)
}

// rotate gives the connector with its new secret.
func (h *harness) rotate(door apitest.Connector, arguments string) apitest.Connector {
	door.Secret = h.do(`mutation { rotate_connector_secret(id: %s %s) { secret } }`, door.ID, arguments).Get("secret").String()
	return door
}

func TestEverySchemeTakesADeliveryOnceAndOverlapsItsSecrets(t *testing.T) {
	clock := newClock()
	w := startSlack(t, false, clock.use)
	h := w.harness
	agent, schemes := h.dryAgent(), schema.Types["SignatureScheme"].EnumValues
	for _, scheme := range schemes {
		old := apitest.Connector{ID: w.door.ID, URL: w.hookURL(), Secret: slacktest.SigningSecret}
		if scheme.Name != "SLACK" {
			old = h.Connector(scheme.Name)
		}
		h.route(old, agent, vars{})
		send := func(door apitest.Connector, id string) apitest.Response {
			return h.signed(scheme.Name, door, id, clock.Now())
		}
		expect := func(outcome string, door apitest.Connector, id string) {
			assert.Equal(t, []string{outcome}, outcomes(h.event(send(door, id))), "%s, delivery %s", scheme.Name, id)
		}
		expect("STARTED", old, "d-1")
		expect("DUPLICATE", old, "d-1")

		fresh := h.rotate(old, "overlap_seconds: 2")
		expect("DUPLICATE", fresh, "d-1")
		expect("STARTED", old, "d-2")
		clock.Advance(2 * time.Second)
		late := send(old, "d-3")
		assert.Equal(t, http.StatusUnauthorized, late.Status, scheme.Name)
		assert.Contains(t, late.Body, "old secret, which ended at "+clock.Now().Format(time.RFC3339))
		expect("STARTED", fresh, "d-3")
	}
	assert.Equal(t, 3*len(schemes), h.sessionCount())
}

func TestHowLongAnOldSecretWorks(t *testing.T) {
	clock := newClock()
	h := start(t, clock.use)
	works := func(door apitest.Connector) bool { return h.post(door, "", `{}`).Status == http.StatusOK }
	until := func() string { return h.do(`{ connectors { old_secret_until } }`).Get("0.old_secret_until").String() }
	first := h.Connector("TOKEN")
	assert.Empty(t, until())

	second := h.rotate(first, "")
	h.restart()
	clock.Advance(time.Minute)
	h.rotate(second, fmt.Sprintf("secret: %q", second.Secret))
	assert.Equal(t, "2030-01-07T09:00:00Z", until(), "a repeated request keeps the overlap as it is")
	assert.True(t, works(first))
	assert.False(t, works(apitest.Connector{ID: first.ID, Secret: "neither"}))

	third := h.rotate(second, "")
	assert.Equal(t, []bool{false, true, true}, []bool{works(first), works(second), works(third)})
	h.rotate(third, fmt.Sprintf("secret: %q, overlap_seconds: 0", third.Secret))
	assert.Equal(t, []bool{false, true}, []bool{works(second), works(third)})
	assert.Empty(t, until())

	for _, seconds := range []int{-1, 604801} {
		assert.Contains(t, h.fail(invalid, `mutation { rotate_connector_secret(id: 1, overlap_seconds: %d) { id } }`, seconds), "from 0 to 604800")
	}
	assert.True(t, works(third))
}

func TestBothSecretsStayOutOfWhatIsStored(t *testing.T) {
	h := start(t)
	const short, long = "correct-horse", "correct-horse-battery"
	for _, secrets := range [][2]string{{short, long}, {long, short}, {short, "another-battery"}} {
		old := h.rotate(h.Connector("TOKEN"), fmt.Sprintf("secret: %q", secrets[0]))
		both := secrets[0] + "/" + secrets[1]
		for _, door := range []apitest.Connector{old, h.rotate(old, fmt.Sprintf("secret: %q", secrets[1]))} {
			event := h.event(h.post(door, "/"+both+"?echo="+both, `"`+both+`"`, "X-Echo", both))
			assert.JSONEq(t, `["/[redacted]/[redacted]", "[redacted]/[redacted]", "[redacted]/[redacted]", "\"[redacted]/[redacted]\""]`,
				event.Get("[path,query.echo,headers.x-echo,body]").Raw)
		}
	}
	h.stop()
	assert.NotRegexp(t, "horse|battery", h.stored()+h.log.String())
}
