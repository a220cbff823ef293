// Package sender knows how each webhook sender proves itself and how its request is read.
// It does no I/O and reads no clock.
package sender

import (
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/net/http/httpguts"

	"rouse/internal/core"
)

const (
	maxSecretBytes = 1024
	maxHeaderBytes = 128
)

// reservedHeaders mean something to HTTP or to Read, so they cannot carry a proof.
var reservedHeaders = []string{
	"Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Host",
	idempotencyKey, "Transfer-Encoding",
}

// Request is a webhook request as it arrived. Verify and Read neither change nor keep it.
type Request struct {
	Header http.Header
	Query  url.Values
	Body   []byte
	// Now is what signed timestamps are compared with.
	Now time.Time
}

// Sender verifies and reads the requests of one connector. It is safe for concurrent use.
type Sender struct {
	scheme scheme
	// header is the connector's own header for the proof, or "".
	header    string
	secret    []byte
	secretSum [sha256.Size]byte
	// macs holds HMACs keyed with the secret: keying costs two hash blocks and five allocations.
	macs sync.Pool
	// standard is nil unless the secret is a Standard Webhooks key.
	standard *standardwebhooks.Webhook
	scrubber scrubber
	paths    []path
	// old has the secret that this one replaced, which works before oldUntil. It scrubs both.
	old      *Sender
	oldUntil time.Time
}

// New checks a connector's scheme, secret, header and redact paths.
// Space around the secret and the header is ignored.
func New(c *core.Connector) (*Sender, error) {
	s := &Sender{scheme: lookup(c.Scheme)}
	if s.scheme.name == "" {
		return nil, core.Invalid("scheme", "%q is not a scheme; use one of %v", core.Clip(string(c.Scheme), 40), Schemes())
	}
	if err := s.setSecret(strings.TrimSpace(string(c.Secret))); err != nil {
		return nil, err
	}
	if err := s.setHeader(strings.TrimSpace(c.Header)); err != nil {
		return nil, err
	}
	var err error
	if s.paths, err = parsePaths(c.Redact); err != nil {
		return nil, err
	}
	return s, s.setOld(*c)
}

func (s *Sender) setSecret(secret string) error {
	switch {
	case secret == "":
		return core.Invalid("secret", "must not be blank; leave it out to have one generated")
	case len(secret) > maxSecretBytes:
		return core.Invalid("secret", "has %d bytes; the most is %d", len(secret), maxSecretBytes)
	case !utf8.ValidString(secret) || strings.ContainsFunc(secret, invisible):
		return core.Invalid("secret", "holds a line break or an invisible character; give one line of printable text")
	}
	s.secret = []byte(secret)
	s.secretSum = sha256.Sum256(s.secret)
	s.macs.New = func() any { return hmac.New(sha256.New, s.secret) }

	if s.scheme.key == keyRequired || s.scheme.key == keyOptional && strings.HasPrefix(secret, keyPrefix) {
		var err error
		if s.standard, err = standardwebhooks.NewWebhook(secret); err != nil && s.scheme.key == keyRequired {
			return core.Invalid("secret", "%s needs %s followed by base64, as the sender shows it; leave it out to have one generated",
				s.scheme.name, keyPrefix)
		}
	}
	s.scrubber = scrubber{newEraser(secret, s.standard != nil)}
	return nil
}

func invisible(r rune) bool { return !unicode.IsGraphic(r) }

// setHeader never quotes a wrong name, which may be a whole header line with the secret in it.
func (s *Sender) setHeader(name string) error {
	if name == "" {
		return nil
	}
	s.header = http.CanonicalHeaderKey(strings.TrimSuffix(name, ":"))
	switch {
	case !s.scheme.movable:
		return core.Invalid("header", "%s has its own place for the proof; leave header empty, or use %s or %s",
			s.scheme.name, core.SchemeToken, core.SchemeHMACSHA256)
	case len(s.header) > maxHeaderBytes || !httpguts.ValidHeaderFieldName(s.header):
		return core.Invalid("header", "must be a header's name alone, such as X-Api-Key, of at most %d characters", maxHeaderBytes)
	case strings.EqualFold(s.header, string(s.secret)):
		return core.Invalid("header", "is the same as the secret; give the name of the header that carries it, such as X-Api-Key")
	case slices.Contains(reservedHeaders, s.header):
		return core.Invalid("header", "%s has another meaning; choose a name such as X-Api-Key", s.header)
	}
	s.scheme.proofs = slices.Clone(s.scheme.proofs)
	s.scheme.proofs[0].header = s.header
	return nil
}

// String names the scheme, so that printing a Sender does not show its secret.
func (s *Sender) String() string { return string(s.scheme.name) + " sender" }
