package core

// AlertKind says what an alert is about.
type AlertKind string

// The kinds of alert.
const (
	AlertHeldWork       AlertKind = "HELD_WORK"
	AlertApproval       AlertKind = "APPROVAL"
	AlertRateLimit      AlertKind = "RATE_LIMIT"
	AlertFailedRuns     AlertKind = "FAILED_RUNS"
	AlertBreaker        AlertKind = "BREAKER"
	AlertFailedReplies  AlertKind = "FAILED_REPLIES"
	AlertTemplateErrors AlertKind = "TEMPLATE_ERRORS"
	AlertBadSignatures  AlertKind = "BAD_SIGNATURES"
	AlertConnectorDown  AlertKind = "CONNECTOR_DOWN"
	AlertSilence        AlertKind = "SILENCE"
)

// Alert is one incident: something that needs a person, from when it began until it is over.
type Alert struct {
	ID ID
	// Key names what is wrong. At most one open alert has it.
	Key         string
	Kind        AlertKind
	AgentID     ID
	NodeID      ID
	ConnectorID ID
	OpenedAt    Time
	// SentAt is when it was told to the channels.
	SentAt Time
	// KeepUntil keeps an alert that has come back from ending and returning over and over.
	KeepUntil Time
	ClosedAt  Time
	Text      string
}

// AlertChannel is where alerts go: a URL with its signing secret, or a Slack channel.
type AlertChannel struct {
	ID          ID
	Name        string
	URL         string
	Secret      Secret `gorm:"serializer:sealed"`
	ConnectorID ID
	Channel     string
	CreatedAt   Time
}

// AuditEntry says which token changed what.
type AuditEntry struct {
	ID        ID
	CreatedAt Time
	TokenID   ID
	TokenName string
	Operation string
	// Changed names the stored things, such as "agent 3".
	Changed   []string `gorm:"serializer:json"`
	Arguments JSON
}
