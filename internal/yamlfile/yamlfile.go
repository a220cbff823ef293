// Package yamlfile reads the YAML files that people write: strictly, and with a line in each complaint.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rouse/internal/core"
)

// Decode fills into from the file called name, and gives the file as plain UTF-8. hint follows each complaint.
func Decode(name string, data []byte, into any, hint string) (text string, err error) {
	data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil || bytes.ContainsRune(data, 0) {
		return "", fmt.Errorf("%s: this is not Unicode text; save the file as UTF-8", name)
	}
	// The parser counts CRLF after a comment as two lines.
	text = strings.ReplaceAll(string(data), "\r\n", "\n")
	err = decode(text, into)
	// The parser's own wording quotes the lines nearby, which may hold secrets.
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		if strings.ContainsRune(text, '\u00A0') {
			hint = "the file holds no-break spaces, as text copied from a web page does; replace them with plain ones"
		}
		return "", fmt.Errorf("%s:%d: %s; %s", name, located.GetToken().Position.Line, complaint(located, into), hint)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func decode(text string, into any) error {
	decoder := yaml.NewDecoder(strings.NewReader(text), yaml.Strict())
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var more any
	if _ = decoder.Decode(&more); more != nil {
		return errors.New("there is a second YAML document; remove the --- before it")
	}
	return nil
}

func complaint(err yaml.Error, into any) string {
	if _, ok := errors.AsType[*yaml.TypeError](err); ok {
		return "this value is of the wrong kind"
	}
	if _, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		key, known := err.GetToken().Value, keysOf(reflect.TypeOf(into))
		if core.Closest(key, known) == key {
			return err.GetMessage() + " at this place (check its indentation)"
		}
		return err.GetMessage() + core.Suggest(key, known)
	}
	return err.GetMessage()
}

// keysOf lists the keys that a type has at any depth.
func keysOf(t reflect.Type) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if tag, ok := field.Tag.Lookup("yaml"); ok {
				key, _, _ := strings.Cut(tag, ",")
				keys = append(append(keys, key), keysOf(field.Type)...)
			}
		}
	}
	return keys
}

// Literal is a value as it was typed: 1.10 and 0755 are text, and not numbers.
type Literal string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (l *Literal) UnmarshalYAML(node ast.Node) error {
	switch node := node.(type) {
	case *ast.AnchorNode:
		return l.UnmarshalYAML(node.Value)
	case *ast.TagNode:
		return l.UnmarshalYAML(node.Value)
	case *ast.LiteralNode:
		*l = Literal(node.Value.Value)
	case ast.ScalarNode:
		*l = Literal(node.GetToken().Value)
	default:
		return Refuse(node, "one value belongs here, in quotes if it holds a colon or brackets")
	}
	return nil
}

// Refuse is an unmarshaler's complaint about a node.
func Refuse(node ast.Node, message string) error {
	return &yaml.SyntaxError{Message: message, Token: node.GetToken()}
}
