package tool

import (
	"context"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"rouse/internal/core"
)

// unsent is core.ErrNotSent, in the words of its cause.
type unsent struct{ error }

func (e unsent) Unwrap() []error { return []error{e.error, core.ErrNotSent} }

// stale marks a session that was over before the request, which a new one may therefore take.
type stale struct{ error }

var errStopped = stale{errors.New("it has stopped answering")}

// errorAnswer is a JSON-RPC error: the server's own word that the request failed.
type errorAnswer string

func (e errorAnswer) Error() string { return string(e) }

// outcome is what a link knows about a request. The SDK's errors do not tell whether it left.
type outcome struct {
	// tried is set once the link has had the request.
	tried bool
	// turnedAway is set if it surely did not run, and expired if that is for want of a session.
	turnedAway, expired bool
	// failure is set if the link failed, or the status says that the server did.
	failure error
	// rpcStatus is set if that status is one that may come with a JSON-RPC error.
	rpcStatus bool
}

// attempt travels in a request's context, for the link to fill in.
type attempt struct {
	// A handshake is several requests, of which the last counts. Otherwise the first one does.
	handshake bool
	// followedUp is called for any message after the first, which is the SDK's notice of cancellation.
	followedUp func()

	mu   sync.Mutex
	seen outcome
}

type attemptKey struct{}

func (a *attempt) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, attemptKey{}, a)
}

func (a *attempt) outcome() outcome {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.seen
}

func report(ctx context.Context, seen outcome) {
	if a, ok := ctx.Value(attemptKey{}).(*attempt); ok {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.handshake || !a.seen.tried {
			a.seen, a.seen.tried = seen, true
		} else {
			a.followedUp()
		}
	}
}

// class turns the SDK's error into one that is free of secrets and says whether the request ran.
func (s *session) class(err error, seen outcome) error {
	cause := seen.failure
	if cause == nil {
		cause = errors.New(s.wording(err))
	}
	answer, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case !seen.tried, seen.expired:
		s.broken.Store(true)
		return unsent{stale{cause}}
	case seen.turnedAway:
		s.broken.Store(true)
		return unsent{cause}
	case answered && (seen.failure == nil || seen.rpcStatus):
		text := answer.Message
		if len(answer.Data) > 0 {
			text += ": " + string(answer.Data)
		}
		return errorAnswer(s.secrets.Scrub(text))
	}
	return cause
}

// wording prefers a link's own account, which is scrubbed and short already, to the SDK's.
func (s *session) wording(err error) string {
	if own, ok := errors.AsType[localFailure](err); ok {
		return own.Error()
	}
	return s.secrets.Quote(err.Error())
}
