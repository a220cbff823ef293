package tool

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/core"
	"rouse/internal/outside"
)

func TestResults(t *testing.T) {
	const (
		png  = "\x89PNG\r\n\x1a\n"
		only = "; only text and PNG, JPEG, GIF or WebP images of up to 5 MiB are passed on]"
	)
	encoded := func(data string) string { return `"` + base64.StdEncoding.EncodeToString([]byte(data)) + `"` }
	image := []core.Image{{MediaType: "image/png", Data: []byte(png)}}
	for _, c := range []struct {
		content, more string
		want          core.ToolResult
	}{
		{`{"type":"text","text":"a\u0000"},{"type":"text","text":"b"}`, `,"isError":true`, core.ToolResult{Text: "a\uFFFD\nb", Failed: true}},
		{`{"type":"image","mimeType":"image/jpeg","data":` + encoded(png) + `}`, "", core.ToolResult{Images: image}},
		{`{"type":"resource","resource":{"uri":"x:a","blob":` + encoded(png) + `}}`, "", core.ToolResult{Images: image}},
		{
			`{"type":"image","mimeType":"image/png","data":` + encoded(png+strings.Repeat("x", maxImageBytes)) + `}`, "",
			core.ToolResult{Text: "[left out: an image (image/png, 5242888 bytes)" + only},
		},
		{`{"type":"audio","mimeType":"audio/wav","data":` + encoded("la") + `}`, "", core.ToolResult{Text: "[left out: audio (audio/wav, 2 bytes)" + only}},
		{`{"type":"resource","resource":{"uri":"x:a","text":"log"}}`, "", core.ToolResult{Text: "[resource: x:a]\nlog"}},
		{
			`{"type":"resource","resource":{"uri":"x:a","mimeType":"text/csv","blob":` + encoded("1,2") + `}}`, "",
			core.ToolResult{Text: "[the resource x:a]\n1,2"},
		},
		{`{"type":"resource"}`, "", core.ToolResult{Text: "[left out: an empty resource]"}},
		{`{"type":"resource_link","uri":"x:a","name":"Log"}`, "", core.ToolResult{Text: "[link: x:a Log]"}},
		{`{"type":"text","text":"found"}`, `,"structuredContent":{"a":"<b>"}`, core.ToolResult{Text: "found\n" + `{"a":"<b>"}`}},
		{`{"type":"text","text":"hi"}`, `,"structuredContent":{"result":"hi"}`, core.ToolResult{Text: "hi"}},
		{`{"type":"text","text":"[9007199254740993]"}`, `,"structuredContent":[9007199254740993]`, core.ToolResult{Text: "[9007199254740993]"}},
		{
			"", `,"structuredContent":{"id":9007199254740993}`,
			core.ToolResult{Text: `{"id":9007199254740992}` + "\n[numbers of 16 digits or more in this JSON may have been rounded]"},
		},
	} {
		var answer mcp.CallToolResult
		require.NoError(t, json.Unmarshal([]byte(`{"content":[`+c.content+`]`+c.more+`}`), &answer))
		assert.Equal(t, c.want, convert(&answer, outside.NewScrubber()))
	}

	var unfinished mcp.CallToolResult
	require.NoError(t, json.Unmarshal([]byte(`{"resultType":"input_required"}`), &unfinished))
	assert.True(t, convert(&unfinished, outside.NewScrubber()).Failed)
}
