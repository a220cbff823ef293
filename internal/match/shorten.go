package match

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"rouse/internal/core"
)

const (
	// minRoom holds any note of what was left out, with the JSON round it.
	minRoom = 48
	// maxCutDepth bounds the passes over a value: deeper JSON that is too long is left out whole.
	maxCutDepth = 12
	// A shortened list keeps at least about minItems items, and an object minFields fields.
	minItems, minFields = 4, 32
	// Rooms of 16 steps or more are rounded down to a step, so that templates of like length
	// share one cut.
	roomStep = 4 << 10
)

// storable gives the text as every database can keep it.
func (v *value) storable() string {
	if len(v.text) < longText {
		return core.CleanText(v.text)
	}
	d := v.derived()
	if d.clean == "" {
		d.clean = core.CleanText(v.text)
	}
	return d.clean
}

// fit gives the value in at most room bytes.
func (v *value) fit(room int) string {
	text := v.storable()
	if len(text) <= room {
		return text
	}
	d := v.derived()
	if v.kind != kindText {
		if d.compact == "" {
			d.compact = string(pretty.Ugly([]byte(text)))
		}
		if len(d.compact) <= room {
			return d.compact
		}
	}
	if room >= 16*roomStep {
		room -= room % roomStep
	}
	if v.kind == kindText {
		return cutText(text, room)
	}
	return remember(&d.cuts, room, func() string { return string(appendCut(make([]byte, 0, room), d.compact, room, 0)) })
}

// fairShare gives the largest cap on sizes under which they add up to at most total.
// It is negative if total is.
func fairShare(sizes []int, total int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := total / (len(sizes) - i); size > share {
			return share
		}
		total -= size
	}
	if len(sizes) > 0 && total >= 0 {
		return total + slices.Max(sizes)
	}
	return total
}

func leftOut(count int, unit string) string {
	if count != 1 {
		unit += "s"
	}
	return "… [" + strconv.Itoa(count) + " " + unit + " left out]"
}

func cutText(text string, room int) string {
	end := room - len(leftOut(len(text), "byte"))
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + leftOut(len(text)-end, "byte")
}

// appendCut appends compact JSON as valid JSON of at most room bytes. Room is at least minRoom,
// unless raw fits.
func appendCut(out []byte, raw string, room, depth int) []byte {
	switch {
	case len(raw) <= room:
		return append(out, raw...)
	case raw[0] == '"':
		return appendCutString(out, raw, room)
	case (raw[0] == '{' || raw[0] == '[') && depth < maxCutDepth:
		return appendCutNested(out, raw, room, depth)
	default:
		return append(out, `"`+leftOut(len(raw), "byte")+`"`...)
	}
}

// appendCutString ends a JSON string between two characters, however they are written.
func appendCutString(out []byte, raw string, room int) []byte {
	end := 1
	for most := room - len(leftOut(len(raw), "byte")) - 1; ; {
		size := characterSize(raw[end:])
		if end+size > most {
			break
		}
		end += size
	}
	out = append(out, raw[:end]...)
	return append(out, leftOut(len(raw)-end-1, "byte")+`"`...)
}

func characterSize(raw string) int {
	const escape = len(`\u0000`)
	switch {
	case raw[0] != '\\':
		_, size := utf8.DecodeRuneInString(raw)
		return size
	case raw[1] != 'u':
		return 2
	}
	if code, _ := strconv.ParseUint(raw[2:escape], 16, 16); code>>10 == 0xD800>>10 && strings.HasPrefix(raw[escape:], `\u`) {
		return 2 * escape // a surrogate pair
	}
	return escape
}

// appendCutNested keeps a list's leading items, or those of an object's fields that fit, and
// shares the room among them, so that a short field survives beside a huge one.
func appendCutNested(out []byte, raw string, room, depth int) []byte {
	object := raw[0] == '{'
	room -= minRoom // for the brackets and the note
	least := max(room/minItems, minRoom)
	if object {
		least = max(room/minFields, minRoom)
	}
	var keys, values []string
	var sizes []int
	free, dropped := room, 0
	for key, member := range gjson.Parse(raw).ForEach {
		frame := len(key.Raw) + len(",")
		if object {
			frame += len(":")
		}
		need := frame + min(len(member.Raw), least)
		if need > free || dropped > 0 && !object {
			dropped++
			continue
		}
		free, room = free-need, room-frame
		keys, values, sizes = append(keys, key.Raw), append(values, member.Raw), append(sizes, len(member.Raw))
	}
	share := fairShare(sizes, room)
	out = append(out, raw[0])
	for i, member := range values {
		if object {
			out = append(append(out, keys[i]...), ':')
		}
		out = append(appendCut(out, member, share, depth+1), ',')
	}
	switch {
	case dropped == 0:
		out = out[:len(out)-1]
	case object:
		out = append(out, `"…":"`+leftOut(dropped, "field")+`"`...)
	default:
		out = append(out, `"`+leftOut(dropped, "item")+`"`...)
	}
	return append(out, raw[len(raw)-1])
}
