package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
)

// holdCheck is how often a followed run is looked at. Being held is no step, so no update tells of it.
const holdCheck = time.Second

var errHeld = errors.New("the run is held")

// Run wakes an agent and prints its answer as it is written. A nil prompt asks it to carry out its plan.
func (c *Client) Run(ctx context.Context, agent string, prompt *string, detach bool) error {
	agents, _, err := c.agents(ctx, "")
	if err == nil {
		agent, err = agents.find(agent)
	}
	if err != nil {
		return err
	}
	started, err := c.do(ctx, `mutation($id: ID!, $prompt: String) { run_agent(id: $id, prompt: $prompt) { trigger_uuid } }`, vars{"id": agent, "prompt": prompt})
	if err != nil {
		return err
	}
	id := started.Get("trigger_uuid").String()
	run, err := c.run(ctx, id)
	if err == nil && !detach && !isHeld(run) {
		if err = c.watch(ctx, run); err == nil || errors.Is(err, errHeld) {
			run, err = c.run(ctx, id)
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("run %s was started, but cannot be followed: %w", id, err)
	case c.JSON:
		err = c.printJSON(run.Raw)
	case detach:
		err = c.print(id + "\n")
	}
	if err != nil {
		return err
	}
	status, code := core.RunStatus(run.Get("status").String()), ExitRunFailed
	if status == core.RunCompleted || detach && !isHeld(run) {
		return nil
	} else if status.ClosingStep() == "" {
		code = ExitRunHeld
	}
	return &Failure{code, fmt.Sprintf("run %s is %s: %s", id, status, run.Get("outcome_reason"))}
}

func (c *Client) run(ctx context.Context, id string) (gjson.Result, error) {
	return c.do(ctx, `query($id: ID!) { run(run_id: $id) { `+runFields+` } }`, vars{"id": id})
}

func isHeld(run gjson.Result) bool { return run.Get("status").String() == string(core.RunHeld) }

// watch shows a run until it ends or is held.
func (c *Client) watch(ctx context.Context, run gjson.Result) error {
	id := run.Get("run_id").String()
	ctx, cancel := context.WithCancelCause(ctx)
	var checker sync.WaitGroup
	defer checker.Wait()
	defer cancel(nil)
	checker.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-time.After(holdCheck):
				// The stream reports a server that is away.
				if now, _ := c.run(ctx, id); isHeld(now) {
					cancel(errHeld)
				}
			}
		}
	})
	answer, variables := &answer{Client: c}, vars{"session": run.Get("session_id").String()}
	err := c.follow(ctx, `subscription($session: ID!, $after: ID) { session_updates(session_id: $session, after: $after) {
		cursor run_id text restart step { event_id event_type data } } }`, variables, func(update gjson.Result) error {
		if variables["after"] = update.Get("cursor").Value(); update.Get("run_id").String() != id {
			return nil
		}
		if step := update.Get("step"); step.IsObject() {
			return answer.step(step)
		}
		return answer.add(update.Get("text").String(), update.Get("restart").Bool())
	})
	return errors.Join(err, answer.end())
}

// answer prints what a model writes. After a lost connection its text comes again from the start.
type answer struct {
	*Client
	// shown is what has been printed of the present answer, and ahead how much of that has yet to come again.
	shown strings.Builder
	ahead int
}

func (a *answer) add(text string, restart bool) error {
	if a.JSON {
		return nil
	}
	shown := a.shown.String()
	if restart {
		a.ahead = len(shown)
	}
	at, repeated := len(shown)-a.ahead, min(len(text), a.ahead)
	if text[:repeated] == shown[at:at+repeated] {
		text, a.ahead = text[repeated:], a.ahead-repeated
	} else if text = shown[:at] + text; a.end() == nil {
		a.remark("The answer starts again.")
	}
	a.shown.WriteString(text)
	// Half of a CRLF may be in the next piece.
	return a.print(strings.ReplaceAll(text, "\r", ""))
}

func (a *answer) end() error {
	shown := a.shown.String()
	a.shown.Reset()
	if a.ahead = 0; shown == "" || strings.HasSuffix(shown, "\n") {
		return nil
	}
	return a.print("\n")
}

func (a *answer) step(step gjson.Result) error {
	kind, data := core.StepKind(step.Get("event_type").String()), step.Get("data")
	if err := a.end(); err != nil {
		return err
	}
	switch kind {
	case core.StepToolCalled:
		a.remark("Calling %s.", data.Get("tool"))
	case core.StepRetry:
		a.remark("Trying again: %s", data.Get("reason"))
	case core.StepApprovalAsked:
		a.remark("Waiting for a person to approve %s (approval %s).", data.Get("tool"), step.Get("event_id"))
	}
	if (&core.Step{Kind: kind}).Closes() {
		return errEnough
	}
	return nil
}
