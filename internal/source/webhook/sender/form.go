package sender

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"
)

// MaxFormFields is the most fields that a form may have.
const MaxFormFields = 10_000

var errTooManyFields = fmt.Errorf("the form has more than %d fields; send JSON instead", MaxFormFields)

// form is a form's fields in the order sent. It is cut off one field past MaxFormFields.
type form []formField

type formField struct{ name, value string }

// splitURLEncoded gives nothing for prose, which curl -d also labels as a form.
// url.ParseQuery would lose the order, and every field with a bare ; or % in it.
func splitURLEncoded(text string, chars charset) form {
	text = strings.TrimRight(text, "\r\n")
	if name, _, ok := strings.Cut(text, "="); !ok || name == "" || strings.ContainsAny(name, " \t\r\n") {
		return nil
	}
	var f form
	for pair := range strings.SplitSeq(text, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		if f = append(f, formField{chars.decode(unescape(name)), chars.decode(unescape(value))}); len(f) > MaxFormFields {
			break
		}
	}
	return f
}

// unescape takes text with a stray % to have been sent without escaping.
func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// splitMultipart gives nothing for a broken form. A file that is not text is known by its name.
func splitMultipart(raw []byte, boundary string, chars charset) form {
	var f form
	parts := multipart.NewReader(bytes.NewReader(raw), boundary)
	for len(f) <= MaxFormFields {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil
		}
		if part.FileName() != "" && (!utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0) {
			content = []byte(part.FileName())
		}
		f = append(f, formField{chars.decode(part.FormName()), chars.decode(string(content))})
	}
	return f
}

// body gives the form as a JSON object of strings, with an array for a name that is repeated.
func (f form) body() (body, error) {
	if len(f) > MaxFormFields {
		return body{}, errTooManyFields
	}
	if len(f) == 1 && f[0].name == "payload" && opensJSON(f[0].value) {
		b, err := readJSON(f[0].value)
		if err != nil {
			return body{}, fmt.Errorf("in the form's payload field, %w", err)
		}
		return b, nil
	}

	var names []string
	values := make(map[string][]string, len(f))
	for _, field := range f {
		if values[field.name] == nil {
			names = append(names, field.name)
		}
		values[field.name] = append(values[field.name], quote(field.value))
	}
	members := make([]string, len(names))
	for i, name := range names {
		value := strings.Join(values[name], ",")
		if len(values[name]) > 1 {
			value = "[" + value + "]"
		}
		members[i] = quote(name) + ":" + value
	}
	return body{text: "{" + strings.Join(members, ",") + "}", json: true}, nil
}
