package match

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth is how many keys a path may have.
const maxDepth = 32

var (
	errKey     = errors.New(`expected a field such as body.job.name; put a key with dots, spaces or signs in quotes, as in body."a.b"`)
	errDepth   = fmt.Errorf("a field may be at most %d keys deep", maxDepth)
	errUnended = errors.New("a quote is not closed on its line")
)

// step is one key of a path.
type step struct {
	key string
	// path is the text up to and including this key, under which its value is remembered.
	path string
}

// scanPath reads the path at the start of text: a.b, a.0, a."b.c", a[0] or a["b.c"].
func scanPath(text string) (steps []step, rest string, err error) {
	rest = text
	for {
		var key string
		if key, rest, err = scanKey(rest); err != nil {
			return nil, "", err
		}
		// The one step to spare is for a prefix such as body.
		if len(steps) > maxDepth {
			return nil, "", errDepth
		}
		steps = append(steps, step{key, text[:len(text)-len(rest)]})
		if after, ok := strings.CutPrefix(rest, "."); ok {
			rest = after
		} else if !strings.HasPrefix(rest, "[") {
			return steps, rest, nil
		}
	}
}

func scanKey(text string) (key, rest string, err error) {
	rest, bracketed := strings.CutPrefix(text, "[")
	if startsQuoted(rest) {
		if key, rest, err = scanQuoted(rest, false); err != nil {
			return "", "", err
		}
	} else if key, rest = cutBefore(rest, endsKey); key == "" {
		return "", "", errKey
	}
	if bracketed {
		if rest, bracketed = strings.CutPrefix(rest, "]"); !bracketed {
			return "", "", errKey
		}
	}
	return key, rest, nil
}

// endsKey reports whether r can be part of a key only in quotes.
func endsKey(r rune) bool {
	return unicode.IsSpace(r) || !unicode.IsGraphic(r) || isSign(r) || strings.ContainsRune(`.,;&\()[]{}"'“”„‘’`, r)
}

// isSign reports whether r belongs to an operator, be it one of ours or another language's.
func isSign(r rune) bool { return strings.ContainsRune("=!<>~≠≤≥", r) }

// closers gives the marks that end a quotation begun by r, or "" if r begins none.
func closers(r rune) string {
	switch r {
	case '"':
		return `"`
	case '\'':
		return `'`
	case '“', '”', '„':
		return `“”"`
	case '‘', '’':
		return `’'`
	default:
		return ""
	}
}

func startsQuoted(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return closers(r) != ""
}

// scanQuoted reads the quotation at the start of text. A backslash escapes only the closing
// mark and itself; a pattern keeps both of a pair, since they mean one backslash there too.
func scanQuoted(text string, pattern bool) (content, rest string, err error) {
	opener, size := utf8.DecodeRuneInString(text)
	ends, text := closers(opener), text[size:]
	var out strings.Builder
	escaped := false
	for at, r := range text {
		closes := strings.ContainsRune(ends, r)
		switch {
		case escaped:
			if !closes && (r != '\\' || pattern) {
				out.WriteByte('\\')
			}
			out.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case closes:
			return out.String(), text[at+utf8.RuneLen(r):], nil
		default:
			out.WriteRune(r)
		}
	}
	return "", "", errUnended
}

// cutBefore splits text before the first rune that stop accepts.
func cutBefore(text string, stop func(rune) bool) (head, rest string) {
	if at := strings.IndexFunc(text, stop); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}
