/** The tabs that a first visit opens. */
export const examples = (agent: string) =>
  [
    `# You are signed in. Press Ctrl-Enter to run.
query ListTriggers {
  agent_active_triggers(agent_id: ${agent}) {
    node_id
    name
    field_summary
  }
  agent_triggers_catalog {
    block_reference_id
    name
  }
}`,
    `mutation AddTrigger {
  add_trigger_to_agent(
    agent_id: ${agent}
    block_reference_id: "schedule-ref"
    field_values: { cron: "0 9 * * MON-FRI" }
  ) {
    success
    node_id
  }
}`,
    `# Put in a node_id from ListTriggers.
mutation RemoveTrigger {
  remove_trigger_from_agent(agent_id: ${agent}, node_id: "") {
    success
  }
}`,
    `# Run this, then send a webhook or a message.
subscription WatchEvents {
  event_added {
    id
    source
    decisions {
      outcome
      reason
    }
  }
}`,
  ].map((query) => ({ query }));
