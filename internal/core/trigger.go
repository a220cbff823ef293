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
	// NextFireAt is a schedule's earliest tick that has no decision yet.
	NextFireAt Time
	// ReplyURL receives the answers of the trigger's runs, signed with ReplySecret.
	ReplyURL    string
	ReplySecret Secret `gorm:"serializer:sealed"`
	CreatedAt   Time
	// ReplyChannel, of the SLACK connector ReplyConnectorID, receives them in place of a URL.
	ReplyConnectorID ID
	ReplyChannel     string
}
