package manifest

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"
	emit "go.yaml.in/yaml/v3"

	"rouse/internal/yamlfile"
)

// Text is a value as it was typed.
type Text yamlfile.Literal

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (t *Text) UnmarshalYAML(node ast.Node) error { return (*yamlfile.Literal)(t).UnmarshalYAML(node) }

var (
	plainText = regexp.MustCompile(`^[\pL\d/]([\pL\d _./*=,(){}@'-]|:[\pL\d/])*$`)
	// YAML parsers disagree about blocks with white space at their edges.
	looseEdges = regexp.MustCompile(`^\s| \n| $|\n\n$`)
)

// MarshalYAML writes text in the plainest style that surely reads back the same.
func (t Text) MarshalYAML() (any, error) {
	text := string(t)
	node := &emit.Node{Kind: emit.ScalarNode, Tag: "!!str", Value: text, Style: emit.DoubleQuotedStyle}
	switch {
	case looseEdges.MatchString(text) || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }):
	case strings.Contains(text, "\n"):
		node.Style = emit.LiteralStyle
	case plainText.MatchString(text):
		node.Style = 0
	}
	return node, nil
}

// read parses a node's text, and complains with want if that fails.
func read[T any](node ast.Node, into *T, want string, parse func(string) (T, bool)) error {
	var text Text
	if err := text.UnmarshalYAML(node); err != nil {
		return err
	}
	value, ok := parse(strings.TrimSpace(string(text)))
	if !ok {
		return yamlfile.Refuse(node, want)
	}
	*into = value
	return nil
}

// Whole is a whole number. YAML's own reading would cut 1.5 to 1, and take 010 for 8.
type Whole int

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (w *Whole) UnmarshalYAML(node ast.Node) error {
	return read(node, w, "a whole number belongs here, such as 2000000 or 2_000_000", func(text string) (Whole, bool) {
		n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		return Whole(n), err == nil
	})
}

// Amount is a sum of money.
type Amount float64

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (a *Amount) UnmarshalYAML(node ast.Node) error {
	return read(node, a, "a number belongs here, such as 2.50, with no comma or currency sign", func(text string) (Amount, bool) {
		n, err := strconv.ParseFloat(text, 64)
		return Amount(n), err == nil
	})
}

// Switch is true or false.
type Switch bool

var switches = map[string]Switch{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (s *Switch) UnmarshalYAML(node ast.Node) error {
	return read(node, s, "true or false belongs here", func(text string) (Switch, bool) {
		on, known := switches[strings.ToLower(text)]
		return on, known
	})
}

// Secret is a reference to an environment variable, or "" for no secret.
type Secret string

var reference = regexp.MustCompile(`^\$(?:\{([A-Za-z_]\w*)\}|([A-Z_][A-Z\d_]*))$`)

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (s *Secret) UnmarshalYAML(node ast.Node) error {
	return read(node, s, "a secret is never written in the file: put it in an environment variable, and write ${ITS_NAME}", func(text string) (Secret, bool) {
		return Secret(text), text == "" || reference.MatchString(text)
	})
}

// Variable names the variable that holds the secret.
func (s Secret) Variable() string { return strings.Trim(string(s), "${}") }
