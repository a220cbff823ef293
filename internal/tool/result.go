package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/core"
	"rouse/internal/outside"
)

const maxImageBytes = 5 << 20

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// result gathers the parts of a tool's answer.
type result struct {
	texts  []string
	images []core.Image
}

func convert(answer *mcp.CallToolResult, credentials outside.Scrubber) core.ToolResult {
	if answer.NeedsInput() {
		return core.ToolResult{Failed: true, Text: "The tool did not finish: it is busy, or wants input from a person, which Rouse cannot give it."}
	}
	var r result
	for _, content := range answer.Content {
		r.add(content)
	}
	if answer.StructuredContent != nil {
		r.addStructured(answer.StructuredContent)
	}
	return core.ToolResult{Text: credentials.Scrub(strings.Join(r.texts, "\n")), Images: r.images, Failed: answer.IsError}
}

func (r *result) note(format string, args ...any) {
	r.texts = append(r.texts, "["+fmt.Sprintf(format, args...)+"]")
}

func (r *result) add(content mcp.Content) {
	switch content := content.(type) {
	case *mcp.TextContent:
		r.texts = append(r.texts, content.Text)
	case *mcp.ImageContent:
		r.addBinary("an image", content.MIMEType, content.Data)
	case *mcp.AudioContent:
		r.addBinary("audio", content.MIMEType, content.Data)
	case *mcp.ResourceLink:
		r.note("link: %s", strings.Join(strings.Fields(content.URI+" "+cmp.Or(content.Title, content.Name)+" "+content.Description), " "))
	case *mcp.EmbeddedResource:
		switch resource := content.Resource; {
		case resource == nil:
			r.note("left out: an empty resource")
		case len(resource.Blob) == 0:
			r.note("resource: %s", resource.URI)
			r.texts = append(r.texts, resource.Text)
		default:
			r.addBinary("the resource "+resource.URI, resource.MIMEType, resource.Blob)
		}
	default:
		r.note("left out: content of a kind that a tool's result cannot have")
	}
}

// addBinary goes by the bytes: a provider refuses the whole conversation over a mislabelled image.
func (r *result) addBinary(what, label string, data []byte) {
	switch mediaType := http.DetectContentType(data); {
	case slices.Contains(imageTypes, mediaType) && len(data) <= maxImageBytes:
		r.images = append(r.images, core.Image{MediaType: mediaType, Data: data})
	case strings.HasPrefix(label, "text/") || label == "application/json":
		r.note("%s", what)
		r.texts = append(r.texts, string(data))
	default:
		r.note("left out: %s (%s, %d bytes); only text and PNG, JPEG, GIF or WebP images of up to %d MiB are passed on",
			what, cmp.Or(label, mediaType), len(data), maxImageBytes>>20)
	}
}

// addStructured adds the value unless the text says the same, as the specification asks it to.
func (r *result) addStructured(value any) {
	for _, text := range r.texts {
		var said any
		if json.Unmarshal([]byte(text), &said) != nil {
			said = text
		}
		if reflect.DeepEqual(value, said) || wraps(value, text) {
			return
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	r.texts = append(r.texts, strings.TrimSpace(text.String()))
	if rounded(value) {
		r.note("numbers of 16 digits or more in this JSON may have been rounded")
	}
}

// wraps reports whether value is just the text under one key, as servers wrap a plain result.
func wraps(value any, text string) bool {
	object, _ := value.(map[string]any)
	return len(object) == 1 && (object["result"] == text || object["content"] == text)
}

// rounded looks for numbers that may have lost digits, as the SDK decodes them all as float64.
func rounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, rounded)
	case map[string]any:
		return rounded(slices.Collect(maps.Values(value)))
	}
	return false
}
