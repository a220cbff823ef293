import { History, MessageSquare, SquarePen } from "lucide-react";
import { useState } from "react";
import { Link, Redirect, useLocation, useSearch } from "wouter";
import type { Agent } from "../agent/operations";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { poll, useApi, useCoalesced, useParam, useSubscription } from "../api/hooks";
import { sourceNames } from "../event/EventRows";
import { graphql } from "../gql";
import { NotFound } from "../shell/Failures";
import { Button } from "../ui/actions";
import { words } from "../ui/format";
import { Empty, Loaded, Page, Pager, Time, toneOf } from "../ui/parts";
import { Composer } from "./Composer";
import { Conversation } from "./Conversation";

const Sessions = graphql(`
  query Sessions($agent: ID!, $cursor: String) {
    sessions(agent_id: $agent, cursor: $cursor, limit: 40) {
      cursor
      items {
        id
        source
        created_at
        runs {
          title
          status
        }
      }
    }
  }
`);
const RunAdded = graphql(`
  subscription RunAdded($agent: ID!) {
    run_added(agent_id: $agent) {
      run_id
    }
  }
`);
const StartSession = graphql(`
  mutation StartSession($agent: ID!, $text: String!, $images: [Upload!]) {
    start_session(agent_id: $agent, text: $text, images: $images) {
      id
    }
  }
`);
const SessionOwner = graphql(`
  query SessionOwner($id: ID!) {
    session(id: $id) {
      agent_id
    }
  }
`);

export function Chat({ agent, session }: { agent: Agent; session?: string }) {
  const [, navigate] = useLocation();
  return (
    <div className="chat">
      <SessionList agent={agent.id} current={session} />
      {session ? (
        <Conversation key={session} id={session} commands={agent.commands} />
      ) : (
        <div className="conversation">
          <Empty icon={MessageSquare} title={`Chat with ${agent.profile?.name}`}>
            Try it out before a trigger wakes it. Paste or drop images, and type / for its commands.
          </Empty>
          <Composer
            commands={agent.commands}
            send={(text, images) => request(StartSession, { agent: agent.id, text, images })}
            done={({ start_session }) => navigate(`/agents/${agent.id}/chat/${start_session.id}`)}
          />
        </div>
      )}
    </div>
  );
}

function SessionList({ agent, current }: { agent: string; current?: string }) {
  const [cursor] = useParam("cursor");
  const search = useSearch();
  const [open, setOpen] = useState(false);
  const query = useApi(Sessions, { agent, cursor }, { ...poll, steady: true });
  useSubscription(RunAdded, { agent }, useCoalesced(query.refetch));
  return (
    <nav className="sessions" aria-label="Sessions" data-open={open}>
      <div className="row">
        <h2>Sessions</h2>
        <span className="narrow-only">
          <Button label="Sessions" icon={History} aria-expanded={open} onClick={() => setOpen(!open)} />
        </span>
        <span className="grow" />
        <Link className="button" href={`/agents/${agent}/chat`} onClick={() => setOpen(false)}>
          <SquarePen />
          New chat
        </Link>
      </div>
      <Loaded query={query}>
        {({ sessions }) =>
          sessions.items.length === 0 ? (
            <p className="muted">Chats, ticks and webhooks all show here.</p>
          ) : (
            <div className="scroll">
              <ul onClick={() => setOpen(false)}>
                {sessions.items.map(({ id, source, created_at, runs }) => {
                  const status = runs.at(-1)?.status ?? "QUEUED";
                  return (
                    <li key={id}>
                      <Link
                        href={`/agents/${agent}/chat/${id}${search && `?${search}`}`}
                        aria-current={id === current ? "page" : undefined}
                      >
                        <div className="clip">{runs[0]?.title ?? `Session ${id}`}</div>
                        <small>
                          <i className={`dot ${toneOf(status)}`} role="img" aria-label={words(status)} title={words(status)} />
                          {sourceNames[source]}
                          <Time at={created_at} />
                        </small>
                      </Link>
                    </li>
                  );
                })}
              </ul>
              <Pager next={sessions.cursor} />
            </div>
          )
        }
      </Loaded>
    </nav>
  );
}

/** Leads from a session's id to its agent's chat. A deleted agent has none, so its session shows alone. */
export function SessionLink({ id }: { id: string }) {
  const { agents } = useDirectory();
  return (
    <Loaded query={useApi(SessionOwner, { id })}>
      {({ session }) =>
        !session ? (
          <NotFound what="session" />
        ) : agents.some((agent) => agent.id === session.agent_id) ? (
          <Redirect to={`/agents/${session.agent_id}/chat/${id}`} replace />
        ) : (
          <Page title="A session of a deleted agent" full>
            <Conversation key={id} id={id} />
          </Page>
        )
      }
    </Loaded>
  );
}
