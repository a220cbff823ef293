package store

import (
	"slices"
	"time"

	"rouse/internal/core"
)

// Claim is an event's bid for the one session that a trigger opens for a key.
type Claim struct {
	NodeID    core.ID
	Key       string
	EventID   core.ID
	ClaimedAt core.Time
}

// Claim enters the bids, and sets the EventID of each to that of the event which holds its key.
func (tx *Tx) Claim(claims []*Claim) error {
	rows := make([]any, len(claims))
	for i, claim := range claims {
		claim.Key, claim.ClaimedAt = core.CleanText(claim.Key), tx.Now
		rows[i] = claim
	}
	won, err := tx.insert(tableOf[Claim](), rows, "ON CONFLICT DO NOTHING")
	if err != nil || won == len(claims) {
		return err
	}
	byNode := map[core.ID][]string{}
	for _, claim := range claims {
		byNode[claim.NodeID] = append(byNode[claim.NodeID], claim.Key)
	}
	holders := map[Claim]core.ID{}
	for node, keys := range byNode {
		stored, err := find[Claim](tx.db().Where("node_id = ? AND key IN ?", node, keys))
		if err != nil {
			return err
		}
		for _, claim := range stored {
			holders[Claim{NodeID: node, Key: claim.Key}] = claim.EventID
		}
	}
	for _, claim := range claims {
		claim.EventID = holders[Claim{NodeID: claim.NodeID, Key: claim.Key}]
	}
	return nil
}

type admission struct {
	AgentID core.ID
	Second  int64
	Runs    int
}

func (tx *Tx) hourAgo() int64 { return tx.Now.Add(-time.Hour).Std().Unix() }

// AdmittedLastHour counts the runs that weigh on each agent's hourly limit.
func (tx *Tx) AdmittedLastHour(agents []core.ID) (map[core.ID]int, error) {
	counts := map[core.ID]int{}
	for some := range slices.Chunk(agents, maxListed) {
		sums, err := find[admission](tx.db().Select("agent_id, sum(runs) AS runs").
			Where("agent_id IN ? AND second > ?", some, tx.hourAgo()).Group("agent_id"))
		if err != nil {
			return nil, err
		}
		for _, sum := range sums {
			counts[sum.AgentID] = sum.Runs
		}
	}
	return counts, nil
}

// Admit adds runs to the agents' hourly counts.
func (tx *Tx) Admit(runs map[core.ID]int) error {
	var rows []any
	for agent, count := range runs {
		rows = append(rows, &admission{agent, tx.Now.Std().Unix(), count})
	}
	_, err := tx.insert(tableOf[admission](), rows, "ON CONFLICT (agent_id, second) DO UPDATE SET runs = admissions.runs + excluded.runs")
	return err
}

// ForgetAdmissions drops the counts that no limit looks at any more.
func (tx *Tx) ForgetAdmissions() error {
	if err := tx.db().Exec("DELETE FROM rate_marks WHERE expires_at <= ?", tx.Now).Error; err != nil {
		return err
	}
	return tx.db().Exec("DELETE FROM admissions WHERE second <= ?", tx.hourAgo()).Error
}
