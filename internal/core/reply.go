package core

// ReplyState is where a reply stands.
type ReplyState string

// The states of a reply.
const (
	ReplyPending ReplyState = "PENDING"
	ReplySent    ReplyState = "SENT"
	ReplyFailed  ReplyState = "FAILED"
	ReplySkipped ReplyState = "SKIPPED"
)

// Reply carries a run's answer to where its trigger says.
type Reply struct {
	ID      ID
	RunID   ID
	AgentID ID
	NodeID  ID
	// A message about an alert has these in place of a run. Closing tells of the alert's end.
	AlertID        ID
	AlertChannelID ID
	Closing        bool
	// DeliveryID is the same on every attempt, so that the receiver can drop a repeat.
	DeliveryID string
	State      ReplyState
	// Round grows when a person sends the reply again, which retires the earlier round's job.
	Round         int
	Attempts      int
	CreatedAt     Time
	NextAttemptAt Time
	SentAt        Time
	// Posted counts the messages of a long answer that have reached Target.
	Posted int
	// Target names where the last attempt went.
	Target string
	Reason string
}
