package openai

import (
	"encoding/base64"
	"encoding/json"

	sdk "github.com/openai/openai-go/v3"

	"rouse/internal/core"
	"rouse/internal/provider"
)

type (
	message = sdk.ChatCompletionMessageParamUnion
	part    = sdk.ChatCompletionContentPartUnionParam
)

func newParams(req *core.ModelRequest) (sdk.ChatCompletionNewParams, error) {
	params := sdk.ChatCompletionNewParams{
		Model:         req.Model,
		Messages:      messages(req),
		StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
	}
	for _, tool := range req.Tools {
		schema, err := provider.Schema(tool)
		if err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(sdk.FunctionDefinitionParam{
			Name: tool.Name, Description: sdk.String(tool.Description), Parameters: schema,
		}))
	}
	return params, nil
}

func messages(req *core.ModelRequest) []message {
	list := make([]message, 0, len(req.Turns)+1)
	if req.System != "" {
		list = append(list, sdk.SystemMessage(req.System))
	}
	// A tool message takes no images, and nothing may come between one turn's results, so their
	// images follow the last of them in a user message.
	var shown []part
	for i, turn := range req.Turns {
		switch turn.Role {
		case core.FromAssistant:
			if turn.Text != "" || len(turn.Calls) > 0 {
				list = append(list, assistantMessage(turn))
			}
		case core.FromTool:
			list = append(list, toolMessage(turn))
			if len(turn.Images) > 0 {
				shown = append(shown, parts("Images from the tool call "+turn.CallID+":", turn.Images)...)
			}
			if shown != nil && (i+1 == len(req.Turns) || req.Turns[i+1].Role != core.FromTool) {
				list, shown = append(list, sdk.UserMessage(shown)), nil
			}
		default:
			list = append(list, userMessage(turn))
		}
	}
	return list
}

// userMessage sends plain text as a string, which every chat template takes.
func userMessage(turn core.Turn) message {
	if len(turn.Images) == 0 {
		return sdk.UserMessage(turn.Text)
	}
	return sdk.UserMessage(parts(turn.Text, turn.Images))
}

func toolMessage(turn core.Turn) message {
	if turn.Failed {
		return sdk.ToolMessage(provider.FailedPrefix+turn.Text, turn.CallID)
	}
	return sdk.ToolMessage(turn.Text, turn.CallID)
}

func assistantMessage(turn core.Turn) message {
	var said sdk.ChatCompletionAssistantMessageParam
	if turn.Text != "" {
		said.Content.OfString = sdk.String(turn.Text)
	}
	var kept native
	_ = json.Unmarshal(turn.Native, &kept) // Another protocol's Native means nothing here.
	for _, call := range turn.Calls {
		sent := &sdk.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		sent.Function.Name, sent.Function.Arguments = call.Name, provider.Arguments(call)
		if extra, ok := kept.Extras[call.ID]; ok {
			sent.SetExtraFields(map[string]any{"extra_content": extra})
		}
		said.ToolCalls = append(said.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
	}
	return message{OfAssistant: &said}
}

func parts(text string, images []core.Image) []part {
	var list []part
	if text != "" {
		list = append(list, sdk.TextContentPart(text))
	}
	for _, image := range images {
		list = append(list, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{
			URL: "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data),
		}))
	}
	return list
}
