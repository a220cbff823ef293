package sender_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/source/webhook/sender"
)

// Published by GitHub, Atlassian and Standard Webhooks.
const (
	everybody     = "It's a Secret to Everybody"
	githubSum     = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	atlassianSum  = "sha256=a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9"
	standardKey   = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	standardSum   = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
	standardStamp = 1614265330
)

// Digests of smallBody under secret, at now where a time is signed.
const (
	smallBody  = `{"a":1}`
	bodySum    = "ec4573c129173a6d5e9bde37f0df362172140729466c5c526c2a4c7ecaf93aa9"
	shopifySum = "7EVzwSkXOm1em9438N82IXIUBylGbFxSbCpMfsr5Oqk="
	stripeSum  = "3500e4cbdbe983dfd06e403872463b7fdd63367811622e0b0ff04bf7aa1f839f"
	grafanaSum = "fb6b18885b92b43b9f8338ae958e82c9fd9a751e959da0cd6adc3e2cb56dc9e9"
)

func hexHMAC(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return hex.EncodeToString(mac.Sum(nil))
}

func standardRequest(prefix string) *sender.Request {
	r := request(`{"test": 2432232314}`, prefix+"-id", "msg_p5jXN8AQM9LWM0D4loKWxJek",
		prefix+"-timestamp", "1614265330", prefix+"-signature", "v1a,AAAA v1,AAAA "+standardSum)
	r.Now = time.Unix(standardStamp, 0)
	return r
}

func withQuery(t *testing.T, r *sender.Request, query string) *sender.Request {
	t.Helper()
	var err error
	r.Query, err = url.ParseQuery(query)
	require.NoError(t, err)
	return r
}

func signJWT(t *testing.T, method jwt.SigningMethod, key any, expires time.Time) string {
	t.Helper()
	token, err := jwt.NewWithClaims(method, jwt.MapClaims{"accountId": 7, "exp": expires.Unix()}).SignedString(key)
	require.NoError(t, err)
	return token
}

// slackRequest is the example that Slack publishes.
func slackRequest() *sender.Request {
	r := request("token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJ"+
		"A&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700"+
		"885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c",
		"X-Slack-Request-Timestamp", "1531420618", "X-Slack-Signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503")
	r.Now = time.Unix(1531420618, 0)
	return r
}

// covers says what a proof vouches for besides the secret.
type covers int

const (
	nothing covers = iota
	theBody
	bodyAndTime
)

