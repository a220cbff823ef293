package mcp

import (
	"context"

	"rouse/internal/core"
	"rouse/internal/manage"
)

// maxAgents is how many agents monday.com's toolkit lists.
const maxAgents = 100

var (
	agentID   = param{"agent_id", anID, "An agent's id, from manage_agent (action get)."}
	onlyAgent = []string{"agent_id"}
	editable  = []string{"name", "role", "role_description", "plan", "agent_model"}
)

func agentTool(enums Enums) *tool {
	return &tool{
		name: "manage_agent", title: "Manage agents",
		about: "Makes, reads, changes and runs agents. A new agent is INACTIVE, and nothing wakes it until it is activated.",
		params: []param{
			agentID,
			{"prompt", aText, "For create: what the agent should do, in plain words. For run: the task; the default is to carry out its plan."},
			{"agent_model", oneOf(enums("AgentModel")), "A model that the agent's provider serves. Leave it out to use the provider's own."},
			{"name", aText, "The agent's name."},
			{"role", aText, "Its role, in a few words."},
			{"role_description", aText, "Its role, at length."},
			{"avatar_url", aText, "The address of its picture."},
			{"gender", aText, "Accepted and not kept."},
			{"background_color", aText, "The colour behind its picture, such as #336699."},
			{"user_prompt", aText, "What its owner asks of it. Part of its system prompt."},
			{"plan", aText, "How it works, step by step. Part of its system prompt."},
		},
		actions: []action{
			{"create", "create_agent", "has the default provider's model write an agent's profile, goal and plan.",
				[]string{"prompt"}, []string{"agent_model"}, createAgent},
			{"create_blank", "create_blank_agent", "makes an agent without calling a model. Give it a plan with update.",
				nil, []string{"name", "role", "role_description", "avatar_url", "gender", "background_color", "user_prompt"}, createBlankAgent},
			{"get", "custom_agents", "gives one agent or, without agent_id, the first 100.", nil, onlyAgent, getAgents},
			{"update", "update_agent", "changes the fields that are given.", onlyAgent, editable, updateAgent},
			{"delete", "delete_agent", "stops the agent's runs, and removes it with its triggers, jobs and memory. This cannot be undone.",
				onlyAgent, nil, deleteAgent},
			{"activate", "activate_agent", "lets its triggers wake it.", onlyAgent, nil, activateAgent},
			{"deactivate", "deactivate_agent", "pauses its triggers and holds its queued runs.", onlyAgent, nil, deactivateAgent},
			{"run", "run_agent", "queues a run of an active agent, and does not wait for it. The trigger_uuid is the run_id for read_runs.",
				onlyAgent, []string{"prompt"}, runAgent},
		},
	}
}

func showAgent(a *core.Agent) object {
	return object{
		"id": orNull(a.ID), "kind": a.Kind, "state": a.State,
		"profile": object{
			"name": a.Profile.Name, "role": orNull(a.Profile.Role), "role_description": orNull(a.Profile.RoleDescription),
			"avatar_url": orNull(a.Profile.AvatarURL), "background_color": orNull(a.Profile.BackgroundColor),
		},
		"goal": orNull(a.Goal), "plan": orNull(a.Plan), "user_prompt": orNull(a.UserPrompt),
		"version_id": orNull(a.VersionID), "created_at": orNull(a.CreatedAt), "updated_at": orNull(a.UpdatedAt),
	}
}

// withAgent makes the result of an operation that gives an agent.
func withAgent(message string) func(*core.Agent, error) (object, error) {
	return func(agent *core.Agent, err error) (object, error) {
		if err != nil {
			return nil, err
		}
		return object{"message": message, "agent": showAgent(agent)}, nil
	}
}

const created = "The agent is INACTIVE until the action activate switches it on."

func createAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return withAgent(created)(s.CreateAgent(ctx, manage.CreateAgentInput{Prompt: a.text("prompt"), AgentModel: a.optional("agent_model")}))
}

func createBlankAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return withAgent(created)(s.CreateBlankAgent(ctx, &manage.CreateBlankAgentInput{
		Name: a.optional("name"), Role: a.optional("role"), RoleDescription: a.optional("role_description"),
		AvatarURL: a.optional("avatar_url"), BackgroundColor: a.optional("background_color"), UserPrompt: a.optional("user_prompt"),
	}))
}

func getAgents(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	id := listed[string](a, "agent_id")
	agents, err := s.Agents(ctx, id, new(maxAgents+1))
	switch {
	case err != nil:
		return nil, err
	case len(agents) > maxAgents:
		return counted("The oldest agents only. Ask for any other by its agent_id.", "agents", agents[:maxAgents], showAgent), nil
	case id == nil:
		return counted("The agents, oldest first.", "agents", agents, showAgent), nil
	case len(agents) == 0:
		return nil, unknown("agent_id", "agent", a)
	default:
		return withAgent("The agent.")(agents[0], nil)
	}
}

func unknown(field, noun string, a arguments) error {
	return core.NotFound(field, "there is no %s with the id %q", noun, core.Clip(a.text(field), 80))
}

func updateAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	if len(a) == len(onlyAgent) {
		return nil, core.Invalid("action", "update needs something to change: one of %v", editable)
	}
	return withAgent("The agent was changed.")(s.UpdateAgent(ctx, a.text("agent_id"), manage.UpdateAgentInput{
		Name: a.optional("name"), Role: a.optional("role"), RoleDescription: a.optional("role_description"),
		Plan: a.optional("plan"), AgentModel: optional[core.AgentModel](a, "agent_model"),
	}))
}

func deleteAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return withAgent("The agent was deleted. Its runs stay readable.")(s.DeleteAgent(ctx, a.text("agent_id")))
}

func activateAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return succeeded("The agent is active.", s.ActivateAgent(ctx, a.text("agent_id")))
}

func deactivateAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	return succeeded("The agent is inactive.", s.DeactivateAgent(ctx, a.text("agent_id"), nil, false))
}

func runAgent(ctx context.Context, s *manage.Service, a arguments) (object, error) {
	run, err := s.RunAgent(ctx, a.text("agent_id"), a.optional("prompt"))
	return object{"message": "The run is stored. To follow it, give trigger_uuid to read_runs (action get) as run_id.", "trigger_uuid": orNull(run)}, err
}
