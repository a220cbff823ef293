package match

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
)

type kind uint8

const (
	kindText     kind = iota // a JSON string's contents, or text from outside JSON
	kindLiteral              // a JSON number, true, false or null
	kindNested               // a JSON object or list
	kindDocument             // a whole JSON body
)

const (
	// scansBeforeIndex is how often an object or list is searched before an index is worth its memory.
	scansBeforeIndex = 4
	// maxSuggestions bounds the keys among which a near one is sought.
	maxSuggestions = 200
	// maxShown is how many characters of a value or rule a message quotes.
	maxShown = 100
)

// value is one thing found in an event, with whatever has been worked out about it.
type value struct {
	text string
	kind kind

	parsed, numeric bool
	number          decimal

	large *derived
}

// derived holds the results that cost a pass over a value. Most values never need one.
type derived struct {
	scans    int
	fields   map[string]string // an object's keys, with the JSON of their values
	keys     []string
	items    []string // the JSON of a list's leading items
	allItems bool
	members  *set
	verdicts map[string]bool // by rule, for searches through long text
	clean    string
	compact  string
	cuts     map[int]string // by room
}

func (v *value) derived() *derived {
	if v.large == nil {
		v.large = new(derived)
	}
	return v.large
}

func valueOf(r gjson.Result) value {
	switch r.Type {
	case gjson.String:
		return value{text: r.Str}
	case gjson.JSON:
		return value{text: r.Raw, kind: kindNested}
	default:
		return value{text: r.Raw, kind: kindLiteral}
	}
}

// opener gives '{' for an object and '[' for a list.
func (v *value) opener() byte {
	if v.kind != kindNested && v.kind != kindDocument {
		return 0
	}
	if text := strings.TrimLeft(v.text, " \t\r\n"); text != "" {
		return text[0]
	}
	return 0
}

// child gives an object's field or a list's item, or nil. It iterates and never hands the key
// to gjson, whose paths give a meaning to characters that real keys hold.
func (v *value) child(key string) *value {
	var raw string
	switch v.opener() {
	case '{':
		raw = v.field(key)
	case '[':
		if n, err := strconv.ParseUint(key, 10, 29); err == nil {
			raw = v.item(int(n))
		}
	}
	if raw == "" {
		return nil
	}
	return new(valueOf(gjson.Parse(raw)))
}

// field gives the JSON under key. Of two equal keys, the first counts.
func (v *value) field(key string) (raw string) {
	d := v.derived()
	if d.scans++; d.scans <= scansBeforeIndex {
		for k, field := range gjson.Parse(v.text).ForEach {
			if k.Str == key {
				return field.Raw
			}
		}
		return ""
	}
	if d.fields == nil {
		d.fields = make(map[string]string)
		for k, field := range gjson.Parse(v.text).ForEach {
			if _, seen := d.fields[k.Str]; !seen {
				d.fields[k.Str] = field.Raw
			}
		}
	}
	return d.fields[key]
}

// item reads twice as far as it is asked to, so a long list is neither indexed whole for its
// first item nor read again for each later one.
func (v *value) item(n int) (raw string) {
	d := v.derived()
	if n >= len(d.items) && !d.allItems {
		d.items, d.allItems = d.items[:0], true
		for _, item := range gjson.Parse(v.text).ForEach {
			if d.items = append(d.items, item.Raw); len(d.items) > 2*n {
				d.allItems = false
				break
			}
		}
	}
	if n >= len(d.items) {
		return ""
	}
	return d.items[n]
}

// someKeys gives an object's first keys, to suggest from.
func (v *value) someKeys() []string {
	d := v.derived()
	if d.keys == nil {
		d.keys = []string{}
		for key := range gjson.Parse(v.text).ForEach {
			if len(key.Str) <= maxShown {
				d.keys = append(d.keys, key.Str)
			}
			if len(d.keys) == maxSuggestions {
				break
			}
		}
	}
	return d.keys
}

// members yields a list's plain items, and the plain values directly inside its other items.
func (v *value) members(yield func(value) bool) {
	for _, item := range gjson.Parse(v.text).ForEach {
		// Given a plain value, ForEach yields that value.
		for _, member := range item.ForEach {
			if member.Type != gjson.JSON && !yield(valueOf(member)) {
				return
			}
		}
	}
}

func (v *value) hasMember(o *operand) bool {
	d := v.derived()
	if d.scans++; d.scans <= scansBeforeIndex {
		for member := range v.members {
			if o.equals(&member) {
				return true
			}
		}
		return false
	}
	if d.members == nil {
		d.members = new(set)
		for member := range v.members {
			d.members.add(member)
		}
	}
	return d.members.has(o)
}

func (v *value) asNumber() (decimal, bool) {
	if !v.parsed {
		v.number, v.numeric = parseDecimal(v.text)
		v.parsed = true
	}
	return v.number, v.numeric
}

// describe gives the value for a message: short, on one line and safe to store.
func (v *value) describe() string {
	if v.kind == kindText {
		return quote(v.text)
	}
	return strings.Join(strings.Fields(clip(v.text)), " ")
}

func quote(text string) string { return strconv.Quote(core.Clip(text, maxShown)) }

func clip(text string) string { return core.CleanText(core.Clip(text, maxShown)) }
