package sender

import (
	"bytes"
	"errors"
	"mime"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"rouse/internal/core"
)

const byteOrderMark = "\uFEFF"

// body is a request's content as clean text.
type body struct {
	text string
	json bool
}

func readBody(contentType string, raw []byte) (body, error) {
	kind, _, hasParams := strings.Cut(contentType, ";")
	kind = strings.ToLower(strings.TrimSpace(kind))
	var params map[string]string
	if hasParams {
		_, params, _ = mime.ParseMediaType(contentType) // a garbled parameter is no reason to lose an event
	}
	chars := charsetOf(params["charset"], raw)
	text := chars.decode(string(raw))

	if kind == "application/json" || kind == "text/json" || strings.HasSuffix(kind, "+json") {
		if strings.TrimSpace(text) == "" {
			return body{}, nil // many clients set the type on every request, with a body or without
		}
		return readJSON(text)
	}
	if opensJSON(text) {
		if b, err := readJSON(text); err == nil || errors.Is(err, errTooDeep) {
			return b, err
		}
		return body{text: text}, nil
	}

	var f form
	switch kind {
	case "application/x-www-form-urlencoded":
		f = splitURLEncoded(string(raw), chars)
	case "multipart/form-data":
		f = splitMultipart(raw, params["boundary"], chars)
	}
	if len(f) == 0 {
		return body{text: text}, nil
	}
	return f.body()
}

// charset decodes to clean text. Its zero value is UTF-8.
type charset struct{ encoding.Encoding }

// charsetOf believes a byte-order mark before a label, and takes an unknown label for UTF-8.
func charsetOf(label string, raw []byte) charset {
	switch {
	case bytes.HasPrefix(raw, []byte("\xff\xfe")), bytes.HasPrefix(raw, []byte("\xfe\xff")):
		return charset{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}
	case label == "", bytes.HasPrefix(raw, []byte(byteOrderMark)):
		return charset{}
	}
	named, err := htmlindex.Get(label)
	if err != nil || named == unicode.UTF8 {
		return charset{}
	}
	return charset{named}
}

func (c charset) decode(text string) string {
	if c.Encoding != nil {
		text, _ = c.NewDecoder().String(text) // decoders give U+FFFD for bad input, not an error
	}
	return core.CleanText(strings.TrimPrefix(text, byteOrderMark))
}
