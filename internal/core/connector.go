package core

// ConnectorKind says what sort of door a connector is.
type ConnectorKind string

// The kinds of connector: an HTTP endpoint, and a Slack bot.
const (
	ConnectorWebhook ConnectorKind = "WEBHOOK"
	ConnectorSlack   ConnectorKind = "SLACK"
)

// Scheme says how a sender proves who it is.
type Scheme string

// The signature schemes.
const (
	SchemeToken            Scheme = "TOKEN"
	SchemeHMACSHA256       Scheme = "HMAC_SHA256"
	SchemeGitLab           Scheme = "GITLAB"
	SchemeGitHub           Scheme = "GITHUB"
	SchemeMonday           Scheme = "MONDAY"
	SchemeStandardWebhooks Scheme = "STANDARD_WEBHOOKS"
	SchemeStripe           Scheme = "STRIPE"
	SchemeSvix             Scheme = "SVIX"
	SchemeLinear           Scheme = "LINEAR"
	SchemeSentry           Scheme = "SENTRY"
	SchemeShopify          Scheme = "SHOPIFY"
	SchemePagerDuty        Scheme = "PAGERDUTY"
	SchemeGrafana          Scheme = "GRAFANA"
	SchemeAlertmanager     Scheme = "ALERTMANAGER"
	SchemeJira             Scheme = "JIRA"
	SchemeBitbucket        Scheme = "BITBUCKET"
	SchemeSlack            Scheme = "SLACK"
)

// DefaultBodyStorageMB is how much of its senders' bodies a connector keeps.
const DefaultBodyStorageMB = 1024

// Connector is a door for events. It decides nothing.
type Connector struct {
	ID     ID
	Name   string
	Kind   ConnectorKind
	Scheme Scheme
	Secret Secret `gorm:"serializer:sealed"`
	// OldSecret is the one that the last rotation replaced. It works before OldSecretUntil.
	OldSecret      Secret `gorm:"serializer:sealed"`
	OldSecretUntil Time
	// Header carries the proof under TOKEN and HMAC_SHA256, in place of the scheme's own.
	Header string
	// Redact lists body paths whose values are never stored; * stands for every item or key.
	Redact        []string `gorm:"serializer:json"`
	BodyStorageMB int
	CreatedAt     Time
	// Slack is empty for a webhook.
	Slack SlackApp `gorm:"embedded;embeddedPrefix:slack_"`
}

// Overlaps reports whether the old secret still works at now.
func (c *Connector) Overlaps(now Time) bool { return now < c.OldSecretUntil }

// Secrets gives those that work at now. The longer comes first, since it may hold the other.
func (c *Connector) Secrets(now Time) []Secret {
	switch {
	case !c.Overlaps(now):
		return []Secret{c.Secret}
	case len(c.OldSecret) > len(c.Secret):
		return []Secret{c.OldSecret, c.Secret}
	default:
		return []Secret{c.Secret, c.OldSecret}
	}
}