func TestEverySchemeAcceptsOnlyItsProof(t *testing.T) {
	mondayJWT := signJWT(t, jwt.SigningMethodHS256, []byte(secret), now.Add(time.Minute))
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+secret))
	var tested []core.Scheme
	for _, c := range []struct {
		scheme  core.Scheme
		secret  core.Secret
		covers  covers
		request *sender.Request
	}{
		{core.SchemeToken, secret, nothing, request("", "X-Webhook-Secret", secret)},
		{core.SchemeToken, " " + secret + "\r\n", nothing, request("", "Authorization", "bearer  "+secret)},
		{core.SchemeToken, secret, nothing, request("", "X-Webhook-Secret", secret, "Authorization", "Basic cHJveHk6eA==")},
		{core.SchemeHMACSHA256, secret, theBody, request(smallBody, "X-Hub-Signature-256", bodySum)},
		{core.SchemeHMACSHA256, secret, theBody, request(smallBody, "X-Hub-Signature-256", strings.ToUpper("sha256="+bodySum))},
		{core.SchemeGitLab, secret, nothing, request("", "X-Gitlab-Token", secret)},
		{core.SchemeGitLab, standardKey, nothing, request("", "X-Gitlab-Token", standardKey)},
		{core.SchemeGitLab, standardKey, bodyAndTime, standardRequest("webhook")},
		{core.SchemeGitHub, everybody, theBody, request("Hello, World!", "X-Hub-Signature-256", githubSum)},
		{core.SchemeMonday, secret, nothing, withQuery(t, request(""), "token="+secret)},
		{core.SchemeMonday, "one+two+three", nothing, withQuery(t, request(""), "token=one+two+three")},
		{core.SchemeMonday, secret, nothing, request("", "Authorization", mondayJWT)},
		{core.SchemeMonday, secret, nothing, request("", "Authorization", "Bearer "+mondayJWT)},
		{core.SchemeStandardWebhooks, standardKey, bodyAndTime, standardRequest("webhook")},
		{core.SchemeSvix, standardKey, bodyAndTime, standardRequest("svix")},
		{core.SchemeStripe, secret, bodyAndTime, request(smallBody, "Stripe-Signature", "t=1700000000,v1="+bodySum+",v1="+stripeSum+",v0=00")},
		{core.SchemeLinear, secret, theBody, request(smallBody, "Linear-Signature", bodySum)},
		{core.SchemeSentry, secret, theBody, request(smallBody, "Sentry-Hook-Signature", bodySum)},
		{core.SchemeShopify, secret, theBody, request(smallBody, "X-Shopify-Hmac-SHA256", shopifySum)},
		{core.SchemePagerDuty, secret, theBody, request(smallBody, "X-PagerDuty-Signature", "v1="+stripeSum+", v1="+bodySum)},
		{core.SchemeGrafana, secret, theBody, request(smallBody, "X-Grafana-Alerting-Signature", bodySum)},
		{core.SchemeGrafana, secret, bodyAndTime, request(smallBody, "X-Grafana-Alerting-Signature", grafanaSum, "X-Grafana-Alerting-Timestamp", "1700000000")},
		{core.SchemeAlertmanager, secret, nothing, request("", "Authorization", "Bearer "+secret)},
		{core.SchemeAlertmanager, secret, nothing, request("", "Authorization", basic)},
		{core.SchemeJira, everybody, theBody, request("Hello World!", "X-Hub-Signature", atlassianSum)},
		{core.SchemeBitbucket, everybody, theBody, request("Hello World!", "X-Hub-Signature", atlassianSum)},
		{core.SchemeSlack, "8f742231b10e8888abcd99yyyzzz85a5", bodyAndTime, slackRequest()},
	} {
		tested = append(tested, c.scheme)
		t.Run(string(c.scheme), func(t *testing.T) {
			s := newSender(t, c.scheme, c.secret)
			require.NoError(t, s.Verify(c.request))
			require.ErrorContains(t, s.Verify(request(string(c.request.Body))), "the request has no ")

			err := newSender(t, c.scheme, sender.NewSecret(c.scheme)).Verify(c.request)
			require.Error(t, err)
			for name := range c.request.Header {
				assert.NotContains(t, err.Error(), c.request.Header.Get(name))
			}

			changed := *c.request
			changed.Body = []byte(string(changed.Body) + "\n")
			assert.Equal(t, c.covers >= theBody, s.Verify(&changed) != nil, "a changed body")

			if c.covers == bodyAndTime {
				at := func(shift time.Duration) error {
					shifted := *c.request
					shifted.Now = shifted.Now.Add(shift)
					return s.Verify(&shifted)
				}
				assert.NoError(t, at(300*time.Second))
				assert.NoError(t, at(-300*time.Second))
				assert.ErrorContains(t, at(301*time.Second), "stale timestamp, 5m1s old")
				assert.ErrorContains(t, at(-301*time.Second), "5m1s in the future")
			}
		})
	}
	assert.Subset(t, tested, sender.Schemes())
}

