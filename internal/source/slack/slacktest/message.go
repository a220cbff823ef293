package slacktest

import (
	"cmp"
	"fmt"
	"maps"
)

// Mention starts the text of a message that mentions the bot.
const Mention = "<@" + BotUser + "> "

// Message is a message in a channel. Text is in Slack's own form, with & < > escaped.
type Message struct {
	// Channel defaults to Ops, and User to Person.
	Channel, User string
	// Thread is the TS of the message that it answers.
	Thread string
	Text   string
	Files  []File
	// TS is set by Write.
	TS string
}

// File is an attachment.
type File struct {
	Name     string `json:"name"`
	MimeType string `json:"mimetype"`
	Size     int    `json:"size"`
	URL      string `json:"url_private"`
}

// Event is what Slack sends about a message, or about anything else.
type Event struct {
	ID     string
	Fields map[string]any
	// Retry counts the attempts before this one.
	Retry int
}

// Upload stores a file that only the bot token can fetch.
func (s *Server) Upload(name, mimeType string, data []byte) (file File) {
	s.update(func() {
		id := s.newID("F")
		s.files[id], file = data, File{name, mimeType, len(data), s.server.URL + "/files/" + id}
	})
	return file
}

// Write puts a message into its channel. It sends no event.
func (s *Server) Write(m Message) Message {
	s.update(func() { m = s.write(m) })
	return m
}

func (s *Server) write(m Message) Message {
	m.Channel, m.User, m.TS = cmp.Or(m.Channel, Ops), cmp.Or(m.User, Person), s.newID("1700000000.")
	s.history = append(s.history, m)
	return m
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

func (m Message) fields(kind string) object {
	fields := object{"type": kind, "channel": m.Channel, "user": m.User, "text": m.Text, "ts": m.TS, "event_ts": m.TS}
	if m.Thread != "" {
		fields["thread_ts"] = m.Thread
	}
	if m.Files != nil {
		fields["files"] = m.Files
	}
	return fields
}

// Event makes an app_mention about a message, with a new id. Changes replace or add fields.
func (s *Server) Event(m Message, changes map[string]any) Event {
	e := Event{Fields: m.fields("app_mention")}
	maps.Copy(e.Fields, changes)
	s.update(func() { e.ID = s.newID("Ev") })
	return e
}

func (e Event) envelope() object {
	return object{"type": "event_callback", "token": "the-verification-token", "team_id": "T0ACME", "api_app_id": "A0APP", "event_id": e.ID, "event": e.Fields}
}
