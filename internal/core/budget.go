package core

import (
	"fmt"
	"strconv"
)

// Budget bounds spending in each UTC day and month. Zero is no limit.
type Budget struct {
	TokensPerDay   int
	TokensPerMonth int
	CostPerDay     float64
	CostPerMonth   float64
}

// Spend is an amount that was used or set aside.
type Spend struct {
	Tokens int
	Cost   float64
}

// Plus adds two spends.
func (s Spend) Plus(more Spend) Spend { return Spend{s.Tokens + more.Tokens, s.Cost + more.Cost} }

// Spending is the spend of the present day and month.
type Spending struct{ Today, ThisMonth Spend }

// Refuses says why a call that may use this much does not fit, or gives "". cost is nil if it is unknown.
func (b Budget) Refuses(used Spending, tokens int, cost *float64) string {
	if cost == nil && b.CostPerDay+b.CostPerMonth > 0 {
		return "budget is in money, and the model has no price; set one with set_model_price"
	} else if cost == nil {
		cost = new(0.0)
	}
	for _, limit := range []struct {
		name              string
		most, used, needs float64
	}{
		{"tokens_per_day", float64(b.TokensPerDay), float64(used.Today.Tokens), float64(tokens)},
		{"tokens_per_month", float64(b.TokensPerMonth), float64(used.ThisMonth.Tokens), float64(tokens)},
		{"cost_per_day", b.CostPerDay, used.Today.Cost, *cost},
		{"cost_per_month", b.CostPerMonth, used.ThisMonth.Cost, *cost},
	} {
		if limit.most > 0 && limit.used+limit.needs > limit.most {
			return fmt.Sprintf("budget has no room: %s is %s, %s is used, and the next model call may need %s",
				limit.name, amount(limit.most), amount(limit.used), amount(limit.needs))
		}
	}
	return ""
}

func amount(n float64) string {
	return strconv.FormatFloat(float64(int64(n*1e6+0.5))/1e6, 'f', -1, 64)
}

// TokensIn gives a high guess of the tokens in so many bytes: prose has about four bytes to one, JSON three.
func TokensIn(bytes int) int { return (bytes + 2) / 3 }

// Settings are those of the whole server. There is one row.
type Settings struct {
	ID ID
	// Paused stops every agent.
	Paused bool
	Budget
}

// Hold says what a run was held for.
type Hold string

// The causes of a hold.
const (
	HoldHourly       Hold = "hourly"
	HoldBudget       Hold = "budget"
	HoldServerBudget Hold = "server budget"
	HoldCondition    Hold = "condition"
	HoldBreaker      Hold = "breaker"
	HoldRestored     Hold = "restored"
	HoldSession      Hold = "session"
)

// Waives reports whether a person who releases such a run has chosen to spend past a budget.
// The server's is asked last, so a run that it holds has passed its agent's, or been let past.
func (h Hold) Waives(budget Hold) bool { return h == budget || h == HoldServerBudget }
