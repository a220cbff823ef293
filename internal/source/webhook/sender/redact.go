package sender

import (
	"math/bits"
	"strings"

	"rouse/internal/core"
)

const redactedJSON = `"` + core.Redacted + `"`

// pathSet has bit i set while path i agrees with the way down to a value.
type pathSet uint64

// redactor makes one pass over valid JSON, and copies it only if something has to change.
type redactor struct {
	text     string
	paths    []path
	scrubber scrubber
	// scrubbing says that the secret may be anywhere, so that no value can be skipped.
	scrubbing bool

	at     int
	out    strings.Builder
	copied int // text before this offset has been dealt with in out
}

// redactJSON replaces the values at paths, and the secret wherever it shows. All else stays as it is.
// The text must have passed readJSON, which also bounds the recursion.
func redactJSON(text string, paths []path, s scrubber) string {
	r := redactor{text: text, paths: paths, scrubber: s, scrubbing: s.mayHoldEscaped(text)}
	if len(paths) == 0 && !r.scrubbing {
		return text
	}
	r.value(pathSet(1)<<len(paths)-1, 0)
	if r.copied == 0 {
		return text
	}
	r.out.WriteString(text[r.copied:])
	return r.out.String()
}

func (r *redactor) value(live pathSet, depth int) {
	first := r.nextToken()
	start := r.at
	switch {
	case (first == '{' || first == '[') && (live != 0 || r.scrubbing):
		r.members(first == '{', live, depth)
	case r.scrubbing:
		r.skip()
		r.scrub(start)
	default:
		r.skip()
	}
}

func (r *redactor) members(object bool, live pathSet, depth int) {
	r.at++
	for index := 0; ; index++ {
		if next := r.nextToken(); next == '}' || next == ']' {
			r.at++
			return
		}
		here := step{index: index}
		if object {
			start := r.at
			r.skip()
			if live != 0 {
				here = step{key: unquote(r.text[start:r.at]), index: -1}
			}
			if r.scrubbing {
				r.scrub(start)
			}
		}
		below, ends := r.follow(live, depth, here)
		if !ends {
			r.value(below, depth+1)
			continue
		}
		r.nextToken()
		start := r.at
		r.skip()
		r.replace(start, redactedJSON)
	}
}

// follow gives the live paths that go on through a member, and whether one ends there.
func (r *redactor) follow(live pathSet, depth int, member step) (below pathSet, ends bool) {
	for ; live != 0; live &= live - 1 {
		i := bits.TrailingZeros64(uint64(live))
		if !r.paths[i][depth].matches(member) {
			continue
		}
		if len(r.paths[i]) == depth+1 {
			return 0, true
		}
		below |= 1 << i
	}
	return below, false
}

func (s step) matches(member step) bool {
	if member.index >= 0 {
		return s.every || s.index == member.index
	}
	return s.every || s.key == member.key
}

// nextToken moves over space and separators, which in valid JSON need no checking.
func (r *redactor) nextToken() byte {
	for {
		if c := r.text[r.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
		r.at++
	}
}

// skip moves over the value that starts here.
func (r *redactor) skip() {
	switch r.text[r.at] {
	case '"':
		r.at = core.StringEnd(r.text, r.at)
	case '{', '[':
		r.at, _ = core.ScanNested(r.text, r.at)
	default:
		for r.at < len(r.text) && r.text[r.at] > ' ' && r.text[r.at] != ',' && r.text[r.at] != '}' && r.text[r.at] != ']' {
			r.at++
		}
	}
}

// scrub takes the secret out of the string or number just passed. A string is decoded first,
// so that no escape hides the secret or is cut in two.
func (r *redactor) scrub(start int) {
	text := r.text[start:r.at]
	if !r.scrubber.mayHoldEscaped(text) {
		return
	}
	if text[0] == '"' {
		text = unquote(text)
	}
	if scrubbed := r.scrubber.scrub(text); scrubbed != text {
		r.replace(start, quote(scrubbed))
	}
}

// replace puts literal in the place of the value just passed.
func (r *redactor) replace(start int, literal string) {
	if r.copied == 0 {
		r.out.Grow(len(r.text) + len(r.text)/16) // replacements are often longer than what they hide
	}
	r.out.WriteString(r.text[r.copied:start])
	r.out.WriteString(literal)
	r.copied = r.at
}
