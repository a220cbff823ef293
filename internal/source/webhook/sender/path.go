package sender

import (
	"regexp"
	"strconv"
	"strings"

	"rouse/internal/core"
)

const (
	// MaxRedactPaths is the most redact paths that a connector may have: one for each bit of a pathSet.
	MaxRedactPaths = 64
	maxPathBytes   = 512
)

// path leads to the values to redact, one step for each level of the body.
type path []step

type step struct {
	every bool
	key   string
	// index is the array item that key also names, or -1.
	index int
}

var (
	// stepText matches up to the next dot that no backslash escapes.
	stepText  = regexp.MustCompile(`(?s)^(?:\\.|[^.\\])*`)
	escapedBy = regexp.MustCompile(`(?s)\\(.)`)
	// otherSyntax matches what other path languages and lists mean something by. Taken as
	// part of a key, it would silently redact nothing.
	otherSyntax = regexp.MustCompile(`^[$#]$|^/|[*,\n"“”]|\[\d*\]`)
)

func parsePaths(texts []string) ([]path, error) {
	if len(texts) > MaxRedactPaths {
		return nil, core.Invalid("redact", "has %d paths; the most is %d, and * stands for every item or key", len(texts), MaxRedactPaths)
	}
	paths := make([]path, len(texts))
	for i, text := range texts {
		var problem string
		if paths[i], problem = parsePath(text); problem != "" {
			return nil, core.Invalid("redact", "%q %s", core.Clip(text, 80), problem)
		}
	}
	return paths, nil
}

// parsePath gives the path, or else what is wrong with it.
func parsePath(text string) (path, string) {
	const example = "write one path with dots between keys, such as variables.*.value"
	if len(text) > maxPathBytes {
		return nil, "is longer than " + strconv.Itoa(maxPathBytes) + " bytes"
	}
	// People copy paths from templates and prose, with what stood around them.
	text = strings.Trim(text, " \t\r\n\u00a0{}`\"'“”‘’"+byteOrderMark)
	rest, inBody := cutLabel(text, "body.")
	if first, _, more := strings.Cut(strings.ToLower(rest), "."); !inBody {
		if first == "body" && !more {
			return nil, "is the whole body; write * for all its fields, or body.body for a field of that name"
		}
		if more && (first == "headers" || first == "query") {
			return nil, "is not in the body, and only the body is redacted; for a body field of that name, put body. before it"
		}
	}

	var p path
	for {
		raw := stepText.FindString(rest)
		rest = rest[len(raw):]
		raw = strings.TrimSpace(raw)
		switch {
		case raw == "":
			return nil, "has an empty step; " + example
		case rest == `\`:
			return nil, `ends in a backslash; write \\ for one that is part of a key`
		case raw != "*" && otherSyntax.MatchString(escapedBy.ReplaceAllString(raw, "_")):
			return nil, "is not a plain path; " + example + `, and \ before a sign that is part of a key`
		}
		p = append(p, newStep(raw))
		if rest == "" {
			return p, ""
		}
		rest = rest[1:]
	}
}

func newStep(raw string) step {
	s := step{every: raw == "*", key: escapedBy.ReplaceAllString(raw, "$1"), index: -1}
	if index, err := strconv.ParseUint(s.key, 10, 31); err == nil {
		s.index = int(index)
	}
	return s
}
