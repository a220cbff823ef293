// Package outside holds what Rouse's clients of other people's agents, tools and programs share.
// Each kind of outside agent is a package below it.
package outside

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"rouse/internal/core"
)

const (
	maxQuoteChars = 500
	// Shorter values are settings such as 1 or on; removing them would shred words.
	minSecretBytes = 4
)

// Scrubber takes secrets out of text that came from outside.
type Scrubber struct{ replacer *strings.Replacer }

// NewScrubber knows each secret as it is, and as a URL or JSON would spell it.
func NewScrubber(secrets ...core.Secret) Scrubber {
	var forms []string
	for _, secret := range secrets {
		if text := strings.TrimSpace(string(secret)); len(text) >= minSecretBytes {
			quoted, _ := json.Marshal(text) // A string always encodes.
			forms = append(forms, text, url.QueryEscape(text), string(quoted[1:len(quoted)-1]), strings.ReplaceAll(text, "/", `\/`))
		}
	}
	// The longest goes first, as one secret may start with another.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, core.Redacted)
	}
	return Scrubber{strings.NewReplacer(pairs...)}
}

// Scrub gives text without the secrets, fit to be stored.
func (s Scrubber) Scrub(text string) string { return core.CleanText(s.replacer.Replace(text)) }

// Quote makes text fit for a message: scrubbed, on one line, and short.
func (s Scrubber) Quote(text string) string { return core.Headline(s.Scrub(text), maxQuoteChars) }
