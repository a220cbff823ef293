package manage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"rouse/internal/core"
	"rouse/internal/run"
	"rouse/internal/store"
)

// CreateBlankAgentInput describes a new agent. Gender and CreationSource are accepted and not kept.
type CreateBlankAgentInput struct {
	Name            *string
	Role            *string
	RoleDescription *string
	AvatarURL       *string
	Gender          *string
	BackgroundColor *string
	UserPrompt      *string
	CreationSource  *string
}

// UpdateAgentInput changes who an agent is. Nil fields stay as they are.
type UpdateAgentInput struct {
	Name            *string
	Role            *string
	RoleDescription *string
	Goal            *string
	Plan            *string
	AgentModel      *core.AgentModel
	Policies        []*AgentPolicyPatchInput
}

// AgentSettingsInput changes how an agent runs. Nil fields stay as they are.
type AgentSettingsInput struct {
	ProviderID        *string
	Model             *string
	MaxConcurrentRuns *int
	RunsPerHour       *int
	MaxOutputTokens   *int
	MaxRunSeconds     *int
	MaxSteps          *int
	MaxToolSeconds    *int
	MaxToolResultKB   *int
	Memory            *bool
}

// liveAgent gives the agent that id names, unless it was deleted.
func liveAgent(r store.Reader, field, id string) (*core.Agent, error) {
	agent, err := require[core.Agent](r, field, "agent", id)
	if err == nil && agent.State == core.AgentDeleted {
		return nil, core.NotFound(field, "%s was deleted", agent.Label())
	}
	return agent, err
}

// Agents lists agents, oldest first. Ids that name none are left out.
func (s *Service) Agents(ctx context.Context, ids []string, limit *int) ([]*core.Agent, error) {
	var f form
	var most int
	if f.number("limit", &most, limit, 1, 1<<31-1); len(ids) > MaxPage {
		f.refuse("ids", "lists %d ids; the limit is %d", len(ids), MaxPage)
	}
	if f.err != nil {
		return nil, f.err
	}
	wanted := parseIDs(ids)
	if only := confinement(ctx); only != 0 {
		if wanted != nil && !slices.Contains(wanted, only) {
			return []*core.Agent{}, nil
		}
		wanted = []core.ID{only}
	}
	return s.Read(ctx).Agents(wanted, most)
}

func newAgent(tx *store.Tx) *core.Agent {
	return &core.Agent{
		ID: store.NewID[core.Agent](tx), Kind: core.AgentPersonal, State: core.AgentInactive,
		Limits: core.DefaultLimits, Budget: core.DefaultBudget, VersionID: 1, CreatedAt: tx.Now, UpdatedAt: tx.Now,
	}
}

func (f *form) role(profile *core.Profile, role, description *string) {
	f.text("role", &profile.Role, role, maxName)
	f.text("role_description", &profile.RoleDescription, description, maxLongText)
}

func (in CreateBlankAgentInput) apply(agent *core.Agent) error {
	var f form
	f.text("name", &agent.Profile.Name, in.Name, maxName)
	f.role(&agent.Profile, in.Role, in.RoleDescription)
	f.text("avatar_url", &agent.Profile.AvatarURL, in.AvatarURL, maxURL)
	f.text("background_color", &agent.Profile.BackgroundColor, in.BackgroundColor, maxName)
	f.text("user_prompt", &agent.UserPrompt, in.UserPrompt, maxLongText)
	return f.err
}

// CreateBlankAgent makes an inactive agent without calling a model.
func (s *Service) CreateBlankAgent(ctx context.Context, input *CreateBlankAgentInput) (*core.Agent, error) {
	in := valueOf(input)
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Agent, error) {
		agent := newAgent(tx)
		if err := in.apply(agent); err != nil {
			return nil, err
		}
		agent.Profile.Name = cmp.Or(agent.Profile.Name, "Agent "+agent.ID.String())
		return agent, tx.Create(agent)
	})
}

// editAgent saves what edit does to an agent as its next version.
func (s *Service) editAgent(ctx context.Context, field, id string, edit func(*store.Tx, *core.Agent) error) (*core.Agent, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Agent, error) {
		agent, err := liveAgent(tx.Reader, field, id)
		if err != nil {
			return nil, err
		}
		if err := edit(tx, agent); err != nil {
			return nil, err
		}
		touchAgent(tx, agent)
		return agent, tx.Save(agent)
	})
}

func touchAgent(tx *store.Tx, agent *core.Agent) {
	agent.VersionID, agent.UpdatedAt = agent.VersionID+1, tx.Now
	// Its state or its number of slots may have changed.
	tx.Wake(agent.ID)
}

