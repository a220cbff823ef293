package alert

import (
	"fmt"
	"time"

	"rouse/internal/core"
	"rouse/internal/dispatch"
	"rouse/internal/store"
)

const (
	// Refused events are an incident until none has come for this long.
	refusalCalm     = time.Hour
	signatureCalm   = 10 * time.Minute
	manySignatures  = 5
	recentDecisions = 10_000
	// A reply is in trouble after this many attempts, which take about 35 seconds.
	manyAttempts = 4
	// Slack drops each socket every few hours, and a new one takes moments.
	downGrace   = time.Minute
	replyMemory = 48 * time.Hour
)

// surveyor collects what is wrong, by key.
type surveyor struct {
	store.Reader
	now   core.Time
	wrong map[string]*core.Alert
	// tripped has the triggers that have paused themselves.
	tripped map[core.ID]bool
}

func survey(r store.Reader, now core.Time) (map[string]*core.Alert, error) {
	s := &surveyor{r, now, map[string]*core.Alert{}, map[core.ID]bool{}}
	for _, look := range []func() error{s.triggers, s.heldWork, s.leftByBreakers, s.approvals, s.failedAPIRuns, s.refusedEvents, s.badSignatures, s.replies, s.connectors} {
		if err := look(); err != nil {
			return nil, err
		}
	}
	for _, alert := range s.wrong {
		if alert.AgentID == 0 {
			continue
		}
		agent, err := store.Get[core.Agent](r, alert.AgentID)
		if err != nil {
			return nil, err
		}
		if alert.Text = agent.Label() + ": " + alert.Text; agent.State == core.AgentDeleted {
			delete(s.wrong, alert.Key)
		}
	}
	return s.wrong, nil
}

// found notes a trouble, unless one is already noted for its topic and subject.
func (s *surveyor) found(topic string, alert core.Alert, format string, args ...any) {
	alert.Key = fmt.Sprintf("%s %d/%d/%d", topic, alert.AgentID, alert.NodeID, alert.ConnectorID)
	if s.wrong[alert.Key] == nil {
		alert.Text = fmt.Sprintf(format, args...)
		s.wrong[alert.Key] = &alert
	}
}

// heldWork leaves out what a person's own switch held, and what a breaker's alert covers.
func (s *surveyor) heldWork() error {
	runs, err := s.FirstWaiting(core.RunHeld, core.HoldHourly, core.HoldBudget, core.HoldServerBudget, core.HoldCondition, core.HoldRestored)
	for _, run := range runs {
		alert := core.Alert{Kind: core.AlertHeldWork, AgentID: run.AgentID}
		if run.HeldFor == core.HoldServerBudget {
			alert.AgentID = 0
		}
		s.found("held", alert, "work is held, from run %s on: %s", run.ID, run.Reason)
	}
	return err
}

// leftByBreakers finds the runs that are still held when their breaker's alert is over.
func (s *surveyor) leftByBreakers() error {
	runs, err := s.FirstWaiting(core.RunHeld, core.HoldBreaker)
	for _, run := range runs {
		if !s.tripped[run.NodeID] {
			s.found("held", core.Alert{Kind: core.AlertHeldWork, AgentID: run.AgentID},
				"work is still held from when trigger %s paused itself, from run %s on; use release_runs or drop_runs", run.NodeID, run.ID)
		}
	}
	return err
}

func (s *surveyor) approvals() error {
	runs, err := s.FirstWaiting(core.RunNeedsConfirmation)
	for _, run := range runs {
		s.found("approval", core.Alert{Kind: core.AlertApproval, AgentID: run.AgentID}, "in run %s, %s", run.ID, run.Reason)
	}
	return err
}

func (s *surveyor) triggers() error {
	triggers, err := s.TroubledTriggers(s.now)
	for _, t := range triggers {
		about := func(kind core.AlertKind) core.Alert { return core.Alert{Kind: kind, AgentID: t.AgentID, NodeID: t.ID} }
		if s.tripped[t.ID] = t.RetryAt != 0; s.tripped[t.ID] {
			s.found("failing", about(core.AlertBreaker), "%s. Its queued runs are held, and its events can be replayed", dispatch.BreakerReason(t))
			// Its silence is part of the same incident.
			t.RunDueAt = 0
		} else if t.Failures > 0 {
			s.found("failing", about(core.AlertFailedRuns), "a run of trigger %s failed: %s. After %d in a row the trigger pauses itself",
				t.ID, core.Headline(t.LastFailure, 300), dispatch.BreakerFailures)
		}
		if t.EventDueAt != 0 && t.EventDueAt < s.now {
			s.found("silence", about(core.AlertSilence), "trigger %s expects an event every %s, and none has come", t.ID, t.Fields["expect_event_every"])
		}
		if t.RunDueAt != 0 && t.RunDueAt < s.now {
			s.found("silence", about(core.AlertSilence), "trigger %s expects a completed run every %s, and there has been none", t.ID, t.Fields["expect_run_every"])
		}
	}
	return err
}

func (s *surveyor) failedAPIRuns() error {
	tallies, err := s.HourlyTallies(0, store.TallyFailedAPI, s.now.Add(-time.Hour), s.now, 1000)
	for _, tally := range tallies {
		s.found("failing", core.Alert{Kind: core.AlertFailedRuns, AgentID: core.ID(tally.AgentID)}, "a run from run_agent failed; agent_runs has the reason")
	}
	return err
}

func (s *surveyor) refusedEvents() error {
	for outcome, kind := range map[core.Outcome]core.AlertKind{core.RateLimited: core.AlertRateLimit, core.TemplateError: core.AlertTemplateErrors} {
		recent, err := s.RecentDecisions(outcome, s.now.Add(-refusalCalm), recentDecisions)
		if err != nil {
			return err
		}
		for _, d := range recent {
			s.found(string(kind), core.Alert{Kind: kind, AgentID: d.AgentID, NodeID: d.NodeID}, "trigger %s has events that are %s, such as %s: %s", d.NodeID, outcome, d.EventID, d.Reason)
		}
	}
	return nil
}

func (s *surveyor) badSignatures() error {
	recent, err := s.RecentDecisions(core.BadSignature, s.now.Add(-signatureCalm), recentDecisions)
	for _, d := range recent {
		if d.Count >= manySignatures {
			s.found("signatures", core.Alert{Kind: core.AlertBadSignatures, ConnectorID: d.ConnectorID},
				"connector %s keeps refusing requests: %s", d.ConnectorID, d.Reason)
		}
	}
	return err
}

func (s *surveyor) replies() error {
	replies, err := s.TroubledReplies(s.now.Add(-replyMemory), manyAttempts)
	for _, reply := range replies {
		s.found("replies", core.Alert{Kind: core.AlertFailedReplies, AgentID: reply.AgentID, NodeID: reply.NodeID},
			"reply %s, with the answer of run %s, has not reached %s: %s", reply.ID, reply.RunID, reply.Target, reply.Reason)
	}
	return err
}

func (s *surveyor) connectors() error {
	healths, err := s.Healths()
	for _, health := range healths {
		if state, reason, since := health.Status(s.now); state == core.HealthDegraded && s.now.Sub(since) >= downGrace {
			s.found("down", core.Alert{Kind: core.AlertConnectorDown, ConnectorID: health.ConnectorID}, "connector %s is down: %s", health.ConnectorID, reason)
		}
	}
	return err
}
