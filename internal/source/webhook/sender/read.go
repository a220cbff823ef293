package sender

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const idempotencyKey = "Idempotency-Key"

// MaxIDBytes is the length of the longest Delivery.ID.
const MaxIDBytes = 128

// Delivery is a request made safe to store and show: all its text is valid UTF-8 without NUL,
// and holds no credentials.
type Delivery struct {
	// ID is the same on every attempt at one delivery, or "" if the sender gives none.
	ID   string
	Body string
	// JSON says that Body is valid JSON, nested no deeper than core.MaxDepth.
	JSON bool
	// Headers has lower-case names. Here and in Query, repeated values are joined by ", ".
	Headers map[string]string
	Query   map[string]string
	// Ping marks the sender's test of the hook, which should open no session.
	Ping bool
	// Answer is the JSON that answers a handshake, else nil.
	Answer []byte
}

// field is a place in a request: a header, or else a path into a JSON body.
type field struct{ header, path string }

func (f field) value(header http.Header, b body) string {
	if f.header != "" {
		return strings.TrimSpace(header.Get(f.header))
	}
	if f.path == "" || !b.json {
		return ""
	}
	found := gjson.Get(b.text, f.path)
	if found.Type == gjson.Number {
		return found.Raw
	}
	return found.Str
}

// Read turns a verified request into a Delivery. An error is the sender's mistake, and safe to show it.
func (s *Sender) Read(r *Request) (*Delivery, error) {
	s = s.reader(r.Now)
	b, err := readBody(r.Header.Get("Content-Type"), r.Body)
	if err != nil {
		return nil, err
	}
	// The id, the ping and the handshake come from the body as sent, so that no redact path hides them.
	d := &Delivery{
		ID:      s.deliveryID(r.Header, b),
		JSON:    b.json,
		Headers: s.safeHeaders(r.Header),
		Query:   s.safeQuery(r.Query),
		Ping:    s.scheme.pingValue != "" && s.scheme.pingField.value(r.Header, b) == s.scheme.pingValue,
	}
	if !b.json {
		d.Body = s.scrubber.scrub(b.text)
		return d, nil
	}
	d.Body = redactJSON(b.text, s.paths, s.scrubber)
	if s.scheme.challenges && gjson.Get(b.text, "challenge").Exists() && !gjson.Get(b.text, "event").Exists() &&
		gjson.Get(b.text, "type").Str == s.scheme.challengeType {
		d.Answer = []byte(redactJSON(b.text, nil, s.scrubber))
	}
	return d, nil
}

func (s *Sender) deliveryID(header http.Header, b body) string {
	for _, f := range s.scheme.ids {
		if id := f.value(header, b); id != "" {
			return s.safeID(id)
		}
	}
	return s.safeID(field{header: idempotencyKey}.value(header, b))
}

// safeID hashes an id that cannot be stored as it is, which keeps different ids different.
func (s *Sender) safeID(id string) string {
	if len(id) <= MaxIDBytes && s.safeText(id) == id {
		return strings.Clone(id) // a slice of the body would keep all of it in memory
	}
	sum := sha256.Sum256([]byte(id))
	return "sha256:" + hex.EncodeToString(sum[:])
}