// UpdateAgent changes an agent's profile, plan or model.
func (s *Service) UpdateAgent(ctx context.Context, id string, in UpdateAgentInput) (*core.Agent, error) {
	if err := s.checkPolicies(ctx, id, in.Policies); err != nil {
		return nil, err
	}
	return s.editAgent(ctx, "id", id, func(_ *store.Tx, agent *core.Agent) error { return in.apply(agent) })
}

func (in UpdateAgentInput) apply(agent *core.Agent) error {
	var f form
	f.name(&agent.Profile.Name, in.Name)
	f.role(&agent.Profile, in.Role, in.RoleDescription)
	f.text("goal", &agent.Goal, in.Goal, maxLongText)
	f.text("plan", &agent.Plan, in.Plan, maxLongText)
	if in.AgentModel != nil {
		agent.Model = core.VendorModels[*in.AgentModel]
	}
	return cmp.Or(f.err, applyPolicies(agent, in.Policies))
}

// ConfigureAgent changes an agent's provider, model or limits.
func (s *Service) ConfigureAgent(ctx context.Context, id string, in AgentSettingsInput) (*core.Agent, error) {
	return s.editAgent(ctx, "id", id, in.apply)
}

func (in AgentSettingsInput) apply(tx *store.Tx, agent *core.Agent) (err error) {
	if in.ProviderID != nil && strings.TrimSpace(*in.ProviderID) == "" {
		agent.ProviderID = 0
	} else if in.ProviderID != nil {
		agent.ProviderID, err = optionalID[core.Provider](tx.Reader, "provider_id", "provider", in.ProviderID)
	}
	f := form{err}
	f.text("model", &agent.Model, in.Model, maxName)
	f.number("max_concurrent_runs", &agent.MaxConcurrentRuns, in.MaxConcurrentRuns, 1, 10_000)
	f.number("runs_per_hour", &agent.RunsPerHour, in.RunsPerHour, 0, 1_000_000_000)
	f.number("max_output_tokens", &agent.MaxOutputTokens, in.MaxOutputTokens, 1, 1_000_000)
	f.number("max_run_seconds", &agent.MaxRunSeconds, in.MaxRunSeconds, 1, 24*60*60)
	f.number("max_steps", &agent.MaxSteps, in.MaxSteps, 1, 1000)
	f.number("max_tool_seconds", &agent.MaxToolSeconds, in.MaxToolSeconds, 1, 24*60*60)
	f.number("max_tool_result_kb", &agent.MaxToolResultKB, in.MaxToolResultKB, 1, 1024)
	if in.Memory != nil {
		agent.Memory = *in.Memory
	}
	return f.err
}

// ActivateAgent lets an agent's triggers wake it.
func (s *Service) ActivateAgent(ctx context.Context, id string) error {
	_, err := s.editAgent(ctx, "id", id, func(_ *store.Tx, agent *core.Agent) error {
		agent.State, agent.InactiveReason = core.AgentActive, ""
		return nil
	})
	return err
}

// DeactivateAgent pauses an agent's triggers and holds its queue. Runs at work go on, unless stopRuns.
func (s *Service) DeactivateAgent(ctx context.Context, id string, reason *core.InactiveReason, stopRuns bool) error {
	_, err := s.editAgent(ctx, "id", id, func(tx *store.Tx, agent *core.Agent) error {
		agent.State, agent.InactiveReason = core.AgentInactive, cmp.Or(valueOf(reason), core.DeactivatedByUser)
		if stopRuns {
			return s.stopWork(ctx, tx, agent.ID)
		}
		return nil
	})
	return err
}

// DeleteAgent stops an agent's work and removes its triggers, jobs and memory. Its sessions stay readable.
func (s *Service) DeleteAgent(ctx context.Context, id string) (*core.Agent, error) {
	return s.editAgent(ctx, "id", id, s.retire)
}

func (s *Service) retire(tx *store.Tx, agent *core.Agent) error {
	agent.State, agent.ProviderID, agent.SigningSecret = core.AgentDeleted, 0, ""
	// The runner ends those that wait, a page at a time.
	err := s.endWork(tx, agent.ID, core.RunStoppedBySystem, run.AgentDeleted)
	if err != nil {
		return err
	}
	return errors.Join(tx.DeleteTriggersOf(agent.ID), tx.DeleteJobsOf(agent.ID), tx.DeleteTokensOf(agent.ID), tx.DeleteNotesOf(agent.ID))
}
