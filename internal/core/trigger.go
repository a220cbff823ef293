package core

// Trigger says when an agent runs. Its ID is the API's node_id, and its Type the block_reference_id.
// One that hangs on a connector is a route.
type Trigger struct {
	ID          ID
	AgentID     ID
	JobID       ID
	Type        string
	Fields      map[string]string `gorm:"serializer:json"`
	ConnectorID ID
	Paused      bool
	// Name is what a manifest calls it. One that the API made has none.
	Name string
	// NextFireAt is a schedule's earliest tick that has no decision yet.
	NextFireAt Time
	// ReplyURL receives the answers of the trigger's runs, signed with ReplySecret.
	ReplyURL    string
	ReplySecret Secret `gorm:"serializer:sealed"`
	// ReplyChannel, of the SLACK connector ReplyConnectorID, receives them in place of a URL.
	ReplyConnectorID ID
	ReplyChannel     string
	RevisionID       ID

	// Failures counts its latest runs that failed.
	Failures    int
	LastFailure string
	// RetryAt is set while it has paused itself, for TripReason. Trials counts the waits since.
	RetryAt    Time
	TripReason string
	Trials     int
	// Silence past these times raises an alert.
	EventDueAt Time
	RunDueAt   Time

	CreatedAt Time
}

// ResetBreaker forgets the trigger's failures.
func (t *Trigger) ResetBreaker() {
	t.Failures, t.LastFailure, t.RetryAt, t.TripReason, t.Trials = 0, "", 0, "", 0
}

// Revision is a trigger's fields at one time. It never changes, so that old decisions can be explained.
type Revision struct {
	ID     ID
	Type   string
	Fields map[string]string `gorm:"serializer:json"`
}
