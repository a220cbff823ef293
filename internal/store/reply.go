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

// SaveReplyPart notes that reply.Posted messages have reached target. Progress gives a reply its attempts back.
func (tx *Tx) SaveReplyPart(reply *core.Reply, target string) error {
	return tx.db().Exec("UPDATE replies SET posted = ?, target = ?, attempts = 0 WHERE id = ? AND round = ?", reply.Posted, target, reply.ID, reply.Round).Error
}

// PendingReplyBefore gives the oldest reply that is still to go to the same target, or nil.
func (r Reader) PendingReplyBefore(reply *core.Reply) (*core.Reply, error) {
	return first[core.Reply](r.db().Where("state = ? AND id < ? AND target = ?", core.ReplyPending, reply.ID, reply.Target).Order("id"))
}

// RepliesOf gives each run's replies, oldest first.
func (r Reader) RepliesOf(runs []core.ID) (map[core.ID][]*core.Reply, error) {
	return grouped(runs, func(reply *core.Reply) core.ID { return reply.RunID }, r.among("run_id", "run_id, id"))
}

// Replies gives a page of replies. Zero values select all.
func (r Reader) Replies(agent core.ID, state core.ReplyState, window Window) (*Page[core.Reply], error) {
	return page[core.Reply](r, window, "id", everyID, func() *gorm.DB {
		return r.db().Model(&core.Reply{}).Where("run_id IS NOT NULL").Where(&core.Reply{AgentID: agent, State: state})
	})
}
