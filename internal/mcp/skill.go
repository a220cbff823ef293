package mcp

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/manage"
)

func skillTool() *tool {
	pair := []string{"agent_id", "skill_id"}
	return &tool{
		name: "manage_agent_skills", title: "Manage skills",
		about: "Makes skills, and attaches them to agents. A skill is know-how that joins the system prompt of each agent that has it.",
		params: []param{
			agentID,
			{"name", aText, "The new skill's name."},
			{"content", aText, "Its instructions, in Markdown."},
			{"description", aText, "When to use it."},
			{"skill_id", anID, "A skill's id, from agent_catalog (action list_skills)."},
		},
		actions: []action{
			{"create", "create_agent_skill", "stores a skill, which no agent has yet.", []string{"name", "content"}, []string{"description"}, createSkill},
			{"add", "add_skill_to_agent", "gives an agent a skill.", pair, nil, addSkill},
			{"remove", "remove_skill_from_agent", "takes a skill from an agent. It stays in the catalog.", pair, nil, removeSkill},
		},
	}
}

func showSkill(skill *core.Skill) object {
	return object{"id": orNull(skill.ID), "name": skill.Name, "description": orNull(skill.Description)}
}

func createSkill(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	skill, err := s.CreateAgentSkill(ctx, a.text("name"), a.text("content"), a.optional("description"))
	if err != nil {
		return nil, err
	}
	return object{"message": "The skill is stored. Give it to an agent with the action add.", "skill": showSkill(skill)}, nil
}

func addSkill(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return succeeded("The agent has the skill.", s.AttachSkill(ctx, a.text("agent_id"), a.text("skill_id")))
}

func removeSkill(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return succeeded("The agent no longer has the skill.", s.DetachSkill(ctx, a.text("agent_id"), a.text("skill_id")))
}
