package cron

import (
	"strconv"
	"strings"
	"unicode"

	"rouse/internal/core"
)

// maxText is the most bytes of an expression, zone name or instant.
const maxText = 1000

// tidy undoes what typing and pasting add: capitals, typographic dashes, unusual or invisible
// spaces, and quotes round the whole.
func tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r <= unicode.MaxASCII:
		case r == '−' || unicode.Is(unicode.Pd, r):
			return '-'
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	return strings.Trim(text, " \"'`“”‘’")
}

func quote(text string) string { return strconv.Quote(core.Clip(text, 60)) }
