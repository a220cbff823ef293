package match

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/pretty"
)

const (
	eventsVariable = "events"
	// maxItem is the most of one event that a group keeps.
	maxItem = 64 << 10
)

// eventsMark stands for {events} until a group closes. No sender can guess it.
var eventsMark = rand.Text()

// HasEvents reports whether the template uses {events}.
func (t *Template) HasEvents() bool {
	return slices.ContainsFunc(t.slots, func(s slot) bool { return s.field.source == fromVars && s.field.key == eventsVariable })
}

// RenderFrame renders a group's template from its first event, and gives the text round each {events}.
// It takes at most a quarter of a prompt beyond the template's own text, and leaves the rest to the events.
func (t *Template) RenderFrame(in *Input) ([]string, error) {
	text, err := t.Render(in, t.fixed+DefaultPromptLimit/4)
	return strings.Split(text, eventsMark), err
}

// Item gives the body as one item of {events}: compact JSON of bounded size.
func (in *Input) Item() string {
	text := in.walk(nil).fit(maxItem)
	if in.JSON {
		return string(pretty.Ugly([]byte(text)))
	}
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// FillFrame puts a JSON list of all the items into a frame. The longest are shortened to fit a prompt.
func FillFrame(frame, items []string) string {
	room, sizes := DefaultPromptLimit, make([]int, len(items))
	for _, piece := range frame {
		room -= len(piece)
	}
	for i, item := range items {
		sizes[i] = len(item)
	}
	const separator = ",\n"
	share := max(minRoom, fairShare(sizes, room/max(1, len(frame)-1)-len(separator)*(len(items)+1)))
	fitted := make([]string, len(items))
	for i, item := range items {
		fitted[i] = (&value{text: item, kind: kindDocument}).fit(share)
	}
	return strings.Join(frame, "["+strings.Join(fitted, separator)+"]")
}
