package acp

import (
	"encoding/base64"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/internal/core"
)

// prompt writes the whole session out, as the process is new to it. The task's text comes last.
func prompt(task *core.OutsideTask, takesImages bool) []sdk.ContentBlock {
	var blocks []sdk.ContentBlock
	if task.System != "" {
		blocks = append(blocks, tagged("instructions", task.System))
	}
	for i, turn := range task.Turns {
		for _, image := range turn.Images {
			if takesImages {
				blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
			} else {
				blocks = append(blocks, sdk.TextBlock("[left out: an image attached to the next message, as you take none]\n"))
			}
		}
		switch {
		case i == len(task.Turns)-1:
			blocks = append(blocks, sdk.TextBlock(turn.Text))
		case turn.Role == core.FromAssistant:
			blocks = append(blocks, tagged("your_earlier_answer", turn.Text))
		default:
			blocks = append(blocks, tagged("earlier_message", turn.Text))
		}
	}
	return blocks
}

func tagged(tag, text string) sdk.ContentBlock {
	return sdk.TextBlock(fmt.Sprintf("<%s>\n%s\n</%[1]s>\n\n", tag, text))
}

func blockText(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return fmt.Sprintf("[%s](%s)", block.ResourceLink.Name, block.ResourceLink.Uri)
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		return block.Resource.Resource.TextResourceContents.Text
	}
	return "[left out: content that is not text]"
}

func contentText(content []sdk.ToolCallContent) string {
	var parts []string
	for _, part := range content {
		switch {
		case part.Content != nil:
			parts = append(parts, blockText(part.Content.Content))
		case part.Diff != nil && part.Diff.OldText != nil:
			parts = append(parts, fmt.Sprintf("%s, before:\n%s\nafter:\n%s", part.Diff.Path, *part.Diff.OldText, part.Diff.NewText))
		case part.Diff != nil:
			parts = append(parts, fmt.Sprintf("%s, a new file:\n%s", part.Diff.Path, part.Diff.NewText))
		}
	}
	return strings.Join(parts, "\n")
}
