package manage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"rouse/internal/core"
	"rouse/internal/store"
	"rouse/internal/trigger"
)

const maxTallies = 200_000

// HourFigures are one agent's figures for one hour. Agent 0 has the events that met no trigger.
type HourFigures struct {
	Hour                            core.Time
	AgentID                         core.ID
	Events                          []*OutcomeCount
	Runs                            []*StatusCount
	InputTokens, OutputTokens, Cost float64
}

// StatusCount is how many runs have a status.
type StatusCount struct {
	Status core.RunStatus
	Count  int
}

// Figures gives the hours in which something happened, oldest first: by default, of the last day.
func (s *Service) Figures(ctx context.Context, agentID *string, from, to *core.Time) (hours []*HourFigures, err error) {
	r := s.Read(ctx)
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", agentID)
	if err != nil {
		return nil, err
	}
	end := cmp.Or(valueOf(to), core.At(s.opts.Clock.Now()))
	tallies, err := r.HourlyTallies(agent, "", cmp.Or(valueOf(from), end.Add(-23*time.Hour)), end, maxTallies+1)
	if len(tallies) > maxTallies {
		return nil, core.Invalid("from", "this would give more than %d figures; ask for fewer hours, or one agent", maxTallies)
	}
	var last store.Tally
	for _, tally := range tallies {
		if tally.Period != last.Period || tally.AgentID != last.AgentID {
			hour, _ := time.Parse(store.Hour, tally.Period)
			hours, last = append(hours, &HourFigures{Hour: core.At(hour), AgentID: core.ID(tally.AgentID)}), *tally
		}
		figures := hours[len(hours)-1]
		outcome, isEvents := tally.Cut(store.TallyEvents)
		status, isRuns := tally.Cut(store.TallyRuns)
		switch {
		case tally.Amount == 0:
		case isEvents:
			figures.Events = append(figures.Events, &OutcomeCount{core.Outcome(outcome), int(tally.Amount)})
		case isRuns:
			figures.Runs = append(figures.Runs, &StatusCount{core.RunStatus(status), int(tally.Amount)})
		case tally.Name == store.TallyInputTokens:
			figures.InputTokens = tally.Amount
		case tally.Name == store.TallyOutputTokens:
			figures.OutputTokens = tally.Amount
		case tally.Name == store.TallyCost:
			figures.Cost = tally.Amount
		}
	}
	return hours, err
}

// Queue is an agent's unfinished runs.
type Queue struct {
	AgentID core.ID
	Runs    []*StatusCount
	// AgeSeconds is how long its oldest queued run has waited.
	AgeSeconds float64
}

// Queues gives the agents that have unfinished runs.
func (s *Service) Queues(ctx context.Context) (queues []*Queue, err error) {
	r := s.Read(ctx)
	counts, err := r.OpenCounts()
	if err != nil {
		return nil, err
	}
	byAgent := map[core.ID]*Queue{}
	for _, open := range counts {
		if byAgent[open.AgentID] == nil {
			byAgent[open.AgentID] = &Queue{AgentID: open.AgentID}
			queues = append(queues, byAgent[open.AgentID])
		}
		byAgent[open.AgentID].Runs = append(byAgent[open.AgentID].Runs, &StatusCount{open.Status, open.Count})
	}
	oldest, err := r.FirstWaiting(core.RunQueued)
	for _, run := range oldest {
		if queue := byAgent[run.AgentID]; queue != nil {
			queue.AgeSeconds = s.opts.Clock.Since(run.CreatedAt.Std()).Seconds()
		}
	}
	slices.SortFunc(queues, func(a, b *Queue) int { return cmp.Compare(a.AgentID, b.AgentID) })
	return queues, err
}

// Tick is an instant at which a schedule is due.
type Tick struct {
	At              core.Time
	AgentID, NodeID core.ID
	// WillFire is false while the trigger, its job, its agent or the server is switched off.
	WillFire bool
}

// UpcomingTicks gives the next ticks of all schedules, soonest first.
func (s *Service) UpcomingTicks(ctx context.Context, agentID *string, until *core.Time, limit *int) (ticks []*Tick, err error) {
	r := s.Read(ctx)
	agent, err := optionalID[core.Agent](r, "agent_id", "agent", agentID)
	f, most := form{err}, defaultPage
	if f.number("limit", &most, limit, 1, MaxPage); f.err != nil {
		return nil, f.err
	}
	// Each of these has a tick, so no later schedule can have one among the first.
	schedules, err := r.Schedules(agent, most)
	if err != nil {
		return nil, err
	}
	owners := []core.ID{}
	for _, t := range schedules {
		owners = append(owners, t.AgentID)
	}
	agents, err := r.Agents(owners, 0)
	if err != nil {
		return nil, err
	}
	shown, err := s.showTriggers(r, schedules, agents...)
	if err != nil {
		return nil, err
	}
	end := cmp.Or(valueOf(until), core.Never)
	for i, t := range schedules {
		compiled, err := trigger.Compile(t)
		for at, count := t.NextFireAt, 0; err == nil && at != 0 && at <= end && count < most; at = core.At(compiled.Ticks.Next(at.Std())) {
			ticks, count = append(ticks, &Tick{at, t.AgentID, t.ID, shown[i].CanFire}), count+1
		}
		slices.SortStableFunc(ticks, func(a, b *Tick) int { return cmp.Compare(a.At, b.At) })
		if len(ticks) >= most {
			ticks, end = ticks[:most], ticks[most-1].At
		}
	}
	return ticks, nil
}
