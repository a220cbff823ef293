package sender

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"slices"

	"rouse/internal/core"
)

// scheme is all that sets one kind of sender apart. Header names are in Go's canonical
// case, which is looked up without allocating.
type scheme struct {
	name core.Scheme
	// proofs are alternatives: one that holds is enough.
	proofs []proof
	// movable lets a connector name another header for the first proof.
	movable bool
	key     keyForm
	// ids are tried in order, before Idempotency-Key.
	ids []field
	// A request is a ping when pingField holds pingValue.
	pingField field
	pingValue string
	// challenges says that the sender tests a new URL with {"challenge": …}.
	challenges bool
	// challengeType is the type that such a body names. monday.com's names none.
	challengeType string
	redact        []string
}

// keyForm says whether a secret is a Standard Webhooks key: keyPrefix, then base64.
type keyForm int

const (
	keyNever keyForm = iota
	keyOptional
	keyRequired
)

const keyPrefix = "whsec_"

var (
	bareHex     = digest{decode: hex.DecodeString, form: "<hex>"}
	labelledHex = digest{label: "sha256=", decode: hex.DecodeString, form: "sha256=<hex>"}
	eitherHex   = digest{label: "sha256=", labelOptional: true, decode: hex.DecodeString, form: "<hex> or sha256=<hex>"}
	versionHex  = digest{label: "v1=", decode: hex.DecodeString, form: "v1=<hex>"}
	slackHex    = digest{label: "v0=", decode: hex.DecodeString, form: "v0=<hex>"}
	bareBase64  = digest{decode: base64.StdEncoding.DecodeString, form: "<base64>"}
)

var schemes = []scheme{
	{
		name:    core.SchemeToken,
		proofs:  []proof{{header: "X-Webhook-Secret", check: checkToken}, {header: authorization, check: checkBearer}},
		movable: true,
	},
	{
		name:    core.SchemeHMACSHA256,
		proofs:  []proof{{header: "X-Hub-Signature-256", check: eitherHex.checkBody}},
		movable: true,
	},
	{
		name:   core.SchemeGitLab,
		proofs: []proof{{header: "X-Gitlab-Token", check: checkToken}, standardProof("Webhook-")},
		key:    keyOptional,
		ids:    []field{{header: "Webhook-Id"}},
		redact: []string{"object_attributes.variables.*.value"},
	},
	{
		name:      core.SchemeGitHub,
		proofs:    []proof{{header: "X-Hub-Signature-256", check: labelledHex.checkBody}},
		ids:       []field{{header: "X-Github-Delivery"}},
		pingField: field{header: "X-Github-Event"},
		pingValue: "ping",
	},
	{
		name:       core.SchemeMonday,
		proofs:     []proof{{check: checkURLToken}, {header: authorization, check: checkJWT}},
		ids:        []field{{path: "event.triggerUuid"}},
		challenges: true,
	},
	{
		name:   core.SchemeStandardWebhooks,
		proofs: []proof{standardProof("Webhook-")},
		key:    keyRequired,
		ids:    []field{{header: "Webhook-Id"}},
	},
	{
		name:      core.SchemeStripe,
		proofs:    []proof{{header: "Stripe-Signature", check: checkStripe}},
		ids:       []field{{path: "id"}},
		pingField: field{path: "type"},
		pingValue: "v2.core.event_destination.ping",
	},
	{
		name:   core.SchemeSvix,
		proofs: []proof{standardProof("Svix-")},
		key:    keyRequired,
		ids:    []field{{header: "Svix-Id"}},
	},
	{
		name:   core.SchemeLinear,
		proofs: []proof{{header: "Linear-Signature", check: checkLinear}},
		ids:    []field{{header: "Linear-Delivery"}},
	},
	{
		name:   core.SchemeSentry,
		proofs: []proof{{header: "Sentry-Hook-Signature", check: bareHex.checkBody}},
		ids:    []field{{header: "Request-Id"}},
	},
	{
		name:   core.SchemeShopify,
		proofs: []proof{{header: "X-Shopify-Hmac-Sha256", check: bareBase64.checkBody}},
		ids:    []field{{header: "X-Shopify-Webhook-Id"}},
	},
	{
		name:      core.SchemePagerDuty,
		proofs:    []proof{{header: "X-Pagerduty-Signature", check: versionHex.checkBody}},
		ids:       []field{{header: "X-Webhook-Id"}, {path: "event.id"}},
		pingField: field{path: "event.event_type"},
		pingValue: "pagey.ping",
	},
	{
		name:   core.SchemeGrafana,
		proofs: []proof{{header: "X-Grafana-Alerting-Signature", check: checkGrafana}},
	},
	{
		name:   core.SchemeAlertmanager,
		proofs: []proof{{header: authorization, check: checkBearerOrBasic}},
	},
	{
		name:   core.SchemeJira,
		proofs: []proof{{header: "X-Hub-Signature", check: labelledHex.checkBody}},
		ids:    []field{{header: "X-Atlassian-Webhook-Identifier"}},
	},
	{
		name:      core.SchemeBitbucket,
		proofs:    []proof{{header: "X-Hub-Signature", check: labelledHex.checkBody}},
		ids:       []field{{header: "X-Request-Uuid"}},
		pingField: field{header: "X-Event-Key"},
		pingValue: "diagnostics:ping",
	},
	{
		name:          core.SchemeSlack,
		proofs:        []proof{{header: "X-Slack-Signature", check: checkSlack}},
		ids:           []field{{path: "event_id"}},
		challenges:    true,
		challengeType: "url_verification",
		redact:        []string{"token"},
	},
}

// lookup gives the named scheme, or one without a name. No name means TOKEN.
func lookup(name core.Scheme) scheme {
	if name == "" {
		name = core.SchemeToken
	}
	if i := slices.IndexFunc(schemes, func(s scheme) bool { return s.name == name }); i >= 0 {
		return schemes[i]
	}
	return scheme{}
}

// Schemes lists every scheme, the default first.
func Schemes() []core.Scheme {
	names := make([]core.Scheme, len(schemes))
	for i := range schemes {
		names[i] = schemes[i].name
	}
	return names
}

// NewSecret makes a random secret of 256 bits in the form that the scheme needs.
func NewSecret(name core.Scheme) core.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	if lookup(name).key == keyNever {
		return core.Secret(hex.EncodeToString(key))
	}
	return core.Secret(keyPrefix + base64.StdEncoding.EncodeToString(key))
}

// DefaultRedactions gives the redact paths for a new connector that names none.
// New does not add them, so that a connector can do without.
func DefaultRedactions(name core.Scheme) []string {
	return slices.Clone(lookup(name).redact)
}
