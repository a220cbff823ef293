package store

import (
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"rouse/internal/core"
)

// Notes gives an agent's memory, by key.
func (r Reader) Notes(agent core.ID) ([]*core.Note, error) {
	return find[core.Note](r.db().Where("agent_id = ?", agent).Order("key"))
}

// NoteKey gives the one spelling of a key.
func NoteKey(key string) string {
	return strings.ToLower(strings.Join(strings.Fields(core.CleanText(key)), " "))
}

// SetNote writes a note, if the memory has room for it.
func (tx *Tx) SetNote(agent core.ID, key, value string) (*core.Note, error) {
	note := &core.Note{AgentID: agent, Key: NoteKey(key), Value: core.CleanText(value), UpdatedAt: tx.Now}
	if note.Key == "" || utf8.RuneCountInString(note.Key) > core.MaxMemoryKey {
		return nil, core.Invalid("key", "must have 1 to %d characters", core.MaxMemoryKey)
	}
	if err := tx.deleteNote(agent, key).Error; err != nil {
		return nil, err
	}
	others, err := tx.Notes(agent)
	if err != nil {
		return nil, err
	}
	size := len(note.Key) + len(note.Value)
	for _, other := range others {
		size += len(other.Key) + len(other.Value)
	}
	if size > core.MaxMemoryBytes || len(others) >= core.MaxMemoryNotes {
		return nil, core.Invalid("value", "would take the memory to %d bytes in %d notes, and it holds %d bytes in %d; shorten or delete notes",
			size, len(others)+1, core.MaxMemoryBytes, core.MaxMemoryNotes)
	}
	return note, tx.db().Create(note).Error
}

// DeleteNote removes a note.
func (tx *Tx) DeleteNote(agent core.ID, key string) error {
	result := tx.deleteNote(agent, key)
	if result.Error == nil && result.RowsAffected == 0 {
		return core.NotFound("key", "the memory has no note %q", core.Clip(key, core.MaxMemoryKey))
	}
	return result.Error
}

func (tx *Tx) deleteNote(agent core.ID, key string) *gorm.DB {
	return tx.db().Exec("DELETE FROM notes WHERE agent_id = ? AND key = ?", agent, NoteKey(key))
}

// DeleteNotesOf empties an agent's memory.
func (tx *Tx) DeleteNotesOf(agent core.ID) error {
	return tx.db().Exec("DELETE FROM notes WHERE agent_id = ?", agent).Error
}
