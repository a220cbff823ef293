package mrkdwn

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	mdparser "github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// literalMarks keeps as text the marks that CommonMark takes for emphasis, but that in an agent's
// answer are facts: 2*3*4, */5, src/*, __init__.py.
type literalMarks struct{}

func (literalMarks) Trigger() []byte { return []byte("*_") }

func (literalMarks) Parse(_ ast.Node, block text.Reader, _ mdparser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest := bytes.TrimLeft(line, string(line[:1]))
	marks, before := len(line)-len(rest), block.PrecendingCharacter()
	after, size := utf8.DecodeRune(rest)
	next, _ := utf8.DecodeRune(rest[size:])
	// Scripts without spaces do put emphasis inside a run of letters.
	word := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	star := line[0] == '*'
	if star && word(before) && word(after) || star && marks == 1 && (before == '/' || after == '/') || !star && after == '.' && word(next) {
		block.Advance(marks)
		return ast.NewTextSegment(segment.WithStop(segment.Start + marks))
	}
	return nil
}
