package anthropic

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"rouse/internal/core"
	"rouse/internal/provider"
)

const (
	// defaultMaxTokens serves a request without a cap, which the protocol does not allow.
	defaultMaxTokens = 8192
	// noText stands for content that is blank but may not be.
	noText = "(empty)"
)

type block = sdk.ContentBlockParamUnion

// notInID matches what the API refuses in a call's id, which another provider may have made.
var notInID = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

func callID(id string) string { return notInID.ReplaceAllString(id, "_") }

func newParams(req *core.ModelRequest) (sdk.MessageNewParams, error) {
	params := sdk.MessageNewParams{
		Model:     req.Model,
		MaxTokens: int64(cmp.Or(max(req.MaxOutputTokens, 0), defaultMaxTokens)),
		Messages:  messages(req.Turns),
	}
	if !blank(req.System) {
		params.System = []sdk.TextBlockParam{{Text: req.System}}
	}
	for _, tool := range req.Tools {
		schema, err := provider.Schema(tool)
		if err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name:        tool.Name,
			Description: sdk.String(tool.Description),
			InputSchema: param.Override[sdk.ToolInputSchemaParam](schema),
		}})
	}
	return params, nil
}

func messages(turns []core.Turn) []sdk.MessageParam {
	list := make([]sdk.MessageParam, 0, len(turns))
	for i, turn := range turns {
		switch {
		case turn.Role == core.FromAssistant:
			if !blank(turn.Text) || len(turn.Calls) > 0 {
				list = append(list, sdk.NewAssistantMessage(assistantBlocks(turn)...))
			}
		case turn.Role != core.FromTool:
			list = append(list, sdk.NewUserMessage(content(turn)...))
		case i > 0 && turns[i-1].Role == core.FromTool:
			results := &list[len(list)-1]
			results.Content = append(results.Content, toolResult(turn))
		default:
			list = append(list, sdk.NewUserMessage(toolResult(turn)))
		}
	}
	return list
}

// content gives a user's or a tool's text and images: at least one block.
func content(turn core.Turn) []block {
	blocks := appendText(nil, turn.Text)
	for _, image := range turn.Images {
		blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
	}
	if blocks == nil {
		return appendText(nil, noText)
	}
	return blocks
}

func toolResult(turn core.Turn) block {
	result := &sdk.ToolResultBlockParam{ToolUseID: callID(turn.CallID), IsError: sdk.Bool(turn.Failed)}
	for _, b := range content(turn) {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage})
	}
	return block{OfToolResult: result}
}

// assistantBlocks puts each thinking block back where it stood among the text and the calls.
func assistantBlocks(turn core.Turn) []block {
	var (
		blocks      []block
		text, calls int
	)
	advance := func(toText, toCalls int) {
		toText = min(max(toText, text), len(turn.Text))
		blocks, text = appendText(blocks, turn.Text[text:toText]), toText
		for ; calls < min(toCalls, len(turn.Calls)); calls++ {
			call := turn.Calls[calls]
			blocks = append(blocks, sdk.NewToolUseBlock(callID(call.ID), json.RawMessage(provider.Arguments(call)), call.Name))
		}
	}
	for _, t := range readThoughts(turn.Native) {
		advance(t.TextBefore, t.CallsBefore)
		blocks = append(blocks, t.block())
	}
	advance(len(turn.Text), len(turn.Calls))
	return blocks
}

// appendText leaves out blank text, which the API refuses.
func appendText(blocks []block, text string) []block {
	if blank(text) {
		return blocks
	}
	return append(blocks, sdk.NewTextBlock(text))
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }
