import { AtSign, CalendarClock, Clock, Pause, Play, Plus, SquareKanban, Webhook, Zap } from "lucide-react";
import { lazy, Suspense } from "react";
import { Link } from "wouter";
import { useAgentPage } from "../agent/paging";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { TriggersQuery } from "../gql/graphql";
import { Action, Dialog } from "../ui/actions";
import { Badge, Card, Empty, Loaded, Page, Row, Rows, Time } from "../ui/parts";
import { once, schedule, slack, useCatalog, webhook } from "./catalog";

const Triggers = graphql(`
  query Triggers($agent: ID!) {
    agent_active_triggers(agent_id: $agent) {
      node_id
      block_reference_id
      name
      description
      field_summary
      field_values
      paused
      can_fire
      next_fire_at
      url
      job_id
      reply_url
      reply_connector_id
      reply_channel
    }
    agent_jobs(agent_id: $agent) {
      job_id
      name
    }
  }
`);
const PauseTrigger = graphql(`
  mutation PauseTrigger($node: ID!) {
    trigger: pause_trigger(node_id: $node) {
      node_id
    }
  }
`);
const ResumeTrigger = graphql(`
  mutation ResumeTrigger($node: ID!) {
    trigger: resume_trigger(node_id: $node) {
      node_id
    }
  }
`);

export type Trigger = NonNullable<TriggersQuery["agent_active_triggers"]>[number];

export const useTriggers = (agent: string) => useApi(Triggers, { agent }, { every: 30_000 });

const icons = new Map([
  [schedule, CalendarClock],
  [once, Clock],
  [webhook, Webhook],
  [slack, AtSign],
]);

export function AllTriggers() {
  const [agents, pager] = useAgentPage(useDirectory().agents, 25);
  return (
    <Page title="Triggers">
      {agents.map(({ id, name }) => (
        <AgentTriggers key={id} agent={id} title={name} />
      ))}
      {pager}
      {agents.length === 0 && (
        <Empty
          icon={Zap}
          title="No agents yet"
          action={
            <Link className="button" href="/agents">
              Create an agent
            </Link>
          }
        >
          A trigger says when an agent wakes, so the agent comes first.
        </Empty>
      )}
    </Page>
  );
}

export function AgentTriggers({ agent, title = "Triggers" }: { agent: string; title?: string }) {
  return (
    <Card title={title} flush actions={<AddTrigger agent={agent} />}>
      <Loaded query={useTriggers(agent)}>
        {({ agent_active_triggers, agent_jobs }) => (
          <Rows
            of={agent_active_triggers}
            empty={
              <Empty icon={Zap} title="No triggers yet">
                Only chat and the API wake this agent.
              </Empty>
            }
          >
            {(trigger) => {
              const Icon = icons.get(trigger.block_reference_id) ?? SquareKanban;
              const job = agent_jobs.find(({ job_id }) => job_id === trigger.job_id);
              return (
                <Row
                  key={trigger.node_id}
                  lead={<Icon />}
                  title={trigger.name}
                  href={`/agents/${agent}/triggers/${trigger.node_id}`}
                  detail={
                    <>
                      <Summary trigger={trigger} />
                      {!trigger.can_fire && <p>{trigger.description}</p>}
                    </>
                  }
                >
                  {job && <Badge>{job.name}</Badge>}
                  {trigger.can_fire && trigger.next_fire_at && (
                    <span>
                      Next <Time at={trigger.next_fire_at} />
                    </span>
                  )}
                  <TriggerState trigger={trigger} />
                  <PauseOrResume trigger={trigger} bare />
                </Row>
              );
            }}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

const CronWords = lazy(() => import("./CronWords"));

function Summary({ trigger }: { trigger: Trigger }) {
  const { connectorName } = useDirectory();
  const { cron, timezone, connector_id, path, channel, filter } = trigger.field_values as Partial<Record<string, string>>;
  if (cron) {
    return (
      <Suspense fallback={cron}>
        <CronWords cron={cron} />, {timezone ?? "UTC"}
      </Suspense>
    );
  }
  if (!connector_id) return <code>{trigger.field_summary}</code>;
  return (
    <>
      {connectorName(connector_id)} at <code>{path ?? channel}</code>
      {filter && (
        <>
          , if <code>{filter.trim().replace(/\s*\n\s*/g, " and ")}</code>
        </>
      )}
    </>
  );
}

export function TriggerState({ trigger }: { trigger: Trigger }) {
  return <Badge tone={trigger.can_fire ? "good" : "warn"}>{trigger.can_fire ? "On" : trigger.paused ? "Paused" : "Cannot fire"}</Badge>;
}

export function PauseOrResume({ trigger: { paused, node_id }, bare }: { trigger: Trigger; bare?: boolean }) {
  return (
    <Action
      label={paused ? "Resume" : "Pause"}
      icon={paused ? Play : Pause}
      bare={bare}
      action={() => request(paused ? ResumeTrigger : PauseTrigger, { node: node_id })}
    />
  );
}

export function AddTrigger({ agent }: { agent: string }) {
  return (
    <Dialog label="Add trigger" title="When should it wake?" icon={Plus} needs="OPERATOR">
      {() => <Types agent={agent} />}
    </Dialog>
  );
}

function Types({ agent }: { agent: string }) {
  const { query, types } = useCatalog();
  return (
    <Loaded query={query}>
      {() => (
        <div className="choices">
          {types.map(({ id, name, description }) => (
            <Link key={id} href={`/agents/${agent}/triggers/new?type=${id}`}>
              <strong>{name}</strong>
              <small>{description}</small>
            </Link>
          ))}
        </div>
      )}
    </Loaded>
  );
}
