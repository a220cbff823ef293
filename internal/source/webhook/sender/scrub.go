package sender

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"rouse/internal/core"
)

// shortSecret is the length below which a secret turns up inside other words by chance.
const shortSecret = 8

// plainRun matches characters that neither URLs nor JSON have a reason to escape.
var plainRun = regexp.MustCompile(`[\w.-]+`)

// scrubber takes a secret out of text, whether it stands as it is or is escaped for a URL.
type scrubber struct {
	// anchor is part of every spelling. Looking for it first spares nearly all text the pattern.
	anchor string
	// literal is the usual spelling, which needs no pattern; "" for a short secret.
	literal string
	pattern *regexp.Regexp
}

// newScrubber takes isKey to mean that the secret is as good without its keyPrefix.
func newScrubber(secret string, isKey bool) scrubber {
	var s scrubber
	wholeWord := len(secret) < shortSecret
	if !wholeWord {
		s.literal = secret
	}

	var pattern strings.Builder
	if isKey {
		secret = strings.TrimPrefix(secret, keyPrefix)
		pattern.WriteString("(?:" + keyPrefix + ")?")
	}
	if wholeWord && wordByte(secret[0]) {
		pattern.WriteString(`\b`)
	}
	for _, r := range secret {
		pattern.WriteString(spellings(string(r)))
	}
	if wholeWord && wordByte(secret[len(secret)-1]) {
		pattern.WriteString(`\b`)
	}
	s.pattern = regexp.MustCompile(pattern.String())

	for _, run := range plainRun.FindAllString(secret, -1) {
		if len(run) > len(s.anchor) {
			s.anchor = run
		}
	}
	return s
}

// spellings gives a pattern for one character, percent-encoded any number of times.
func spellings(char string) string {
	if plainRun.MatchString(char) {
		return regexp.QuoteMeta(char)
	}
	var escaped strings.Builder
	for _, b := range []byte(char) {
		fmt.Fprintf(&escaped, "%%(?:25)*(?i:%02x)", b)
	}
	literal := regexp.QuoteMeta(char)
	if char == " " || char == "+" {
		literal = "[ +]" // each becomes the other on the way into or out of a query
	}
	return "(?:" + escaped.String() + "|" + literal + ")"
}

func wordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

func (s scrubber) mayHold(text string) bool { return strings.Contains(text, s.anchor) }

// mayHoldEscaped is mayHold for valid JSON, where \u can spell part of the anchor.
// The usual escapes, of <, > and &, cannot.
func (s scrubber) mayHoldEscaped(text string) bool {
	if s.mayHold(text) {
		return true
	}
	for {
		if _, text, _ = strings.Cut(text, `\u00`); len(text) < 2 {
			return false
		}
		if char, err := strconv.ParseUint(text[:2], 16, 8); err == nil && strings.IndexByte(s.anchor, byte(char)) >= 0 {
			return true
		}
	}
}

func (s scrubber) scrub(text string) string {
	if !s.mayHold(text) {
		return text
	}
	if s.literal != "" {
		if text = strings.ReplaceAll(text, s.literal, core.Redacted); !s.mayHold(text) {
			return text
		}
	}
	return s.pattern.ReplaceAllLiteralString(text, core.Redacted)
}
