package store

import (
	"gorm.io/gorm"

	"rouse/internal/core"
)

// JobsOf lists an agent's jobs that were not removed, oldest first.
func (r Reader) JobsOf(agent core.ID) ([]*core.Job, error) {
	return find[core.Job](r.db().Where("agent_id = ? AND NOT removed", agent).Order("id"))
}

// DisabledJobs gives those of the jobs that are switched off, each under its id.
func (r Reader) DisabledJobs(ids []core.ID) (map[core.ID][]*core.Job, error) {
	return grouped(ids, func(job *core.Job) core.ID { return job.ID }, func(some []core.ID) *gorm.DB {
		return r.db().Where("id IN ? AND NOT enabled", some)
	})
}

// DeleteJobsOf removes an agent's jobs. Their triggers must be gone.
func (tx *Tx) DeleteJobsOf(agent core.ID) error {
	return tx.reconfigure().Exec("DELETE FROM jobs WHERE agent_id = ?", agent).Error
}
