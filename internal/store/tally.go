package store

import (
	"cmp"
	"math"
	"strings"

	"rouse/internal/core"
)

// Tally is a running sum for one agent, or for agent 0 (no agent, or for spending the whole server), in one UTC period.
type Tally struct {
	// Period is an hour, a day or a month, as the start of an RFC 3339 time.
	Period  string
	AgentID int64
	Name    string
	Amount  float64
}

// The layouts of periods.
const (
	Hour  = "2006-01-02T15"
	day   = "2006-01-02"
	month = "2006-01"
)

// The names of hourly tallies. An outcome or a status follows the first two.
const (
	TallyEvents       = "events "
	TallyRuns         = "runs "
	TallyFailedAPI    = "failed api runs"
	TallyInputTokens  = "input tokens"
	TallyOutputTokens = "output tokens"
	TallyCost         = "cost"
)

type tallyKey struct {
	// hour is counted from 1970, so that the hot path formats no time.
	hour         int64
	layout, name string
	agent        core.ID
}

const microsPerHour = 3600 * 1e6

func (tx *Tx) tally(layout string, at core.Time, agent core.ID, name string, amount float64) {
	if amount != 0 {
		tx.tallies[tallyKey{int64(at) / microsPerHour, layout, name, agent}] += amount
	}
}

func (tx *Tx) flushTallies() error {
	sums := map[Tally]float64{}
	for key, amount := range tx.tallies {
		sums[Tally{Period: core.Time(key.hour * microsPerHour).Std().Format(key.layout), AgentID: int64(key.agent), Name: key.name}] += amount
	}
	clear(tx.tallies)
	var rows []any
	for row, amount := range sums {
		row.Amount = amount
		rows = append(rows, &row)
	}
	_, err := tx.insert(tableOf[Tally](), rows, "ON CONFLICT (period, agent_id, name) DO UPDATE SET amount = tallies.amount + excluded.amount")
	return err
}

// Charge adds a step's usage to the figures, and to what its agent and the server have spent.
func (tx *Tx) Charge(agent core.ID, step *core.Step) {
	if step.InputTokens+step.OutputTokens == 0 {
		return
	}
	cost := *cmp.Or(step.Cost, new(0.0))
	tx.activity.Charges = append(tx.activity.Charges, Charge{agent, core.Usage{Input: step.InputTokens, Output: step.OutputTokens}, cost})
	tx.tally(Hour, tx.Now, agent, TallyInputTokens, float64(step.InputTokens))
	tx.tally(Hour, tx.Now, agent, TallyOutputTokens, float64(step.OutputTokens))
	tx.tally(Hour, tx.Now, agent, TallyCost, cost)
	for _, who := range []core.ID{agent, 0} {
		for _, layout := range []string{day, month} {
			tx.tally(layout, tx.Now, who, "tokens", float64(step.InputTokens+step.OutputTokens))
			tx.tally(layout, tx.Now, who, TallyCost, cost)
		}
		delete(tx.spent, who)
	}
	tx.charged = true
}

// Spent gives what an agent, or for 0 the server, has used, this transaction included.
func (tx *Tx) Spent(agent core.ID) (used core.Spending, err error) {
	used, known := tx.spent[agent]
	if known {
		return used, nil
	}
	if tx.charged {
		if tx.charged, err = false, tx.flushTallies(); err != nil {
			return used, err
		}
	}
	used, err = tx.SpendingAt(agent, tx.Now)
	tx.spent[agent] = used
	return used, err
}

// Reserved gives what the model calls in flight may spend, for an agent, or for 0 the server.
func (tx *Tx) Reserved(agent core.ID) (sum core.Spend, err error) {
	sum, known := tx.reserved[agent]
	if !known {
		err = tx.open(core.RunRunning).Where(&core.Run{AgentID: agent}).
			Select("coalesce(sum(reserved_tokens), 0), coalesce(sum(reserved_cost), 0)").Row().Scan(&sum.Tokens, &sum.Cost)
		tx.reserved[agent] = sum
	}
	return sum, err
}

// Reserve sets spend aside for a run's next model call. The run's next save gives it back.
func (tx *Tx) Reserve(run *core.Run, spend core.Spend) error {
	for _, who := range []core.ID{run.AgentID, 0} {
		if sum, known := tx.reserved[who]; known {
			tx.reserved[who] = sum.Plus(spend)
		}
	}
	return tx.db().Exec("UPDATE runs SET reserved_tokens = ?, reserved_cost = ? WHERE id = ?", spend.Tokens, spend.Cost, run.ID).Error
}

// SpendingAt gives what an agent, or for 0 the server, has used in the day and month of at.
func (r Reader) SpendingAt(agent core.ID, at core.Time) (used core.Spending, err error) {
	today := at.Std().Format(day)
	rows, err := find[Tally](r.db().Where("period IN (?, ?) AND agent_id = ?", today, at.Std().Format(month), int64(agent)))
	for _, row := range rows {
		period := &used.ThisMonth
		if row.Period == today {
			period = &used.Today
		}
		if row.Name == TallyCost {
			period.Cost = max(0, row.Amount)
		} else {
			period.Tokens = int(math.Round(row.Amount))
		}
	}
	return used, err
}

// HourlyTallies gives the tallies of the hours from one instant to another, in order. Agent 0 and name "" select all.
func (r Reader) HourlyTallies(agent core.ID, name string, from, to core.Time, limit int) ([]*Tally, error) {
	return find[Tally](r.db().Where("period >= ? AND period <= ? AND length(period) = ?", from.Std().Format(Hour), to.Std().Format(Hour), len(Hour)).
		Where(&Tally{AgentID: int64(agent), Name: name}).Order("period, agent_id, name").Limit(limit))
}

// Cut gives what follows a prefix in the tally's name.
func (t *Tally) Cut(prefix string) (string, bool) { return strings.CutPrefix(t.Name, prefix) }
