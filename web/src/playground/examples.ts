/** The tabs that a first visit opens. */
export function examples(agent: string) {
  const variables = (more = {}) => JSON.stringify({ agent, ...more }, null, 2);
  return [
    {
      query: `# You are signed in. Press Ctrl-Enter to run.
query ListTriggers($agent: ID!) {
  agent_active_triggers(agent_id: $agent) {
    node_id
    name
    field_summary
  }
  agent_triggers_catalog {
    block_reference_id
    name
  }
}
`,
      variables: variables(),
    },
    {
      query: `mutation AddTrigger($agent: ID!, $fields: JSON) {
  add_trigger_to_agent(
    agent_id: $agent
    block_reference_id: "schedule-ref"
    field_values: $fields
  ) {
    success
    node_id
  }
}
`,
      variables: variables({ fields: { cron: "0 9 * * MON-FRI", timezone: "UTC" } }),
    },
    {
      query: `# Put a node_id from ListTriggers into the variables.
mutation RemoveTrigger($agent: ID!, $node: ID!) {
  remove_trigger_from_agent(agent_id: $agent, node_id: $node) {
    success
  }
}
`,
      variables: variables({ node: "" }),
    },
    {
      query: `# Run this, then send a webhook or a chat message.
subscription WatchEvents {
  event_added {
    id
    source
    decisions {
      outcome
      reason
    }
  }
}
`,
    },
  ];
}
