package store

import (
	"gorm.io/gorm"

	"rouse/internal/core"
)

// AddReply stores a new reply.
func (tx *Tx) AddReply(reply *core.Reply) error { return tx.db().Create(reply).Error }

// SaveReply stores a reply's progress.
func (tx *Tx) SaveReply(reply *core.Reply) error {
	reply.Reason = core.CleanText(reply.Reason)
	return tx.db().Select("*").Updates(reply).Error
}

// RepliesOf gives each run's replies, oldest first.
func (r Reader) RepliesOf(runs []core.ID) (map[core.ID][]*core.Reply, error) {
	return grouped(runs, func(reply *core.Reply) core.ID { return reply.RunID }, r.among("run_id", "run_id, id"))
}

// Replies gives a page of replies. Zero values select all.
func (r Reader) Replies(agent core.ID, state core.ReplyState, window Window) (*Page[core.Reply], error) {
	return page[core.Reply](r, window, "id", func() *gorm.DB {
		return r.db().Model(&core.Reply{}).Where(&core.Reply{AgentID: agent, State: state})
	})
}
