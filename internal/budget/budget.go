// Package budget decides whether a model call fits what an agent and the server may spend.
package budget

import (
	"cmp"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

// Keeper knows the budgets, providers and prices.
type Keeper struct {
	settings  *store.Cache[core.ID, core.Settings]
	providers *store.Cache[core.ID, core.Provider]
	prices    *store.Cache[struct{}, map[string]*core.Price]
}

// New makes a keeper.
func New() *Keeper {
	return &Keeper{
		settings: store.NewCache(store.Get[core.Settings]),
		providers: store.NewCache(func(r store.Reader, id core.ID) (*core.Provider, error) {
			if id != 0 {
				return store.Get[core.Provider](r, id)
			}
			// A cache keeps no nil, so an empty provider stands for none.
			provider, err := r.DefaultProvider()
			return cmp.Or(provider, &core.Provider{}), err
		}),
		prices: store.NewCache(func(r store.Reader, _ struct{}) (*map[string]*core.Price, error) {
			prices, err := r.Prices()
			byModel := map[string]*core.Price{}
			for _, price := range prices {
				byModel[price.Model] = price
			}
			return &byModel, err
		}),
	}
}

// Settings gives the server's settings.
func (k *Keeper) Settings(r store.Reader) (*core.Settings, error) { return k.settings.Get(r, 1) }

// Provider gives the provider that an agent thinks with, or nil.
func (k *Keeper) Provider(r store.Reader, agent *core.Agent) (*core.Provider, error) {
	provider, err := k.providers.Get(r, agent.ProviderID)
	if provider == nil || provider.ID == 0 {
		return nil, err
	}
	return provider, err
}

// Price gives the price of the first of these models that has one, or nil.
func (k *Keeper) Price(r store.Reader, models ...string) (price *core.Price, err error) {
	prices, err := k.prices.Get(r, struct{}{})
	if err != nil {
		return nil, err
	}
	for _, model := range models {
		price = cmp.Or(price, (*prices)[strings.ToLower(model)])
	}
	return price, nil
}

// Tariff gives the price of an agent's model, and whether its runs call a model at all.
func (k *Keeper) Tariff(r store.Reader, agent *core.Agent) (price *core.Price, spends bool, err error) {
	provider, err := k.Provider(r, agent)
	if provider == nil || provider.Kind == core.ProviderDryRun || agent.Kind == core.AgentExternal {
		return nil, false, err
	}
	price, err = k.Price(r, cmp.Or(agent.Model, provider.Model))
	return price, true, err
}

// Verdict says whether a call fits. The zero value is yes.
type Verdict struct {
	// Cause is set if the call does not fit.
	Cause  core.Hold
	Reason string
	// Wait is set if it fits only should the calls in flight use less than they have reserved.
	Wait bool
}

// Check judges a call that may use this much by what has been spent.
func (k *Keeper) Check(tx *store.Tx, agent *core.Agent, most core.Usage, price *core.Price) (Verdict, error) {
	return k.judge(tx, agent, nil, most, price)
}

// Reserve sets aside what a run's next call may use, if that fits beside the calls in flight.
func (k *Keeper) Reserve(tx *store.Tx, agent *core.Agent, run *core.Run, most core.Usage, price *core.Price) (verdict Verdict, err error) {
	if verdict, err = k.judge(tx, agent, run, most, price); err != nil || verdict != (Verdict{}) {
		return verdict, err
	}
	return verdict, tx.Reserve(run, spend(most, price))
}

// judge counts the calls in flight only for a run that is about to make one.
func (k *Keeper) judge(tx *store.Tx, agent *core.Agent, run *core.Run, most core.Usage, price *core.Price) (verdict Verdict, err error) {
	settings, err := k.Settings(tx.Reader)
	if err != nil {
		return verdict, err
	}
	tokens, cost := most.Input+most.Output, price.Cost(most)
	for _, id := range []core.ID{agent.ID, 0} {
		limits, cause, whose, who := agent.Budget, core.HoldBudget, "the agent's ", ""
		if id == 0 {
			limits, cause, whose, who = settings.Budget, core.HoldServerBudget, "the server's ", "an admin can "
		}
		if limits == (core.Budget{}) || run != nil && run.HeldFor.Waives(cause) {
			continue
		}
		used, err := tx.Spent(id)
		if err != nil {
			return verdict, err
		}
		if refusal := limits.Refuses(used, tokens, cost); refusal != "" {
			return Verdict{Cause: cause, Reason: whose + refusal + "; " + who + "spend past it with release_runs, or end the run with drop_runs"}, nil
		}
		if run != nil {
			reserved, err := tx.Reserved(id)
			if err != nil {
				return verdict, err
			}
			used = core.Spending{Today: used.Today.Plus(reserved), ThisMonth: used.ThisMonth.Plus(reserved)}
			verdict.Wait = verdict.Wait || limits.Refuses(used, tokens, cost) != ""
		}
	}
	return verdict, nil
}

func spend(usage core.Usage, price *core.Price) core.Spend {
	return core.Spend{Tokens: usage.Input + usage.Output, Cost: *cmp.Or(price.Cost(usage), new(0.0))}
}
