package modeltest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// piecesPerText is how many deltas carry a text, or a call's arguments.
const piecesPerText = 3

type object = map[string]any

// stream writes server-sent events. A failed write means that the client left, which is its right.
type stream struct{ w http.ResponseWriter }

func (s stream) send(name string, value any) {
	data, _ := json.Marshal(value) // Only strings, numbers, slices and maps are sent.
	s.sendRaw(name, data)
}

func (s stream) sendRaw(name string, data []byte) {
	if name != "" {
		_, _ = fmt.Fprintf(s.w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(s.w, "data: %s\n\n", data)
	_ = http.NewResponseController(s.w).Flush()
}

func play(ctx context.Context, out stream, p protocol, a Answer) {
	out.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	p.begin(out, a)
	text := pieces(a.Text)
	if len(text) > 0 {
		p.text(out, text[0])
		text = text[1:]
	}
	if await(ctx, a.Hold); ctx.Err() != nil {
		return
	}
	for _, piece := range text {
		p.text(out, piece)
	}
	if a.Error != "" {
		p.fail(out, a.Error)
		return
	}
	p.rest(out, a)
	if !a.Cut {
		p.end(out)
	}
}

func await(ctx context.Context, hold <-chan struct{}) {
	if hold == nil {
		return
	}
	select {
	case <-hold:
	case <-ctx.Done():
	}
}

func pieces(text string) []string {
	var list []string
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(1, (len(runes)+piecesPerText-1)/piecesPerText)) {
		list = append(list, string(piece))
	}
	return list
}
