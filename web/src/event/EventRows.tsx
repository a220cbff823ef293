import type { ReactNode } from "react";
import { useDirectory } from "../api/directory";
import { useApi, useCoalesced, useSubscription } from "../api/hooks";
import { graphql } from "../gql";
import type { EventsQuery, EventsQueryVariables, RunSource } from "../gql/graphql";
import { Row, Rows, Status, Time } from "../ui/parts";

const Events = graphql(`
  query Events($connector: ID, $agent: ID, $trigger: ID, $outcome: Outcome, $search: String, $cursor: String, $limit: Int = 50) {
    events(
      connector_id: $connector
      agent_id: $agent
      node_id: $trigger
      outcome: $outcome
      search: $search
      cursor: $cursor
      limit: $limit
    ) {
      cursor
      items {
        id
        source
        connector_id
        path
        received_at
        size
        replay_of
        decisions {
          outcome
          reason
          agent_id
        }
      }
    }
  }
`);
const EventAdded = graphql(`
  subscription EventAdded($connector: ID, $agent: ID) {
    event_added(connector_id: $connector, agent_id: $agent) {
      id
    }
  }
`);

export const sourceNames: Record<RunSource, string> = {
  CHAT: "Chat",
  MENTION: "Slack",
  AUTOMATION: "Webhook",
  SCHEDULE: "Schedule",
  API: "API",
  ASSIGNED: "Assigned",
};

/** A page of events. The newest page follows new ones, and polling makes up for a socket that was down. */
export function useEvents(filter: EventsQueryVariables, enabled = true) {
  const live = enabled && !filter.cursor;
  const query = useApi(Events, filter, { enabled, steady: true, every: live ? 10_000 : undefined });
  const refresh = useCoalesced(() => query.refetch({ cancelRefetch: false }), 700);
  useSubscription(EventAdded, { connector: filter.connector, agent: filter.agent }, () => live && refresh());
  return query;
}

export function EventRows({ events, empty }: { events: EventsQuery["events"]["items"]; empty: ReactNode }) {
  const { agentName, connectorName } = useDirectory();
  return (
    <div className="events">
      <Rows of={events} empty={empty}>
        {({ id, source, connector_id, path, received_at, replay_of, decisions }) => {
          const main = decisions.find(({ outcome }) => outcome === "STARTED") ?? decisions[0];
          const from = connector_id ? `${connectorName(connector_id)} ${path ?? ""}` : sourceNames[source];
          return (
            <Row
              key={id}
              href={`/events/${id}`}
              lead={
                <span className="outcome">
                  <Status of={main?.outcome} />
                </span>
              }
              detail={main?.reason}
              title={
                <>
                  {from}
                  {main?.agent_id && (
                    <span className="muted">
                      {" "}
                      → {agentName(main.agent_id)}
                      {decisions.length > 1 && ` and ${decisions.length - 1} more`}
                    </span>
                  )}
                </>
              }
            >
              {replay_of && <span>Replay ·</span>}
              <span>#{id} ·</span>
              <Time at={received_at} />
            </Row>
          );
        }}
      </Rows>
    </div>
  );
}
