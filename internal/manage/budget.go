package manage

import (
	"context"
	"fmt"

	"rouse/internal/core"
	"rouse/internal/store"
)

// BudgetInput changes a budget. Nil fields stay as they are, and 0 is no limit.
type BudgetInput struct {
	TokensPerDay, TokensPerMonth *float64
	CostPerDay, CostPerMonth     *float64
}

func (in BudgetInput) apply(budget *core.Budget) error {
	var f form
	read := func(field string, given *float64, was float64) float64 {
		if given == nil {
			return was
		}
		f.amount(field, *given)
		return *given
	}
	count := func(field string, given *float64, was int) int {
		n := read(field, given, float64(was))
		if n != float64(int(n)) {
			f.refuse(field, "must be a whole number, not %v", n)
		}
		return int(n)
	}
	*budget = core.Budget{
		TokensPerDay: count("tokens_per_day", in.TokensPerDay, budget.TokensPerDay), TokensPerMonth: count("tokens_per_month", in.TokensPerMonth, budget.TokensPerMonth),
		CostPerDay: read("cost_per_day", in.CostPerDay, budget.CostPerDay), CostPerMonth: read("cost_per_month", in.CostPerMonth, budget.CostPerMonth),
	}
	return f.err
}

// BudgetUse is a budget with what has been spent of it. Token counts can pass GraphQL's 32 bits.
type BudgetUse struct {
	TokensPerDay, TokensPerMonth, CostPerDay, CostPerMonth float64
	TokensToday, TokensThisMonth, CostToday, CostThisMonth float64
}

func (s *Service) showBudget(r store.Reader, agent core.ID, b core.Budget) (*BudgetUse, error) {
	used, err := r.SpendingAt(agent, core.At(s.opts.Clock.Now()))
	return &BudgetUse{
		float64(b.TokensPerDay), float64(b.TokensPerMonth), b.CostPerDay, b.CostPerMonth,
		float64(used.Today.Tokens), float64(used.ThisMonth.Tokens), used.Today.Cost, used.ThisMonth.Cost,
	}, err
}

// Budget gives an agent's budget, or with no agent the server's.
func (s *Service) Budget(ctx context.Context, agentID *string) (*BudgetUse, error) {
	r := s.Read(ctx)
	if agentID == nil {
		settings, err := s.budgets.Settings(r)
		if err != nil {
			return nil, err
		}
		return s.showBudget(r, 0, settings.Budget)
	}
	agent, err := liveAgent(r, "agent_id", *agentID)
	if err != nil {
		return nil, err
	}
	return s.showBudget(r, agent.ID, agent.Budget)
}

// SetAgentBudget changes what an agent may spend.
func (s *Service) SetAgentBudget(ctx context.Context, agentID string, in BudgetInput) (*BudgetUse, error) {
	agent, err := s.editAgent(ctx, "agent_id", agentID, func(_ *store.Tx, agent *core.Agent) error { return in.apply(&agent.Budget) })
	if err != nil {
		return nil, err
	}
	return s.showBudget(s.Read(ctx), agent.ID, agent.Budget)
}

// SetServerBudget changes what all agents may spend together.
func (s *Service) SetServerBudget(ctx context.Context, in BudgetInput) (*BudgetUse, error) {
	if err := s.editSettings(ctx, core.Admin, func(_ *store.Tx, settings *core.Settings) error { return in.apply(&settings.Budget) }); err != nil {
		return nil, err
	}
	return s.Budget(ctx, nil)
}

func (s *Service) editSettings(ctx context.Context, role core.Role, edit func(*store.Tx, *core.Settings) error) error {
	return s.change(ctx, role, func(tx *store.Tx) error {
		settings, err := store.Get[core.Settings](tx.Reader, 1)
		if err != nil {
			return err
		}
		if err := edit(tx, settings); err != nil {
			return err
		}
		return tx.Save(settings)
	})
}

// Estimate is what some runs are likely to spend.
type Estimate struct {
	Runs   int
	Tokens float64
	// Cost is nil if the model's price is not known.
	Cost  *float64
	Basis string
}

// estimate goes by the agent's latest runs or, without any, by the most that each run's first call may use.
func (s *Service) estimate(r store.Reader, agent *core.Agent, runs, promptBytes int) (*Estimate, error) {
	price, spends, err := s.budgets.Tariff(r, agent)
	if err != nil || !spends {
		return &Estimate{Runs: runs, Basis: "Rouse calls no model for this agent"}, err
	}
	each, measured, err := r.RecentUsage(agent.ID)
	total, basis := core.Usage{Input: each.Input * runs, Output: each.Output * runs}, fmt.Sprintf("the average of the agent's latest completed runs (%d)", measured)
	if measured == 0 {
		total = core.Usage{Input: core.TokensIn(promptBytes), Output: agent.MaxOutputTokens * runs}
		basis = "one model call a run, with its prompt and an answer of max_output_tokens; the agent has no completed run to go by"
	}
	return &Estimate{runs, float64(total.Input + total.Output), price.Cost(total), basis}, err
}

// HeldPreview says what releasing held runs is likely to spend. Nil ids mean all.
func (s *Service) HeldPreview(ctx context.Context, agentID string, runIDs []string) (*Estimate, error) {
	r := s.Read(ctx)
	agent, err := liveAgent(r, "agent_id", agentID)
	if err != nil {
		return nil, err
	}
	if len(runIDs) > MaxPage {
		return nil, core.Invalid("run_ids", "lists %d ids; the limit is %d", len(runIDs), MaxPage)
	}
	runs, length, err := r.HeldSize(agent.ID, parseIDs(runIDs))
	if err != nil {
		return nil, err
	}
	return s.estimate(r, agent, runs, length)
}
