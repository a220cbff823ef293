// Package modeltest is a scripted model server on loopback. It speaks OpenAI's and Anthropic's
// protocols, and refuses the conversations that their APIs refuse.
package modeltest

import (
	"context"
	"sync/atomic"
	"time"

	"rouse/internal/core"
)

// The values of Call.Protocol.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Call is a request as the server understood it.
type Call struct {
	Protocol string
	APIKey   string
	Model    string
	System   string
	// Turns is the conversation. Over OpenAI's protocol a tool's images arrive in a user's turn.
	Turns []core.Turn
	// Tools names the tools on offer.
	Tools     []string
	MaxTokens int
	// Context ends when the client leaves or the server closes.
	Context context.Context
}

// Last gives the newest turn, or the zero Turn if there is none.
func (c Call) Last() core.Turn {
	if len(c.Turns) == 0 {
		return core.Turn{}
	}
	return c.Turns[len(c.Turns)-1]
}

// Answer is what the server does with a call.
type Answer struct {
	// Text streams in several pieces.
	Text string
	// Calls without an ID get one.
	Calls []core.ToolCall
	// Stop defaults to core.StopTools if there are calls, and else to core.StopDone.
	Stop core.ModelStop
	// Usage, if zero, is worked out from the sizes of the request and the answer.
	Usage core.Usage

	// Status, unless 0 or 200, fails the call with Error as its message.
	Status int
	// Error without such a Status arrives inside the stream, after Text, as a passing failure.
	Error      string
	RetryAfter time.Duration

	// Cut ends the stream without its closing event.
	Cut bool
	// Hold is awaited after the first piece of text, or before a failing Status. The wait also
	// ends when Call.Context does.
	Hold <-chan struct{}
}

// Sequence gives a script that plays answers in order and then repeats the last.
func Sequence(answers ...Answer) func(Call) Answer {
	var played atomic.Int64
	return func(Call) Answer {
		if len(answers) == 0 {
			return Answer{}
		}
		return answers[min(int(played.Add(1)), len(answers))-1]
	}
}