func TestReasons(t *testing.T) {
	without := func(header string) *sender.Request {
		r := standardRequest("webhook")
		r.Header.Del(header)
		return r
	}
	bearing := func(value string) *sender.Request { return request("", "Authorization", value) }
	stripe := func(value string) *sender.Request { return request(smallBody, "Stripe-Signature", value) }
	for _, c := range []struct {
		scheme  core.Scheme
		secret  core.Secret
		request *sender.Request
		says    string
	}{
		{core.SchemeToken, secret, request(""), "no X-Webhook-Secret header and no Authorization header"},
		{core.SchemeToken, secret, request("", "X-Gitlab-Token", secret), "made for the scheme GITLAB"},
		{core.SchemeToken, secret, withQuery(t, request(""), "token="+secret), "made for the scheme MONDAY"},
		{core.SchemeToken, secret, request("", "X-Webhook-Secret", secret+"x"), "X-Webhook-Secret header does not match"},
		{core.SchemeToken, secret, bearing(secret), "Bearer <secret>"},
		{core.SchemeAlertmanager, secret, bearing("Digest x"), "basic authentication"},
		{core.SchemeGitHub, secret, request(smallBody, "X-Hub-Signature-256", bodySum), "sha256=<hex>"},
		{core.SchemeGitHub, secret, request(smallBody, "X-Hub-Signature-256", "sha256="), "sha256=<hex>"},
		{core.SchemeGitHub, secret, request(smallBody, "X-Hub-Signature-256", "sha256="+bodySum[:32]), "sha256=<hex>"},
		{core.SchemeGitLab, secret, standardRequest("webhook"), "needs a signing token"},
		{core.SchemeStandardWebhooks, standardKey, without("webhook-id"), "without the Webhook-Id header"},
		{core.SchemeStandardWebhooks, standardKey, without("webhook-timestamp"), "without the Webhook-Timestamp header"},
		{core.SchemeStripe, secret, stripe("v1=" + stripeSum), "t=<seconds>"},
		{core.SchemeStripe, secret, stripe("t=soon,v1=" + stripeSum), "whole seconds"},
		{core.SchemeStripe, secret, stripe("t=1700000000,v0=" + stripeSum), "v1=<hex>"},
		{core.SchemeStripe, secret, stripe("t=1700000001,t=1700000000,v1=" + stripeSum), "does not match the body"},
		{core.SchemeGrafana, secret, request(smallBody, "X-Grafana-Alerting-Signature", grafanaSum), "X-Grafana-Alerting-Timestamp"},
		{core.SchemeMonday, secret, request(`{"challenge":"k9"}`), "no token parameter"},
		{core.SchemeMonday, secret, bearing(secret), "not a JWT"},
		{core.SchemeMonday, secret, bearing(signJWT(t, jwt.SigningMethodHS256, []byte(secret), now.Add(-time.Second))), "expired"},
		{core.SchemeMonday, secret, bearing(signJWT(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, now.Add(time.Hour))), "not signed by HS256"},
	} {
		t.Run(c.says, func(t *testing.T) {
			err := newSender(t, c.scheme, c.secret).Verify(c.request)
			require.ErrorContains(t, err, c.says)
			assert.NotContains(t, err.Error(), string(c.secret))
		})
	}
}

func TestLinearChecksTheTimeInTheBody(t *testing.T) {
	s := newSender(t, core.SchemeLinear, secret)
	const body = `{"webhookTimestamp":1700000000000}`
	r := request(body, "Linear-Signature", hexHMAC(secret, body))
	r.Now = now.Add(time.Minute)
	require.NoError(t, s.Verify(r))
	r.Now = r.Now.Add(time.Second)
	require.ErrorContains(t, s.Verify(r), "stale timestamp")
}

func TestOwnHeaderTakesThePlaceOfTheSchemes(t *testing.T) {
	for _, c := range []struct {
		scheme       core.Scheme
		usual, proof string
	}{
		{core.SchemeToken, "X-Webhook-Secret", secret},
		{core.SchemeHMACSHA256, "X-Hub-Signature-256", bodySum},
	} {
		s, err := sender.New(&core.Connector{Scheme: c.scheme, Secret: secret, Header: " x-acme-PROOF: "})
		require.NoError(t, err)
		own, usual := request(smallBody, "X-Acme-Proof", c.proof), request(smallBody, c.usual, c.proof)
		require.NoError(t, s.Verify(own))
		assert.Empty(t, read(t, s, own).Headers)
		require.ErrorContains(t, s.Verify(usual), "no X-Acme-Proof header")
		require.NoError(t, newSender(t, c.scheme, secret).Verify(usual), "other connectors keep the usual header")
	}
}

func TestConcurrentUse(t *testing.T) {
	s := newSender(t, core.SchemeGitHub, secret, "a")
	var wg sync.WaitGroup
	for n := range 8 {
		body := `{"a":"` + strings.Repeat("x", n*100) + `"}`
		r := request(body, "X-Hub-Signature-256", "sha256="+hexHMAC(secret, body))
		wg.Go(func() {
			for range 100 {
				assert.NoError(t, s.Verify(r))
				if d, err := s.Read(r); assert.NoError(t, err) {
					assert.JSONEq(t, `{"a":"[redacted]"}`, d.Body)
				}
			}
		})
	}
	wg.Wait()
}
