package server_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/apitest"
	"rouse/internal/core"
	"rouse/internal/provider/modeltest"
)

func pngOf(width, height int) []byte {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height)))
	return data.Bytes()
}

// sendParts posts a multipart request. Its files are named 0, 1 and so on, and all claim to be JPEG.
func (h *harness) sendParts(operations, places string, files ...[]byte) apitest.Response {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	require.NoError(h.t, form.WriteField("operations", operations))
	require.NoError(h.t, form.WriteField("map", places))
	for i, data := range files {
		part, err := form.CreateFormFile(fmt.Sprint(i), "shot.jpg")
		require.NoError(h.t, err)
		_, _ = part.Write(data)
	}
	require.NoError(h.t, form.Close())
	return h.Send(http.MethodPost, h.URL+"/graphql", body.String(), "Authorization", h.Token, "Content-Type", form.FormDataContentType())
}

// show opens a chat with images and no text.
func (h *harness) show(agent string, files ...[]byte) apitest.Response {
	var places []string
	for i := range files {
		places = append(places, fmt.Sprintf(`"%d": ["variables.images.%[1]d"]`, i))
	}
	return h.sendParts(showOperation(agent, len(files)), "{"+strings.Join(places, ",")+"}", files...)
}

func showOperation(agent string, images int) string {
	return fmt.Sprintf(`{"query": "mutation($images: [Upload!]) { start_session(agent_id: %s, text: \"\", images: $images) { messages { images { media_type path } } } }",
		"variables": {"images": [null%s]}}`, agent, strings.Repeat(",null", images-1))
}

func TestImagesReachTheModelAndStayInTheSession(t *testing.T) {
	onBothProtocols(t, playing(modeltest.Answer{Text: "Grey."}), func(t *testing.T, h *harness, model *modeltest.Server) {
		res := h.show(h.Agent("Scout", nil), pngOf(1, 1), pngOf(2, 2))
		stored := res.Get("data.start_session.messages.0.images.1")
		require.Equal(t, "image/png", stored.Get("media_type").String(), res.Body)
		h.do(`mutation { send_message(session_id: 1, text: "And now?") { run_id } }`)
		h.ended("2")
		for _, call := range model.Calls() {
			assert.Equal(t, []core.Image{{MediaType: "image/png", Data: pngOf(1, 1)}, {MediaType: "image/png", Data: pngOf(2, 2)}}, call.Turns[0].Images)
		}
		url := h.URL + stored.Get("path").String()
		assert.Equal(t, string(pngOf(2, 2)), h.Send(http.MethodGet, url, "", "Authorization", h.Token).Body)
		assert.Equal(t, http.StatusUnauthorized, h.Send(http.MethodGet, url, "").Status)
	})
}

func TestUploadsThatAreRefused(t *testing.T) {
	h := start(t)
	agent, small := h.dryAgent(), pngOf(1, 1)
	padded := func(size int) []byte { return slices.Concat(small, make([]byte, size-len(small))) }
	for want, res := range map[string]apitest.Response{
		"is not a PNG, JPEG, GIF or WebP": h.show(agent, []byte("<svg/>")),
		`"shot.jpg" is not a PNG`:         h.show(agent, nil),
		"the limit is 5 MB":               h.show(agent, padded(5<<20+1)),
		"8001 by 1 pixels":                h.show(agent, pngOf(8001, 1)),
		"up to 10 images":                 h.show(agent, slices.Repeat([][]byte{small}, 11)...),
		"20 MB in all":                    h.show(agent, slices.Repeat([][]byte{padded(4<<20 + 1)}, 5)...),
		"carries only text":               h.show(h.callbackAgent(nil).id, small),
		"which is missing":                h.sendParts(showOperation(agent, 1), `{"0": ["variables.images.0"]}`),
		"is not among the variables":      h.sendParts(showOperation(agent, 1), `{"0": ["variables.images.7"]}`, small),
		"its part map must look like":     h.sendParts(showOperation(agent, 1), ``, small),
		"its part operations must hold":   h.sendParts("mutation {}", `{}`),
		"multipart":                       h.Try(`mutation { start_session(agent_id: 1, text: "Look", images: ["shot.png"]) { id } }`, nil),
	} {
		assert.Contains(t, res.Get("errors.0.message").String(), want)
	}
	assert.Zero(t, h.sessionCount())
}

func TestCommands(t *testing.T) {
	h := start(t)
	agent := h.dryAgent()
	const (
		set  = `mutation { set_agent_command(agent_id: 1, name: %q, prompt: %q) { commands { name } } }`
		chat = `mutation($text: String!) { start_session(agent_id: 1, text: $text) { prompt } }`
	)
	h.do(set, "review", "An old prompt")
	h.do(set, " /Review ", "Review {args}, please.")
	assert.Equal(t, []string{"review", "standup"}, texts(h.do(set, "standup", "Sum up."), "commands.#.name"))
	for text, want := range map[string]string{
		"/review MR 7":           "Review MR 7, please.",
		" /REVIEW\u00a0{args}\n": "Review {args}, please.",
		"/standup":               "Sum up.",
		"/standup\nfor Monday":   "Sum up.\n\nfor Monday",
		"/etc/hosts is wrong":    "/etc/hosts is wrong",
		"/index.html is slow":    "/index.html is slow",
		"Run /review":            "Run /review",
	} {
		assert.Equal(t, want, h.Do(chat, vars{"text": text}).Get("prompt").String())
	}
	assert.Contains(t, h.Fail(invalid, chat, vars{"text": "/revue 7"}), "its commands are: /review, /standup")
	assert.Equal(t, "/review 7", h.ended(h.wake(agent, "/review 7")).Get("summary").String(), "only chat has commands")
	assert.Contains(t, h.fail(invalid, set, "two words", "Go"), "one word")

	h.do(`mutation { remove_agent_command(agent_id: 1, name: "/review") { id } }`)
	assert.Contains(t, h.fail(invalid, `mutation { send_message(session_id: 1, text: "/review 7") { run_id } }`), "its commands are: /standup")
}
