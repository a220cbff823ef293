package sender

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rouse/internal/core"
)

// shortSecret is the length below which a secret turns up inside other words by chance.
const shortSecret = 8

// plainRun matches characters that neither URLs nor JSON have a reason to escape.
var plainRun = regexp.MustCompile(`[\w.-]+`)

// scrubber takes secrets out of text, in order.
type scrubber []eraser

func (s scrubber) mayHoldEscaped(text string) bool {
	return slices.ContainsFunc(s, func(e eraser) bool { return e.mayHoldEscaped(text) })
}

func (s scrubber) scrub(text string) string {
	for _, e := range s {
		text = e.scrub(text)
	}
	return text
}

// eraser takes one secret out of text, whether it stands as it is or is escaped for a URL.
type eraser struct {
	// anchor is part of every spelling. Looking for it first spares nearly all text the pattern.
	anchor string
	// literal is the usual spelling, which needs no pattern; "" for a short secret.
	literal string
	pattern *regexp.Regexp
}

// newEraser takes isKey to mean that the secret is as good without its keyPrefix.
func newEraser(secret string, isKey bool) eraser {
	var e eraser
	wholeWord := len(secret) < shortSecret
	if !wholeWord {
		e.literal = secret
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
	e.pattern = regexp.MustCompile(pattern.String())

	for _, run := range plainRun.FindAllString(secret, -1) {
		if len(run) > len(e.anchor) {
			e.anchor = run
		}
	}
	return e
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

func (e eraser) mayHold(text string) bool { return strings.Contains(text, e.anchor) }

// mayHoldEscaped is mayHold for valid JSON, where \u can spell part of the anchor.
// The usual escapes, of <, > and &, cannot.
func (e eraser) mayHoldEscaped(text string) bool {
	if e.mayHold(text) {
		return true
	}
	for {
		if _, text, _ = strings.Cut(text, `\u00`); len(text) < 2 {
			return false
		}
		if char, err := strconv.ParseUint(text[:2], 16, 8); err == nil && strings.IndexByte(e.anchor, byte(char)) >= 0 {
			return true
		}
	}
}

func (e eraser) scrub(text string) string {
	if !e.mayHold(text) {
		return text
	}
	if e.literal != "" {
		if text = strings.ReplaceAll(text, e.literal, core.Redacted); !e.mayHold(text) {
			return text
		}
	}
	return e.pattern.ReplaceAllLiteralString(text, core.Redacted)
}
