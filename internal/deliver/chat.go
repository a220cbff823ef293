package deliver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
)

// Chat posts to the channels of connectors.
type Chat interface {
	// Messages turns Markdown into messages that ping nobody. The same text always gives the same messages.
	Messages(markdown string) []string
	// Post makes one attempt at one of them. If it does not arrive, the error is a *Failure.
	Post(ctx context.Context, to core.Place, message string) error
}

// say posts Markdown, but for the first *posted of its messages. It counts each one that arrives in
// *posted, and then calls keep, so that a later attempt need not repeat it.
func (d *Deliverer) say(ctx context.Context, to core.Place, markdown string, posted *int, keep func() error) error {
	began := time.Now()
	for messages := d.Chat.Messages(markdown); *posted < len(messages); {
		// A post that the job's timeout cut off might have arrived.
		if time.Since(began) > attemptTimeout {
			return &Failure{Reason: fmt.Sprintf("Slack is slow: %d of %d messages are posted", *posted, len(messages))}
		}
		if err := d.Chat.Post(ctx, to, messages[*posted]); err != nil {
			return err
		}
		*posted++
		if err := keep(); err != nil {
			return err
		}
	}
	return nil
}

// sayReply posts what is left of a reply.
func (d *Deliverer) sayReply(ctx context.Context, reply *core.Reply, to core.Place, run *core.Run) error {
	if reply.Target != to.String() {
		reply.Posted = 0
	}
	return d.say(ctx, to, wording(run), &reply.Posted, func() error {
		return d.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.SaveReplyPart(reply, to.String()) })
	})
}

// wording is what a channel is told of a run. Whoever mentions a bot always hears back.
func wording(run *core.Run) string {
	const nothing = "Nothing to report."
	switch run.Status {
	case core.RunCompleted:
		if run.Verdict == core.VerdictNothing {
			return cmp.Or(strings.TrimSpace(strings.ReplaceAll(run.Answer, "NOTHING_TO_REPORT", nothing)), nothing)
		}
		return run.Answer
	case core.RunFailed:
		return fmt.Sprintf("I could not finish this (run %s): %s", run.ID, core.Headline(run.Reason, 500))
	default:
		return fmt.Sprintf("I was stopped before I finished this (run %s): %s", run.ID, core.Headline(run.Reason, 500))
	}
}

// waitForEarlier gives how long a reply should let earlier ones to its channel or thread go first.
func (d *Deliverer) waitForEarlier(ctx context.Context, reply *core.Reply) (time.Duration, error) {
	if !strings.HasPrefix(reply.Target, core.PlacePrefix) {
		return 0, nil
	}
	earlier, err := d.Store.Read(ctx).PendingReplyBefore(reply)
	if earlier == nil {
		return 0, err
	}
	return min(max(earlier.NextAttemptAt.Sub(core.At(d.Clock.Now())), 100*time.Millisecond), 30*time.Second), nil
}
