package manage

import (
	"context"
	"slices"

	"rouse/internal/core"
	"rouse/internal/feed"
	"rouse/internal/store"
)

// followPage bounds what a subscriber holds in memory, however far behind it is.
const followPage = 64

// Follower calls emit with each update until emit or ctx says to stop, or something fails.
type Follower[T any] func(ctx context.Context, emit func(T) bool) error

// errUnwanted ends a follower whose subscriber has gone.
var errUnwanted = context.Canceled

// follow calls catchUp now and after each piece of news. stored is false if only a draft has grown.
func (s *Service) follow(ctx context.Context, topic feed.Topic, catchUp func(r store.Reader, stored bool) error) error {
	news, stop := s.opts.Store.Feed.Watch(topic)
	defer stop()
	for stored := true; ; {
		r := s.Read(ctx)
		if err := s.stillValid(r); err != nil {
			return err
		}
		if err := catchUp(r, stored); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-news.Stored:
			stored = true
		case <-news.Drafted:
			stored = false
		}
	}
}

// startAfter gives the id that a subscription begins after: by default, the newest.
func startAfter[T any](r store.Reader, after *string) (id core.ID, err error) {
	if after == nil {
		return store.Newest[T](r)
	}
	var f form
	if *after != "0" {
		f.id("after", &id, after)
	}
	return id, f.err
}

// followRows emits the new rows of a noun, in the pages that next gives. Ids commit in order, so none is missed.
func followRows[T any](ctx context.Context, s *Service, topic feed.Topic, after *string, idOf func(*T) core.ID,
	next func(r store.Reader, after core.ID) ([]*T, error), unwanted func(*T) bool,
) (Follower[[]*T], error) {
	cursor, err := startAfter[T](s.Read(ctx), after)
	return func(ctx context.Context, emit func([]*T) bool) error {
		return s.follow(ctx, topic, func(r store.Reader, _ bool) error {
			for more := true; more; {
				rows, err := next(r, cursor)
				if len(rows) == 0 {
					return err
				}
				cursor, more = idOf(rows[len(rows)-1]), len(rows) == followPage
				if !emit(slices.DeleteFunc(rows, unwanted)) {
					return errUnwanted
				}
			}
			return nil
		})
	}, err
}

// FollowRuns follows new runs.
func (s *Service) FollowRuns(ctx context.Context, agentID, after *string) (Follower[[]*core.Run], error) {
	agent, err := optionalID[core.Agent](s.Read(ctx), "agent_id", "agent", agentID)
	if err != nil {
		return nil, err
	}
	return followRows(ctx, s, feed.Runs(agent), after, func(run *core.Run) core.ID { return run.ID },
		func(r store.Reader, after core.ID) ([]*core.Run, error) { return r.RunsAfter(agent, after, followPage) },
		func(*core.Run) bool { return false })
}

// FollowEvents follows new events.
func (s *Service) FollowEvents(ctx context.Context, connectorID, agentID, after *string) (Follower[[]*core.Event], error) {
	connector, err := optionalID[core.Connector](s.Read(ctx), "connector_id", "connector", connectorID)
	if err != nil {
		return nil, err
	}
	agent, err := optionalID[core.Agent](s.Read(ctx), "agent_id", "agent", agentID)
	if err != nil {
		return nil, err
	}
	topic := feed.Events(connector)
	if agent != 0 {
		topic = feed.Decisions(agent)
	}
	return followRows(ctx, s, topic, after, func(e *core.Event) core.ID { return e.ID },
		func(r store.Reader, after core.ID) ([]*core.Event, error) {
			return r.EventsAfter(agent, connector, after, followPage)
		},
		func(e *core.Event) bool { return connector != 0 && e.ConnectorID != connector })
}

// SessionUpdate is a stored step, or a piece of the answer that is being written.
type SessionUpdate struct {
	// Cursor is the last step sent.
	Cursor core.ID
	RunID  core.ID
	Step   *core.Step
	Text   string
	// Restart is set on an answer's first piece.
	Restart bool
}

// FollowSession follows a session's steps and text, by default from its start.
func (s *Service) FollowSession(ctx context.Context, sessionID string, after *string) (Follower[*SessionUpdate], error) {
	session, err := require[core.Session](s.Read(ctx), "session_id", "session", sessionID)
	if err != nil {
		return nil, err
	}
	if after == nil {
		after = new("0")
	}
	cursor, err := startAfter[core.Step](s.Read(ctx), after)
	return func(ctx context.Context, emit func(*SessionUpdate) bool) error {
		t := &sessionTail{session: session.ID, cursor: cursor, emit: emit}
		return s.follow(ctx, feed.Session(session.ID), func(r store.Reader, stored bool) error {
			if stored {
				if err := t.sendSteps(r); err != nil {
					return err
				}
			}
			if draft, text := s.opts.Store.Feed.Draft(session.ID); t.standsAt(draft) && !t.sendText(draft.RunID, text) {
				return errUnwanted
			}
			return nil
		})
	}, err
}

// sessionTail is how far one subscriber has got.
type sessionTail struct {
	session, cursor core.ID
	emit            func(*SessionUpdate) bool
	// sent is how many bytes it has of the answer that the run writing is at.
	writing core.ID
	sent    int
	// begun is the last step sent that text starts afresh after.
	begun core.ID
}

// standsAt is false for a draft that follows a step not yet sent, and for one that a stopped worker has yet to withdraw.
func (t *sessionTail) standsAt(draft *feed.Draft) bool {
	return draft != nil && t.begun <= draft.After && draft.After <= t.cursor
}

func (t *sessionTail) sendSteps(r store.Reader) error {
	for {
		steps, err := r.StepsAfter(t.session, t.cursor, followPage)
		for _, step := range steps {
			// Whatever the draft did not bring goes first, so that the pieces always add up to the answer.
			if step.Kind == core.StepAnswered && !t.sendText(step.RunID, step.Data.Text) {
				return errUnwanted
			}
			if step.EndsDraft() {
				t.sent, t.begun = 0, step.ID
			}
			if t.cursor = step.ID; !t.emit(&SessionUpdate{Cursor: t.cursor, RunID: step.RunID, Step: step}) {
				return errUnwanted
			}
		}
		if len(steps) < followPage {
			return err
		}
	}
}

func (t *sessionTail) sendText(run core.ID, text string) bool {
	if run != t.writing {
		t.writing, t.sent = run, 0
	}
	if len(text) <= t.sent {
		return true
	}
	update := &SessionUpdate{Cursor: t.cursor, RunID: run, Text: text[t.sent:], Restart: t.sent == 0}
	t.sent = len(text)
	return t.emit(update)
}
