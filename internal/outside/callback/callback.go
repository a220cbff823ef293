// Package callback hands tasks to an agent behind monday.com's custom agent callback.
package callback

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"rouse/internal/core"
	"rouse/internal/outside"
)

// deadline is how long an agent has for its whole answer, or for the start of a stream.
const deadline = 30 * time.Second

var errLate = fmt.Errorf("the agent did not answer within %.0f seconds; one that needs longer must start an event stream", deadline.Seconds())

type agent struct {
	client *http.Client
	clock  clockwork.Clock
}

// New makes the caller of callbacks, which sends through the client's transport.
func New(client *http.Client, clock clockwork.Clock) core.OutsideAgent { return &agent{client, clock} }

// Answer implements core.OutsideAgent.
func (a *agent) Answer(caller context.Context, task *core.OutsideTask, host core.OutsideHost) (core.ModelReply, error) {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	timer := a.clock.AfterFunc(deadline, func() { cancel(errLate) })
	defer timer.Stop()

	scrubber := outside.NewScrubber(task.SigningSecret)
	text, passing := "", false
	res, err := a.send(ctx, task)
	if err == nil {
		defer res.Body.Close()
		text, err = (&answer{host: host, scrubber: scrubber}).read(res, func() { timer.Stop() })
	} else {
		passing = errors.As(err, new(unreached))
	}
	switch {
	case err == nil:
		return core.ModelReply{Text: text, Stop: core.StopDone}, nil
	case caller.Err() != nil:
		return core.ModelReply{}, caller.Err()
	case ctx.Err() != nil && !passing:
		err = errLate
	}
	return core.ModelReply{}, &core.ModelError{Message: scrubber.Scrub(err.Error()), Passing: passing}
}

// unreached is a failure to connect that may pass.
type unreached struct{ error }

func (a *agent) send(ctx context.Context, task *core.OutsideTask) (*http.Response, error) {
	if len(task.Turns) == 0 {
		return nil, errors.New("there is no message for the agent")
	}
	now := a.clock.Now()
	body := encode(task, now)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(task.CallbackURL), bytes.NewReader(body))
	if err != nil || req.URL.Host == "" {
		return nil, errors.New("the agent's callback_url must be a whole URL, such as https://agent.example.com/callback")
	}
	timestamp := strconv.FormatInt(now.UnixMilli(), 10)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "text/event-stream, application/json")
	req.Header.Set("X-Monday-Agent-Id", task.AgentID.String())
	req.Header.Set("X-Monday-Timestamp", timestamp)
	req.Header.Set("X-Monday-Signature", sign(task.SigningSecret, timestamp, body))

	res, sent, err := outside.Send(a.client, req)
	if err == nil {
		return res, nil
	}
	if sent {
		return nil, fmt.Errorf("no answer from the agent at %s, which may have got the task: %w", req.URL.Host, err)
	}
	err = fmt.Errorf("cannot reach the agent at %s: %w", req.URL.Host, err)
	if errors.As(err, new(*core.Error)) || errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) {
		return nil, err
	}
	return nil, unreached{err}
}

func sign(secret core.Secret, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

type request struct {
	Event       string  `json:"event"`
	TriggerType string  `json:"triggerType"`
	Payload     payload `json:"payload"`
	Timestamp   string  `json:"timestamp"`
	Stream      bool    `json:"stream"`
}

type payload struct {
	Text           string `json:"text"`
	ConversationID string `json:"conversationId"`
	// The rest is Rouse's own.
	RunID        string         `json:"runId"`
	Source       core.RunSource `json:"source"`
	Instructions string         `json:"instructions,omitempty"`
}

func encode(task *core.OutsideTask, now time.Time) []byte {
	last := task.Turns[len(task.Turns)-1]
	if len(last.Images) > 0 {
		last.Text += fmt.Sprintf("\n\n[left out: %d attached image(s), which a callback cannot carry]", len(last.Images))
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	// Some receivers check the signature against JSON.stringify of what they parsed.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(request{ // Strings always encode.
		Event: "agent_triggered", TriggerType: triggerType(task.Source), Stream: true,
		Timestamp: now.UTC().Format("2006-01-02T15:04:05.000Z"),
		Payload: payload{
			Text: last.Text, ConversationID: task.SessionID.String(),
			RunID: task.RunID.String(), Source: task.Source, Instructions: task.System,
		},
	})
	return bytes.TrimSpace(body.Bytes())
}

func triggerType(source core.RunSource) string {
	switch source {
	case core.SourceChat:
		return "chat"
	case core.SourceMention:
		return "mention"
	default:
		return "unknown"
	}
}
