package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"rouse/internal/core"
)

// content is a message's body in either protocol: a string, or a list of blocks.
type content []block

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`

	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	Source struct {
		MediaType string `json:"media_type"`
		Data      []byte `json:"data"`
	} `json:"source"`

	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
	Content   content         `json:"content"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// turn gathers the text, images and calls of c.
func (c content) turn(role core.MessageRole) (core.Turn, error) {
	turn := core.Turn{Role: role}
	for _, b := range c {
		switch b.Type {
		case "text":
			turn.Text += b.Text
		case "image":
			turn.Images = append(turn.Images, core.Image(b.Source))
		case "image_url":
			mediaType, encoded, found := strings.Cut(strings.TrimPrefix(b.ImageURL.URL, "data:"), ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			if !found || err != nil {
				return turn, errors.New("an image must be a base64 data URL")
			}
			turn.Images = append(turn.Images, core.Image{MediaType: mediaType, Data: data})
		case "tool_use":
			turn.Calls = append(turn.Calls, core.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
		case "thinking", "redacted_thinking":
		default:
			return turn, fmt.Errorf("a block of type %q cannot stand here", b.Type)
		}
	}
	return turn, nil
}
