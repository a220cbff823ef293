package manage

import (
	"cmp"
	"context"
	"strings"

	"rouse/internal/core"
	"rouse/internal/store"
)

// Job is a job as clients see it.
type Job struct {
	*core.Job
	Triggers []*Trigger
}

// JobID is the job's id.
func (j *Job) JobID() core.ID { return j.ID }

// UpsertJobOnAgentResult is a job that was saved.
type UpsertJobOnAgentResult struct {
	Success      bool
	JobID        core.ID
	TriggerCount int
}

// AgentJobs lists an agent's jobs, oldest first.
func (s *Service) AgentJobs(ctx context.Context, agentID string) ([]*Job, error) {
	triggers, err := s.AgentActiveTriggers(ctx, agentID)
	if err != nil {
		return nil, err
	}
	byJob := map[core.ID][]*Trigger{}
	for _, t := range triggers {
		byJob[t.JobID] = append(byJob[t.JobID], t)
	}
	agent, _ := core.ParseID(agentID)
	jobs, err := s.Read(ctx).JobsOf(agent)
	shown := make([]*Job, len(jobs))
	for i, job := range jobs {
		shown[i] = &Job{job, byJob[job.ID]}
	}
	return shown, err
}

func requireJob(r store.Reader, agentID, jobID string) (*core.Job, error) {
	agent, err := liveAgent(r, "agent_id", agentID)
	if err != nil {
		return nil, err
	}
	job, err := Lookup[core.Job](r, jobID)
	if err == nil && (job == nil || job.Removed || job.AgentID != agent.ID) {
		return nil, core.NotFound("job_id", "%s has no job %q; agent_jobs lists those it has", agent.Label(), core.Clip(jobID, 80))
	}
	return job, err
}

// openJob gives the job that jobID names, or a new one.
func openJob(tx *store.Tx, agentID string, jobID *string) (*core.Job, error) {
	if !blank(jobID) {
		return requireJob(tx.Reader, agentID, *jobID)
	}
	agent, err := liveAgent(tx.Reader, "agent_id", agentID)
	if err != nil {
		return nil, err
	}
	job := newJob(tx, agent.ID)
	job.Name = "Job " + job.ID.String()
	return job, tx.Create(job)
}

func newJob(tx *store.Tx, agent core.ID) *core.Job {
	return &core.Job{ID: store.NewID[core.Job](tx), AgentID: agent, Enabled: true, CreatedAt: tx.Now, UpdatedAt: tx.Now}
}

func fillJob(job *core.Job, name, instructions *string, enabled *bool) error {
	var f form
	f.name(&job.Name, name)
	f.text("instructions", &job.Instructions, instructions, maxLongText)
	job.Enabled = *cmp.Or(enabled, &job.Enabled)
	return f.err
}

func blank(text *string) bool { return strings.TrimSpace(valueOf(text)) == "" }

// UpsertJobOnAgent makes a job, or changes what it is given of one. A list of triggers replaces the job's.
func (s *Service) UpsertJobOnAgent(ctx context.Context, agentID string, jobID, name, instructions *string, enabled *bool, triggers any) (*UpsertJobOnAgentResult, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*UpsertJobOnAgentResult, error) {
		job, err := openJob(tx, agentID, jobID)
		if err != nil {
			return nil, err
		}
		wanted, err := readJobTriggers(triggers)
		if err := cmp.Or(err, fillJob(job, name, instructions, enabled)); err != nil {
			return nil, err
		}
		job.UpdatedAt = tx.Now
		if wanted != nil {
			if err := setJobTriggers(tx, job, wanted); err != nil {
				return nil, err
			}
		}
		if err := tx.Save(job); err != nil {
			return nil, err
		}
		has, err := triggersOf(tx, job)
		return &UpsertJobOnAgentResult{true, job.ID, len(has)}, err
	})
}

// RemoveJob takes a job and its triggers off an agent. Sessions that it opened keep its instructions.
func (s *Service) RemoveJob(ctx context.Context, agentID, jobID string) error {
	return s.change(ctx, core.Operator, func(tx *store.Tx) error {
		job, err := requireJob(tx.Reader, agentID, jobID)
		if err != nil {
			return err
		}
		if err := setJobTriggers(tx, job, nil); err != nil {
			return err
		}
		job.Removed, job.UpdatedAt = true, tx.Now
		return tx.Save(job)
	})
}
