// Package mrkdwn turns Markdown into Slack messages. It is pure.
//
// Slack notifies people only for what stands between < and >. All text is escaped, and the only
// such brackets that this package writes hold a web or mail address.
package mrkdwn

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	mdparser "github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"rouse/internal/core"
)

const (
	// maxSource is the most characters of an answer that are posted.
	maxSource = 80_000
	// maxDepth keeps indentation, which every line repeats, from outgrowing the text.
	maxDepth = 24
	// maxLink is below half a message, so that there is always a place to cut before a link ends.
	maxLink = 1900
	fence   = "```"
)

var (
	parser = goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
		goldmark.WithParserOptions(mdparser.WithInlineParsers(util.Prioritized(literalMarks{}, 450))),
	).Parser()
	escaper    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	urlEscaper = strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", "|", "%7C", " ", "%20", "`", "%60")
	webAddress = regexp.MustCompile(`(?i)^(https?://|mailto:)[^\x00-\x1f]+$`)
)

// Messages gives one message or more, each of at most MaxMessage characters.
func Messages(markdown string) []string {
	markdown = strings.ReplaceAll(core.CleanText(markdown), "\r\n", "\n")
	if clipped := core.Clip(markdown, maxSource); clipped != markdown {
		return append(split(convert(clipped)), "_The answer is too long for Slack. Its session in Rouse has the rest._")
	}
	if messages := split(convert(markdown)); len(messages) > 0 {
		return messages
	}
	return []string{"_The answer is empty._"}
}

func convert(markdown string) string {
	c := converter{source: []byte(markdown)}
	return c.children(parser.Parse(text.NewReader(c.source)), "\n\n")
}

// converter is passed by value, so that each node sees what encloses it.
type converter struct {
	source []byte
	depth  int
	// marks are the styles that are in force, which Slack cannot nest in themselves.
	marks string
	// plain leaves out styles and links, for a link's text or a table's cell.
	plain bool
}

func (c converter) children(parent ast.Node, between string) string {
	if c.depth++; c.depth > maxDepth {
		return c.flat(parent)
	}
	var parts []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if part := c.node(n); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, between)
}

// flat gives the text below a node, with no structure.
func (c converter) flat(parent ast.Node) string {
	var out strings.Builder
	_ = ast.Walk(parent, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n != parent && !n.HasChildren() {
			out.WriteString(c.node(n) + " ")
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(out.String())
}

func (c converter) node(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Heading:
		return c.styled(n, "*")
	case *ast.Blockquote:
		return "> " + strings.ReplaceAll(c.children(n, "\n\n"), "\n", "\n> ")
	case *ast.List:
		return c.list(n)
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return codeBlock(c.raw(n.Lines()))
	case *ast.HTMLBlock:
		lines := c.raw(n.Lines())
		if n.HasClosure() {
			lines += escaper.Replace(string(n.ClosureLine.Value(c.source)))
		}
		return strings.TrimRight(lines, "\n")
	case *ast.ThematicBreak:
		return "———"
	case *east.Table:
		return c.table(n)
	default:
		return c.inline(node)
	}
}

func (c converter) inline(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Text:
		value := n.Value(c.source)
		if !n.IsRaw() {
			value = resolve(value)
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			return escaper.Replace(string(value)) + "\n"
		}
		return escaper.Replace(string(value))
	case *ast.RawHTML:
		return c.raw(n.Segments)
	case *ast.CodeSpan:
		return strings.ReplaceAll(c.styled(n, "`"), "\n", " ")
	case *ast.Emphasis:
		if n.Level == 1 {
			return c.styled(n, "_")
		}
		return c.styled(n, "*")
	case *east.Strikethrough:
		return c.styled(n, "~")
	case *ast.Link:
		return c.link(n, string(resolve(n.Destination)))
	case *ast.Image:
		return c.link(n, string(resolve(n.Destination)))
	case *ast.AutoLink:
		if address := string(n.URL(c.source)); webAddress.MatchString(address) {
			// A model may quote a link as Slack wrote it, with a label after a bar.
			address, _, _ = strings.Cut(address, "|")
			return c.link(n, address)
		}
		return escaper.Replace("<" + string(n.Label(c.source)) + ">")
	case *east.TaskCheckBox:
		if n.IsChecked {
			return "☑ "
		}
		return "☐ "
	default:
		return c.children(n, "")
	}
}

// resolve undoes Markdown's own escapes.
func resolve(value []byte) []byte {
	return util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
}

func (c converter) raw(lines *text.Segments) string {
	return escaper.Replace(string(lines.Value(c.source)))
}

// codeBlock breaks up fences inside the code with a zero-width space, since Slack has no longer ones.
func codeBlock(code string) string {
	return fence + "\n" + strings.ReplaceAll(strings.TrimRight(code, "\n"), fence, "``\u200b`") + "\n" + fence
}

func (c converter) styled(n ast.Node, mark string) string {
	if c.plain || strings.Contains(c.marks, mark) {
		return c.children(n, "")
	}
	c.marks += mark
	// A style ends with its line.
	lines := strings.Split(c.children(n, ""), "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = mark + line + mark
		}
	}
	return strings.Join(lines, "\n")
}

func (c converter) link(n ast.Node, address string) string {
	plain := c.plain
	c.plain = true
	label, target := strings.ReplaceAll(c.children(n, ""), "\n", " "), urlEscaper.Replace(address)
	switch linkable := !plain && webAddress.MatchString(address) && len(label)+len(target) <= maxLink; {
	case linkable && label == "":
		return "<" + target + ">"
	case linkable:
		return "<" + target + "|" + label + ">"
	case label == "" || address == "":
		return label + escaper.Replace(address)
	default:
		return label + " (" + escaper.Replace(address) + ")"
	}
}

func (c converter) list(list *ast.List) string {
	var items []string
	c.depth++
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		bullet := "• "
		if list.IsOrdered() {
			bullet = fmt.Sprintf("%d. ", list.Start+len(items))
		}
		items = append(items, bullet+indent(c.children(item, "\n")))
	}
	return strings.Join(items, "\n")
}

// indent moves all lines but the first under a bullet. Code stays as it is.
func indent(item string) string {
	lines, inCode := strings.Split(item, "\n"), false
	for i, line := range lines {
		if isFence(line) {
			inCode = !inCode
		} else if i > 0 && !inCode && line != "" {
			lines[i] = "    " + line
		}
	}
	return strings.Join(lines, "\n")
}

// table is a code block with its columns lined up, since Slack has no tables.
func (c converter) table(table *east.Table) string {
	const maxPadded = 40
	c.plain = true
	width := func(cell string) int { return utf8.RuneCountInString(html.UnescapeString(cell)) }
	var rows [][]string
	widths := map[int]int{}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			value := c.children(cell, "")
			widths[len(cells)] = max(widths[len(cells)], min(width(value), maxPadded))
			cells = append(cells, value)
		}
		rows = append(rows, cells)
	}
	lines := make([]string, len(rows))
	for i, cells := range rows {
		for column, cell := range cells {
			cells[column] += strings.Repeat(" ", max(0, widths[column]-width(cell)))
		}
		lines[i] = strings.TrimRight(strings.Join(cells, " | "), " |")
	}
	return codeBlock(strings.Join(lines, "\n"))
}
