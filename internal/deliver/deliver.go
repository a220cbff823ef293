// Package deliver sends runs' answers onward. Each reply is a row, which holds its state, and a River
// job, which is inserted with it. So a reply is sent again without its run being run again.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/riverqueue/river"

	"rouse/internal/core"
	"rouse/internal/store"
)

const attemptTimeout = store.JobTimeout / 2

// waits come between attempts: ten attempts in all, over about 21 hours.
var waits = []time.Duration{
	time.Second, 4 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute,
	30 * time.Minute, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// Options are what a deliverer works with.
type Options struct {
	Store  *store.Store
	Jobs   *store.Jobs
	Client *http.Client
	Chat   Chat
	Clock  clockwork.Clock
	Log    *slog.Logger
}

// Deliverer sends replies.
type Deliverer struct {
	Options
	triggers *store.Cache[core.ID, core.Trigger]
	lanes    lanes
}

type replyJob struct {
	ReplyID core.ID `json:"reply_id"`
	Round   int     `json:"round"`
}

func (replyJob) Kind() string { return "reply" }

// New makes a deliverer. It sends while its jobs are worked.
func New(opts Options) *Deliverer {
	d := &Deliverer{Options: opts, triggers: store.NewCache(store.Get[core.Trigger]), lanes: lanes{to: map[string]*lane{}}}
	store.Work(opts.Jobs, d.attempt)
	return d
}

// RunEnded queues the reply that a run's trigger asks for, in the transaction that ends the run.
func (d *Deliverer) RunEnded(tx *store.Tx, run *core.Run) error {
	mention := run.Source == core.SourceMention
	if run.NodeID == 0 || run.Status != core.RunCompleted && !mention {
		return nil
	}
	to, err := destinationOf(tx.Reader, run, d.triggers.Get)
	if err != nil || to.String() == "" && !to.forgotten {
		return err
	}
	reply := &core.Reply{
		ID: store.NewID[core.Reply](tx), RunID: run.ID, AgentID: run.AgentID, NodeID: run.NodeID,
		DeliveryID: newDeliveryID(), Target: to.String(), CreatedAt: tx.Now,
	}
	if run.Verdict == core.VerdictNothing && !mention {
		reply.State, reply.Reason = core.ReplySkipped, "the agent had nothing to report"
	} else if err := d.queue(tx, reply); err != nil {
		return err
	}
	return tx.AddReply(reply)
}

// Resend starts a reply's attempts afresh, under the same delivery id. One that stopped halfway goes on from there.
func (d *Deliverer) Resend(tx *store.Tx, reply *core.Reply) error {
	if reply.State == core.ReplySent {
		reply.Posted = 0
	}
	if err := d.queue(tx, reply); err != nil {
		return err
	}
	return tx.SaveReply(reply)
}

func (d *Deliverer) queue(tx *store.Tx, reply *core.Reply) error {
	reply.State, reply.Reason, reply.Attempts, reply.NextAttemptAt = core.ReplyPending, "", 0, tx.Now
	reply.Round++
	return tx.Enqueue(d.Jobs, replyJob{reply.ID, reply.Round})
}

// Failure is an attempt that did not arrive.
type Failure struct {
	Reason string
	// Final is set when trying again cannot help.
	Final      bool
	RetryAfter time.Duration
}

func (f *Failure) Error() string { return f.Reason }

// attempt sends a reply once. An error that it returns is the database's, and River tries again.
func (d *Deliverer) attempt(ctx context.Context, job replyJob) error {
	current := func(r store.Reader) (*core.Reply, error) {
		reply, err := store.Get[core.Reply](r, job.ReplyID)
		if reply == nil || reply.Round != job.Round || reply.State != core.ReplyPending {
			return nil, err
		}
		return reply, nil
	}
	reply, err := current(d.Store.Read(ctx))
	if reply == nil {
		return err
	}
	if wait, err := d.waitForEarlier(ctx, reply); err != nil {
		return err
	} else if wait > 0 {
		return river.JobSnooze(wait)
	}
	leave, wait := d.lanes.enter(ctx, reply.Target)
	if leave == nil {
		return river.JobSnooze(wait)
	}
	defer leave()
	target, err := d.send(ctx, reply)
	failure, failed := errors.AsType[*Failure](err)
	if err != nil && (!failed || ctx.Err() != nil) {
		return err
	}
	err = d.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
		if reply, err = current(tx.Reader); reply == nil {
			return err
		}
		if reply.Target != target {
			reply.Target, reply.Posted = target, 0
		}
		wait = settle(reply, failure, tx.Now)
		return tx.SaveReply(reply)
	})
	switch {
	case err != nil || reply == nil:
		return err
	case reply.State == core.ReplySent:
		d.Log.Info("reply sent", "reply", reply.ID, "run", reply.RunID, "to", reply.Target)
	case reply.State == core.ReplyFailed:
		d.Log.Warn("reply failed", "reply", reply.ID, "run", reply.RunID, "to", reply.Target, "reason", reply.Reason)
	default:
		d.Log.Warn("reply delayed", "reply", reply.ID, "run", reply.RunID, "to", reply.Target, "reason", reply.Reason, "wait", wait)
		return river.JobSnooze(wait)
	}
	return nil
}

// settle records an attempt, and gives the wait before the next.
func settle(reply *core.Reply, failure *Failure, now core.Time) (wait time.Duration) {
	reply.Attempts++
	reply.NextAttemptAt = 0
	switch {
	case failure == nil:
		reply.State, reply.Reason, reply.SentAt = core.ReplySent, "", now
	case failure.Final || reply.Attempts > len(waits):
		reply.State, reply.Reason = core.ReplyFailed, fmt.Sprintf("%s; send it again with resend_reply", failure.Reason)
	default:
		wait = max(waits[reply.Attempts-1], min(failure.RetryAfter, waits[len(waits)-1]))
		reply.Reason, reply.NextAttemptAt = failure.Reason, now.Add(wait)
	}
	return wait
}

// send goes by the trigger's present settings, so that a mended address applies to replies that wait.
func (d *Deliverer) send(ctx context.Context, reply *core.Reply) (target string, err error) {
	if reply.AlertID != 0 {
		return reply.Target, d.sendAlert(ctx, reply)
	}
	r := d.Store.Read(ctx)
	run, err := store.Get[core.Run](r, reply.RunID)
	if err != nil {
		return "", err
	}
	// The cache may not know yet of a change that another replica made.
	to, err := destinationOf(r, run, store.Get[core.Trigger])
	switch {
	case err != nil:
		return "", err
	case to.place.Channel != "":
		return to.String(), d.sayReply(ctx, reply, to.place, run)
	case to.forgotten:
		return reply.Target, &Failure{Reason: "the mention is older than --keep-events, so its thread is no longer known", Final: true}
	case to.url == "":
		return reply.Target, &Failure{Reason: fmt.Sprintf("trigger %s no longer has a place to reply to", reply.NodeID), Final: true}
	}
	return to.url, d.post(ctx, to.url, to.secret, reply.DeliveryID, envelope{"run.completed", run.CompletedAt.String(), map[string]string{
		"agent_id": run.AgentID.String(), "session_id": run.SessionID.String(), "run_id": run.ID.String(),
		"node_id": run.NodeID.String(), "event_id": run.EventID.String(), "outcome_status": string(run.Verdict), "text": run.Answer,
	}})
}
