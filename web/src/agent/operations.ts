import { graphql } from "../gql";
import type { AgentQuery } from "../gql/graphql";

export const AgentDetails = graphql(`
  query Agent($id: ID!) {
    custom_agents(ids: [$id]) {
      id
      kind
      state
      profile {
        name
        role
        role_description
      }
      goal
      plan
      user_prompt
      provider_id
      model
      callback_url
      program
      skill_ids
      tools
      memory
      policies {
        target_id
      }
      commands {
        name
        description
        prompt
      }
      max_concurrent_runs
      runs_per_hour
      max_output_tokens
      max_run_seconds
      max_steps
      max_tool_seconds
      max_tool_result_kb
    }
  }
`);

export type Agent = NonNullable<AgentQuery["custom_agents"]>[number];

export const UpdateAgent = graphql(`
  mutation UpdateAgent($id: ID!, $input: UpdateAgentInput!) {
    update_agent(id: $id, input: $input) {
      id
    }
  }
`);

export const ConfigureAgent = graphql(`
  mutation ConfigureAgent($id: ID!, $input: AgentSettingsInput!) {
    configure_agent(id: $id, input: $input) {
      id
    }
  }
`);
