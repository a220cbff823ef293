package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/store"
)

// MemoryTools are the built-in tools of an agent that has a memory.
var MemoryTools = []core.ToolSpec{
	{
		Name: "read", Description: "Read your memory: the notes that you kept in earlier sessions, as a JSON object by key.",
		Schema: json.RawMessage(`{"type":"object","properties":{"key":{"type":"string","description":"Only this note. Leave it out for all."}}}`),
	},
	{
		Name:        "write",
		Description: fmt.Sprintf("Keep a note for later sessions, in place of any with the same key. All notes together hold %d KB.", core.MaxMemoryBytes>>10),
		Schema:      json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"},"value":{"type":"string"}},"required":["key","value"]}`),
	},
	{
		Name: "delete", Description: "Delete a note from your memory.",
		Schema: json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"}},"required":["key"]}`),
	},
}

func (w *worker) useMemory(ctx context.Context, tool, arguments string) (core.ToolResult, error) {
	// Models pass numbers and objects where a string was asked for; those are kept as they were written.
	text := func(name string) string {
		if value := gjson.Get(arguments, name); value.Type != gjson.String && value.Type != gjson.Null {
			return value.Raw
		}
		return gjson.Get(arguments, name).Str
	}
	key := store.NoteKey(text("key"))
	if tool == "read" {
		notes, err := read(ctx, w, func(r store.Reader) ([]*core.Note, error) { return r.Notes(w.agent.ID) })
		found := map[string]string{}
		for _, note := range notes {
			if key == "" || key == note.Key {
				found[note.Key] = note.Value
			}
		}
		return core.ToolResult{Text: cmp.Or(string(core.Object(found)), "{}")}, err
	}
	err := w.Store.Write(ctx, func(tx *store.Tx) error {
		if tool == "delete" {
			return tx.DeleteNote(w.agent.ID, key)
		}
		if !gjson.Get(arguments, "value").Exists() {
			return core.Invalid("value", "is missing")
		}
		_, err := tx.SetNote(w.agent.ID, key, text("value"))
		return err
	})
	if mistake, ok := errors.AsType[*core.Error](err); ok {
		return core.ToolResult{Text: mistake.Error(), Failed: true}, nil
	} else if err != nil {
		return core.ToolResult{}, core.ErrUnavailable
	}
	return core.ToolResult{Text: "Done."}, nil
}
