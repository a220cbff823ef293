package mcp

import (
	"cmp"
	"context"
	"slices"

	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/store"
)

func runTool(enums Enums) *tool {
	return &tool{
		name: "read_runs", title: "Read runs", readOnly: true,
		about: "Shows what an agent did. A run is one turn of a session. Text that ends in … was shortened." + outsideText,
		params: []param{
			agentID,
			{"run_id", anID, "A run's id, from the action list."},
			{"status", oneOf(enums("RunStatus")), "Only runs with this status."},
			{"source", oneOf(enums("RunSource")), "Only runs that this woke."},
			limit, cursor, offset,
		},
		actions: []action{
			{"list", "agent_runs", "gives an agent's runs, newest first.", onlyAgent, []string{"status", "source", "limit", "cursor"}, listRuns},
			{"get", "run", "gives a run with the start of its prompt, and its answer.", []string{"run_id"}, []string{"offset"}, getRun},
			{"steps", "run", "gives a run's model calls and tool calls, oldest first.", []string{"run_id"}, []string{"limit", "cursor"}, listSteps},
		},
	}
}

func showRun(run *core.Run) object {
	return object{
		"run_id": orNull(run.ID), "agent_id": orNull(run.AgentID), "session_id": orNull(run.SessionID), "event_id": orNull(run.EventID),
		"node_id": orNull(run.NodeID), "status": run.Status, "source": run.Source, "title": run.Title,
		"short_summary": orNull(run.ShortSummary()), "outcome_status": orNull(run.OutcomeStatus()), "outcome_reason": clipped(run.Reason, mediumText),
		"started_at": orNull(run.StartedAt), "completed_at": orNull(run.CompletedAt),
		"total_tokens": object{"input": run.InputTokens, "output": run.OutputTokens}, "total_cost": run.Cost,
	}
}

func listRuns(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	if _, err := a.cursorID(); err != nil {
		return nil, err
	}
	most := a.number("limit", defaultItems)
	runs, err := s.Runs(ctx, manage.RunQuery{
		AgentID: a.text("agent_id"), Limit: new(most + 1), Before: a.optional("cursor"),
		Statuses: listed[core.RunStatus](a, "status"), Sources: listed[core.RunSource](a, "source"),
	})
	runs, next := cut(runs, most, func(run *core.Run) core.ID { return run.ID })
	return paged("runs", each(runs, showRun), next), err
}

func getRun(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	r := s.Read(ctx)
	run, err := find[core.Run](r, a, "run_id", "run")
	if err != nil {
		return nil, err
	}
	session, err := store.Get[core.Session](r, run.SessionID)
	if session == nil {
		return nil, cmp.Or(err, unknown("run_id", "run", a))
	}
	shown := showRun(run)
	shown["prompt"] = clipped(cmp.Or(run.Prompt, session.Prompt), longText)
	shown["summary"], shown["next_offset"] = a.part(run.Answer)
	return object{"run": shown}, nil
}

func listSteps(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	after, err := a.cursorID()
	if err != nil {
		return nil, err
	}
	r := s.Read(ctx)
	run, err := find[core.Run](r, a, "run_id", "run")
	if err != nil {
		return nil, err
	}
	all, err := r.StepsOf([]core.ID{run.ID})
	steps := slices.DeleteFunc(all[run.ID], func(step *core.Step) bool { return step.ID <= after })
	steps, next := cut(steps, a.number("limit", defaultItems), func(step *core.Step) core.ID { return step.ID })
	return paged("steps", each(steps, func(step *core.Step) object {
		return object{
			"event_type": step.Kind, "timestamp": orNull(step.CreatedAt), "model": orNull(step.Model),
			"tool": clipped(step.Data.Tool, shortText), "arguments": clipped(step.Data.Arguments, mediumText),
			"text": clipped(step.Data.Text, mediumText), "reason": clipped(step.Data.Reason, shortText),
		}
	}), next), err
}
