package callback

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"rouse/internal/core"
	"rouse/internal/outside"
)

const (
	maxBodyBytes = 1 << 20
	endMarker    = "[DONE]"
	bom          = "\uFEFF"
)

// answer reads one response.
type answer struct {
	host     core.OutsideHost
	scrubber outside.Scrubber
	text     strings.Builder
}

// read gives the agent's text, and calls streaming once the response proves to be a stream.
func (a *answer) read(res *http.Response, streaming func()) (string, error) {
	body := http.MaxBytesReader(nil, res.Body, maxBodyBytes)
	if res.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(body) // The status says enough if this fails.
		return "", fmt.Errorf("the agent's callback must answer 200, but %s", a.scrubber.Refusal(res, said))
	}
	a.host.Progress("")
	read := a.readJSON
	if mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type")); mediaType == "text/event-stream" {
		streaming()
		read = a.readStream
	}
	err := read(body)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = fmt.Errorf("the agent's response is larger than %d MiB", maxBodyBytes>>20)
	}
	return a.text.String(), err
}

func (a *answer) add(text string) {
	text = core.CleanText(text)
	a.text.WriteString(text)
	a.host.Progress(text)
}

func (a *answer) readJSON(body io.Reader) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("the agent's response was cut short: %w", err)
	}
	var reply struct {
		Success *bool
		Message string
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte(bom)), &reply); err != nil || reply.Success == nil {
		return fmt.Errorf(`the agent must answer {"success": true, "message": "..."} or a text/event-stream, but sent %s`,
			cmp.Or(a.scrubber.Quote(string(data)), "nothing"))
	}
	if !*reply.Success {
		return a.failed(cmp.Or(reply.Message, string(data)))
	}
	a.add(reply.Message)
	return nil
}

func (a *answer) failed(said string) error {
	return fmt.Errorf("the agent reported a failure: %s", a.scrubber.Quote(said))
}

// readStream does not wait for the blank line after the end marker, which agents often leave out.
func (a *answer) readStream(body io.Reader) error {
	lines := bufio.NewReader(body)
	var data []string
	for {
		line, err := lines.ReadString('\n')
		line = strings.TrimSpace(strings.TrimPrefix(line, bom))
		value, isData := strings.CutPrefix(line, "data:")
		done := isData && strings.TrimSpace(value) == endMarker
		switch {
		case !done && errors.Is(err, io.EOF):
			return errors.New("the agent's stream ended without its end marker, data: " + endMarker)
		case !done && err != nil:
			return fmt.Errorf("the agent's stream was cut short before its end marker: %w", err)
		case done || line == "":
			if err := a.event(strings.TrimSpace(strings.Join(data, "\n"))); err != nil || done {
				return err
			}
			data = data[:0]
		case isData:
			data = append(data, value)
		default:
			a.host.Progress("")
		}
	}
}

func (a *answer) event(data string) error {
	if data == "" {
		return nil
	}
	var (
		event struct {
			Type    string
			Content json.RawMessage
		}
		text string
	)
	err := json.Unmarshal([]byte(data), &event)
	if err == nil && event.Type == "text" {
		err = json.Unmarshal(event.Content, &text)
	}
	switch {
	case err != nil || event.Type == "":
		return fmt.Errorf(`each event must be like {"type":"text","content":"..."} with a blank line after it, but the agent sent %s`,
			a.scrubber.Quote(data))
	case event.Type == "error":
		return a.failed(data)
	}
	a.add(text)
	return nil
}
