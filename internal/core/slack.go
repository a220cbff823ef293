package core

import (
	"cmp"
	"path"
)

// SlackApp is what a SLACK connector needs to act as its bot.
type SlackApp struct {
	BotToken Secret `gorm:"serializer:sealed"`
	// AppToken selects Socket Mode.
	AppToken Secret `gorm:"serializer:sealed"`
	// APIURL ends in a slash. Empty is Slack's own.
	APIURL string `gorm:"column:api_url"`
	// BotUserID, BotName and Team are what Slack said of BotToken when it was saved.
	BotUserID string
	BotName   string
	Team      string
}

// SocketMode reports whether events come over a socket that Rouse opens.
func (a SlackApp) SocketMode() bool { return a.AppToken != "" }

// Place is a channel that a connector can post to, or a thread in one.
type Place struct {
	ConnectorID ID
	// Channel is an id or a name.
	Channel string
	// Thread is the ts of the thread's first message, or empty for the channel itself.
	Thread string
}

// PlacePrefix starts the text of every place.
const PlacePrefix = "slack:"

func (p Place) String() string {
	return PlacePrefix + path.Join(p.ConnectorID.String(), p.Channel, p.Thread)
}

// HealthState says whether a connector can do its work.
type HealthState string

// The states of a connector.
const (
	HealthConnecting HealthState = "CONNECTING"
	HealthConnected  HealthState = "CONNECTED"
	HealthDegraded   HealthState = "DEGRADED"
)

// ConnectorHealth is what the replicas have learnt of a SLACK connector since its tokens were saved.
type ConnectorHealth struct {
	ConnectorID ID `gorm:"primaryKey"`
	SocketMode  bool
	// SocketUntil is a lease that each replica with a live socket renews, so it also ends when they die.
	// At first it is the time that they have to connect.
	SocketUntil Time
	// SocketOpened says that a socket has been open.
	SocketOpened bool
	// Fault is why the bot token has failed its checks since FaultSince.
	Fault         string
	FaultSince    Time
	MissingScopes []string `gorm:"serializer:json"`
	// LastError stays after the trouble has passed.
	LastError   string
	LastErrorAt Time
}

// Status gives the state at an instant. A degraded connector also has a reason, and the time since when.
func (h *ConnectorHealth) Status(now Time) (state HealthState, reason string, since Time) {
	switch {
	case h.Fault != "":
		return HealthDegraded, h.Fault, h.FaultSince
	case h.SocketMode && h.SocketUntil <= now:
		return HealthDegraded, "no socket to Slack is open; the last error was: " + cmp.Or(h.LastError, "none"), h.SocketUntil
	case h.SocketMode && !h.SocketOpened:
		return HealthConnecting, "", 0
	default:
		return HealthConnected, "", 0
	}
}
