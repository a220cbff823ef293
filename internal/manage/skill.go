package manage

import (
	"context"
	"slices"

	"rouse/internal/core"
	"rouse/internal/store"
)

const maxSkills = 50

// AgentSkillsCatalog lists the skills.
func (s *Service) AgentSkillsCatalog(ctx context.Context) ([]*core.Skill, error) {
	return store.All[core.Skill](s.Read(ctx))
}

func fillSkill(skill *core.Skill, name, content, description *string) error {
	var f form
	f.name(&skill.Name, name)
	f.text("description", &skill.Description, description, 2000)
	if f.text("content", &skill.Content, content, maxLongText); skill.Content == "" {
		f.refuse("content", "must not be blank")
	}
	return f.err
}

// CreateAgentSkill stores a skill.
func (s *Service) CreateAgentSkill(ctx context.Context, name, content string, description *string) (*core.Skill, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Skill, error) {
		skill := &core.Skill{ID: store.NewID[core.Skill](tx), CreatedAt: tx.Now}
		if err := fillSkill(skill, &name, &content, description); err != nil {
			return nil, err
		}
		return skill, tx.Create(skill)
	})
}

// UpdateAgentSkill changes a skill for every agent that has it.
func (s *Service) UpdateAgentSkill(ctx context.Context, id string, name, content, description *string) (*core.Skill, error) {
	return write(ctx, s, core.Operator, func(tx *store.Tx) (*core.Skill, error) {
		skill, err := require[core.Skill](tx.Reader, "id", "skill", id)
		if err != nil {
			return nil, err
		}
		if err := fillSkill(skill, name, content, description); err != nil {
			return nil, err
		}
		return skill, tx.Save(skill)
	})
}

// DeleteAgentSkill removes a skill that no agent has.
func (s *Service) DeleteAgentSkill(ctx context.Context, id string) error {
	return s.change(ctx, core.Operator, func(tx *store.Tx) error {
		skill, err := require[core.Skill](tx.Reader, "id", "skill", id)
		if err != nil {
			return err
		}
		err = unusedByAgents(tx, "skill "+skill.Name, "detach it with remove_skill_from_agent", func(agent *core.Agent) bool {
			return slices.Contains(agent.SkillIDs, skill.ID)
		})
		if err != nil {
			return err
		}
		return tx.Delete(skill)
	})
}

// AttachSkill gives an agent a skill. Giving it twice changes nothing.
func (s *Service) AttachSkill(ctx context.Context, agentID, skillID string) error {
	_, err := s.editAgent(ctx, "agent_id", agentID, func(tx *store.Tx, agent *core.Agent) error {
		return attachSkill(tx.Reader, agent, skillID)
	})
	return err
}

func attachSkill(r store.Reader, agent *core.Agent, skillID string) error {
	skill, err := require[core.Skill](r, "skill_id", "skill", skillID)
	if err != nil || slices.Contains(agent.SkillIDs, skill.ID) {
		return err
	}
	if len(agent.SkillIDs) >= maxSkills {
		return core.Invalid("skill_id", "%s has %d skills, which is the limit", agent.Label(), maxSkills)
	}
	agent.SkillIDs = append(agent.SkillIDs, skill.ID)
	return nil
}

// DetachSkill takes a skill from an agent.
func (s *Service) DetachSkill(ctx context.Context, agentID, skillID string) error {
	_, err := s.editAgent(ctx, "agent_id", agentID, func(_ *store.Tx, agent *core.Agent) error {
		id, _ := core.ParseID(skillID)
		at := slices.Index(agent.SkillIDs, id)
		if at < 0 {
			return core.NotFound("skill_id", "%s has no skill %q; its skill_ids lists those it has", agent.Label(), core.Clip(skillID, 80))
		}
		agent.SkillIDs = slices.Delete(agent.SkillIDs, at, at+1)
		return nil
	})
	return err
}
