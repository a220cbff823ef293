package mcp

import (
	"context"

	"rouse/internal/manage"
	"rouse/internal/trigger"
)

func catalogTool() *tool {
	return &tool{
		name: "agent_catalog", title: "Trigger types and skills", readOnly: true,
		about:  "Lists what can be attached to an agent. Look ids up here; do not guess them.",
		params: []param{{"block_reference_ids", someTexts, "Only these types of trigger. Default: all."}},
		actions: []action{
			{"list_triggers", "agent_triggers_catalog", "gives the types of trigger, with what each field holds and whether it is optional.",
				nil, []string{"block_reference_ids"}, listTypes},
			{"list_skills", "agent_skills_catalog", "gives the skills.", nil, nil, listSkills},
		},
	}
}

func listTypes(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	ids, _ := a["block_reference_ids"].([]string)
	types, err := s.AgentTriggersCatalog(ctx, ids)
	return counted("Attach one with manage_agent_triggers (action add).", "triggers", types, func(t *trigger.Type) object {
		return object{
			"block_reference_id": t.BlockReferenceID, "name": t.Name, "description": t.Description,
			"field_schemas": each(t.Fields, func(f *trigger.Field) object {
				return object{"field_key": f.FieldKey, "value_schema": f.ValueSchema}
			}),
			"required_fields": each(t.Fields, func(f *trigger.Field) object {
				return object{"field_key": f.FieldKey, "depends_on": append([]string{}, f.DependsOn...), "optional": f.Optional}
			}),
		}
	}), err
}

func listSkills(ctx context.Context, s *manage.Service, _ arguments) (object, error) {
	skills, err := s.AgentSkillsCatalog(ctx)
	return counted("Attach one with manage_agent_skills (action add).", "skills", skills, showSkill), err
}
