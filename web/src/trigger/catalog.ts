import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";

const Catalog = graphql(`
  query Catalog {
    agent_triggers_catalog {
      block_reference_id
      name
      description
      field_schemas {
        field_key
        value_schema
      }
      required_fields {
        field_key
        optional
      }
    }
  }
`);

export const schedule = "schedule-ref";
export const once = "once-ref";
export const webhook = "webhook-ref";
export const slack = "slack-mention-ref";

export interface Field {
  key: string;
  hint: string;
  optional: boolean;
}

export interface TriggerType {
  id: string;
  name: string;
  description?: string | null;
  fields: Field[];
}

// The catalog leaves Slack out, since it has operations of its own.
const slackType: TriggerType = {
  id: slack,
  name: "When mentioned in Slack",
  description: "Wakes the agent for each mention of a Slack bot, and answers in the thread.",
  fields: [
    { key: "connector_id", hint: "", optional: false },
    { key: "channel", hint: "A channel's id or name, or * for every channel that the bot is in.", optional: false },
    { key: "filter", hint: "Rules that must all hold, such as: message contains deploy", optional: true },
    { key: "prompt", hint: "It may use {message}, {user}, {channel_name} and {thread_context}. Default: {message}.", optional: true },
    { key: "continue_threads", hint: "", optional: true },
  ],
};

export function useCatalog() {
  const query = useApi(Catalog);
  const types = (query.data?.agent_triggers_catalog ?? []).map<TriggerType>((entry) => ({
    id: entry.block_reference_id,
    name: entry.name,
    description: entry.description,
    fields: entry.field_schemas.map(({ field_key, value_schema }) => ({
      key: field_key,
      hint: value_schema,
      optional: entry.required_fields.find((field) => field.field_key === field_key)?.optional ?? true,
    })),
  }));
  return { query, types: types.toSpliced(types.findIndex((type) => type.id === webhook) + 1, 0, slackType) };
}

/** The connectors that a type of trigger can hear. */
export function useDoors(type: string) {
  return useDirectory().connectors.filter(({ kind, scheme }) =>
    type === slack ? kind === "SLACK" : type === webhook ? kind === "WEBHOOK" : scheme === "MONDAY",
  );
}
