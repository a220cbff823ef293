import { Link, useLocation } from "wouter";
import { useDirectory } from "../api/directory";
import { poll, useApi } from "../api/hooks";
import { graphql } from "../gql";
import { Missing } from "../shell/Failures";
import { More } from "../ui/form";
import { count, instant, words } from "../ui/format";
import { JsonTree } from "../ui/JsonTree";
import { Card, Code, Copy, Facts, Loaded, Page, Status, Verdict } from "../ui/parts";
import { sourceNames } from "./EventRows";
import { Replay } from "./Replay";

export const EventDetails = graphql(`
  query EventDetails($id: ID!) {
    event(id: $id) {
      source
      connector_id
      received_at
      method
      path
      delivery_id
      body
      size
      headers
      query
      replay_of
      channel
    }
  }
`);

// Apart from the body, which is large and never changes.
const EventWay = graphql(`
  query EventWay($id: ID!) {
    event(id: $id) {
      decisions {
        outcome
        reason
        agent_id
        node_id
        session_id
        way {
          name
          passed
          detail
        }
      }
    }
  }
`);

export function EventPage({ id }: { id: string }) {
  const { connectorName } = useDirectory();
  const [, navigate] = useLocation();
  const query = useApi(EventDetails, { id });
  const stored = query.data?.event;
  const replay = stored?.source === "AUTOMATION" && stored.connector_id && (stored.replay_of || stored.body != null) && (
    <Replay label="Replay" selection={{ ids: [stored.replay_of ?? id] }} done={([made]) => made && navigate(`/events/${made}`)}>
      The stored request is put to today's triggers, as a new event.
    </Replay>
  );
  return (
    <Page title={`Event ${id}`} parent={["/events", "Events"]} actions={replay}>
      <Loaded query={query}>
        {({ event }) =>
          !event ? (
            <Missing what="event" />
          ) : (
            <div className="columns">
              <div className="stack">
                <Decisions id={id} />
              </div>
              <Card title="What arrived">
                <Facts
                  of={{
                    From: event.connector_id ? (
                      <Link className="link" href={`/connectors/${event.connector_id}`}>
                        {connectorName(event.connector_id)}
                      </Link>
                    ) : (
                      sourceNames[event.source]
                    ),
                    Received: instant(event.received_at),
                    Request: event.method && (
                      <code>
                        {event.method} {event.path ?? "/"}
                      </code>
                    ),
                    Channel: event.channel,
                    "Delivery id": event.delivery_id,
                    Size: event.size > 0 && count(event.size, "byte"),
                    "Replay of": event.replay_of && (
                      <Link className="link" href={`/events/${event.replay_of}`}>
                        Event {event.replay_of}
                      </Link>
                    ),
                  }}
                />
                {event.body ? <JsonTree text={event.body} /> : event.size > 0 && <p className="muted">Its body is not stored.</p>}
                {event.body && event.body.length < 1_000_000 && (
                  <More title="Raw body">
                    <Copy label="Body" text={event.body} />
                  </More>
                )}
                {Object.entries({ Headers: event.headers, Query: event.query }).map(
                  ([name, fields]) =>
                    Object.keys(fields ?? {}).length > 0 && (
                      <More key={name} title={name}>
                        <JsonTree text={JSON.stringify(fields)} />
                      </More>
                    ),
                )}
              </Card>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Decisions({ id }: { id: string }) {
  const { agentName } = useDirectory();
  return (
    <Loaded query={useApi(EventWay, { id }, poll)}>
      {({ event }) =>
        event?.decisions.map(({ outcome, reason, agent_id, node_id, session_id, way }, i) => (
          <Card
            key={i}
            title={agent_id ? agentName(agent_id) : "No trigger"}
            hint={outcome === "HELD" ? undefined : reason}
            actions={<Status of={outcome} />}
          >
            <ol className="way">
              {way.map(({ name, passed, detail }, i) => (
                <li key={i}>
                  <Verdict passed={passed} />
                  <div className="grow">
                    <strong>{words(name)}</strong>
                    {name === "prompt" && passed ? <Code>{detail}</Code> : <div className="muted">{detail}</div>}
                  </div>
                </li>
              ))}
            </ol>
            {(session_id || node_id) && (
              <div className="row">
                {session_id && (
                  <Link className="button" href={`/sessions/${session_id}`}>
                    Open session
                  </Link>
                )}
                {node_id && (
                  <Link className="button" href={`/agents/${agent_id}/triggers/${node_id}?sample=${id}`}>
                    Edit trigger
                  </Link>
                )}
              </div>
            )}
          </Card>
        ))
      }
    </Loaded>
  );
}
