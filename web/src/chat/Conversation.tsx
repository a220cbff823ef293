import { Square } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { request } from "../api/client";
import { useApi, useCoalesced, useSubscription } from "../api/hooks";
import { sourceNames } from "../event/EventRows";
import { graphql } from "../gql";
import type { StepFragment } from "../gql/graphql";
import { Missing } from "../shell/Failures";
import { Action } from "../ui/actions";
import { money, sum } from "../ui/format";
import { Loaded, Time } from "../ui/parts";
import { Composer, type Command } from "./Composer";
import { Turn } from "./Turn";

graphql(`
  fragment Step on AgentRunEvent {
    event_id
    run_id
    event_type
    data
  }
`);

const Session = graphql(`
  query Session($id: ID!) {
    session(id: $id) {
      agent_id
      source
      node_id
      event_id
      created_at
      messages {
        run_id
        role
        text
        call_id
        images {
          id
          path
        }
      }
      runs {
        run_id
        status
        outcome_status
        outcome_reason
        total_cost
        total_tokens {
          input
          output
        }
        models_used
        duration_ms
        replies {
          id
          state
          target
          reason
        }
        events {
          ...Step
        }
      }
    }
  }
`);
const SessionUpdates = graphql(`
  subscription SessionUpdates($id: ID!) {
    session_updates(session_id: $id) {
      run_id
      text
      restart
      step {
        ...Step
      }
    }
  }
`);
const SendMessage = graphql(`
  mutation SendMessage($id: ID!, $text: String!, $images: [Upload!]) {
    send_message(session_id: $id, text: $text, images: $images) {
      run_id
    }
  }
`);
const StopRun = graphql(`
  mutation StopRun($id: ID!) {
    stop_run(run_id: $id) {
      success
    }
  }
`);

/** A session as it happens. Without `commands` it can only be read. */
export function Conversation({ id, commands }: { id: string; commands?: Command[] }) {
  // Steps announce most changes; being held, released or replied for does not.
  const query = useApi(Session, { id }, { every: 10_000 });
  const refresh = useCoalesced(query.refetch, 150);
  const [live, setLive] = useState<StepFragment[]>([]);
  const [draft, setDraft] = useState<{ run: string; text: string }>();

  useSubscription(SessionUpdates, { id }, ({ session_updates: { run_id, step, text, restart } }) => {
    if (!step) return setDraft((before) => ({ run: run_id, text: (restart ? "" : (before?.text ?? "")) + (text ?? "") }));
    // A stored step takes the draft's place in the same render, so the text never blinks.
    setLive((before) => [...before, step]);
    if (/^(STEP|RUN)_/.test(step.event_type!)) setDraft((before) => (before?.run === run_id ? undefined : before));
    refresh();
  });

  return (
    <div className="conversation">
      <Loaded query={query}>
        {({ session }) => {
          if (!session) return <Missing what="session" />;
          const working = session.runs.find(({ status }) => status === "RUNNING" || status === "QUEUED" || status === "NEEDS_CONFIRMATION");
          const cost = sum(session.runs.map((run) => run.total_cost ?? 0));
          return (
            <>
              <div className="row">
                <span>
                  {sourceNames[session.source]} · <Time at={session.created_at} />
                  {cost > 0 && ` · cost ${money(cost)}`}
                </span>
                <span className="grow" />
                {session.node_id && (
                  <Link className="link" href={`/agents/${session.agent_id}/triggers/${session.node_id}`}>
                    Trigger
                  </Link>
                )}
                {session.event_id && (
                  <Link className="link" href={`/events/${session.event_id}`}>
                    Event {session.event_id}
                  </Link>
                )}
              </div>
              <div
                className="scroll transcript"
                role="log"
                aria-label="Conversation"
                aria-busy={working?.status === "RUNNING"}
                tabIndex={0}
              >
                <div className="stack">
                  {session.runs.map((run, i) => {
                    const steps = new Map(
                      [...(run.events ?? []), ...live.filter((step) => step.run_id === run.run_id)].map((step) => [step.event_id, step]),
                    );
                    return (
                      <Turn
                        key={run.run_id}
                        agent={session.agent_id}
                        run={run}
                        last={i === session.runs.length - 1}
                        steps={[...steps.values()]}
                        messages={session.messages.filter((message) => message.run_id === run.run_id)}
                        draft={draft?.run === run.run_id ? draft?.text : undefined}
                      />
                    );
                  })}
                </div>
              </div>
              {commands && (
                <Composer commands={commands} send={(text, images) => request(SendMessage, { id, text, images })}>
                  {working && <Action label="Stop" icon={Square} action={() => request(StopRun, { id: working.run_id! })} />}
                </Composer>
              )}
            </>
          );
        }}
      </Loaded>
    </div>
  );
}
