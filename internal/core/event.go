package core

// Event is something that arrived, or a tick.
type Event struct {
	ID          ID
	Source      RunSource
	ConnectorID ID
	ReceivedAt  Time
	Method      string
	Path        string
	DeliveryID  string
	Headers     JSON
	Query       JSON
	// Channel and Thread say where a mention is answered.
	Channel, Thread string
	// IsJSON says that the body is valid JSON.
	IsJSON bool
	// ReplayOf is the event that a replay repeats.
	ReplayOf ID
	// Size is the body's length in bytes. The body is stored apart, and may be gone.
	Size int
}

// Outcome is what became of an event at one trigger.
type Outcome string

// The outcomes. Only Started and Held open a session.
const (
	Started        Outcome = "STARTED"
	Filtered       Outcome = "FILTERED"
	Duplicate      Outcome = "DUPLICATE"
	NoRoute        Outcome = "NO_ROUTE"
	Paused         Outcome = "PAUSED"
	Held           Outcome = "HELD"
	TemplateError  Outcome = "TEMPLATE_ERROR"
	BadSignature   Outcome = "BAD_SIGNATURE"
	SkippedOverlap Outcome = "SKIPPED_OVERLAP"
	Missed         Outcome = "MISSED"
	Grouped        Outcome = "GROUPED"
	RateLimited    Outcome = "RATE_LIMITED"
)

// Outcomes lists them all.
var Outcomes = []Outcome{Started, Filtered, Duplicate, NoRoute, Paused, Held, TemplateError, BadSignature, SkippedOverlap, Missed, Grouped, RateLimited}

// Takes reports whether a trigger with this outcome has taken the event's work.
func (o Outcome) Takes() bool { return o == Started || o == Held || o == Grouped }

// Decision records an outcome with a reason that a person can act on.
type Decision struct {
	EventID  ID
	Position int
	Outcome  Outcome
	Reason   string
	AgentID  ID
	NodeID   ID
	// RevisionID is the trigger's fields as they were.
	RevisionID ID
	SessionID  ID
	RunID      ID
}
