package openai

import (
	"encoding/json"
	"strings"

	"rouse/internal/core"
	"rouse/internal/provider"
)

// callDelta is a piece of a tool call.
type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	// Extra carries Gemini's thought signature, which it wants back with the call.
	Extra *json.RawMessage `json:"extra_content"`
}

// arguments should be a string that holds JSON, but some servers send the object itself.
type arguments string

// UnmarshalJSON implements json.Unmarshaler.
func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

// native is this protocol's core.Turn.Native.
type native struct {
	Extras map[string]json.RawMessage `json:"openai_extra_content"`
}

// calls sorts pieces into tool calls. By the protocol the index alone tells calls apart, but
// servers leave it out, send 0 for every call, or leave out the id.
type calls struct {
	list []*call
	// open finds a call by index and id; the empty id finds the latest at that index.
	open  map[callKey]*call
	index int
}

type callKey struct {
	index int
	id    string
}

type call struct {
	*provider.ToolCall
	extra json.RawMessage
}

func (c *calls) add(x *provider.Exchange, d *callDelta) {
	if d.Index != nil {
		c.index = *d.Index
	}
	to := c.find(d)
	if to == nil {
		to = &call{ToolCall: x.AddCall("", "")}
		if c.open == nil {
			c.open = map[callKey]*call{}
		}
		c.list, c.open[callKey{c.index, ""}] = append(c.list, to), to
	}
	if to.ID == "" {
		x.Count(len(d.ID))
		to.ID, c.open[callKey{c.index, d.ID}] = d.ID, to
	}
	if to.Name == "" {
		x.Count(len(d.Function.Name))
		to.Name = d.Function.Name
	}
	if d.Extra != nil {
		x.Count(len(*d.Extra))
		to.extra = *d.Extra
	}
	x.Write(&to.Arguments, string(d.Function.Arguments))
}

// find gives the call that d continues, or nil if d starts one.
func (c *calls) find(d *callDelta) *call {
	if known := c.open[callKey{c.index, d.ID}]; known != nil && d.ID != "" {
		return known
	}
	latest := c.open[callKey{c.index, ""}]
	if latest == nil || latest.Name == "" || d.Function.Name == "" {
		return latest
	}
	// A name comes again: with another call, or from a server that repeats it in every piece.
	nextObject := strings.HasSuffix(latest.Arguments.String(), "}") && strings.HasPrefix(string(d.Function.Arguments), "{")
	if d.ID != "" || d.Function.Name != latest.Name || nextObject {
		return nil
	}
	return latest
}

// native keeps what must go back with the reply's calls, under their final ids.
func (c *calls) native(final []core.ToolCall) json.RawMessage {
	kept := native{Extras: map[string]json.RawMessage{}}
	for i, call := range final {
		if extra := c.list[i].extra; extra != nil {
			kept.Extras[call.ID] = extra
		}
	}
	if len(kept.Extras) == 0 {
		return nil
	}
	data, _ := json.Marshal(kept) // The extras were decoded as JSON, so they encode.
	return data
}
