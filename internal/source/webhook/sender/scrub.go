package sender

import (
	"fmt"
	"regexp"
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
	anchor  string
	pattern *regexp.Regexp
}

// newScrubber takes isKey to mean that the secret is as good without its keyPrefix.
func newScrubber(secret string, isKey bool) scrubber {
	var pattern strings.Builder
	if isKey {
		secret = strings.TrimPrefix(secret, keyPrefix)
		pattern.WriteString("(?:" + keyPrefix + ")?")
	}
	wholeWord := len(secret) < shortSecret && !isKey
	if wholeWord && wordByte(secret[0]) {
		pattern.WriteString(`\b`)
	}
	for _, r := range secret {
		pattern.WriteString(spellings(string(r)))
	}
	if wholeWord && wordByte(secret[len(secret)-1]) {
		pattern.WriteString(`\b`)
	}

	s := scrubber{pattern: regexp.MustCompile(pattern.String())}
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

// mayHoldEscaped is mayHold for JSON, where \u can spell any character.
func (s scrubber) mayHoldEscaped(text string) bool {
	return s.mayHold(text) || strings.Contains(text, `\u00`)
}

func (s scrubber) scrub(text string) string {
	if !s.mayHold(text) {
		return text
	}
	return s.pattern.ReplaceAllLiteralString(text, core.Redacted)
}
