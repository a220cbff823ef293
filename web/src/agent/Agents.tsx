import { Bot, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useLocation } from "wouter";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { poll, useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { PulseQuery, RunStatus } from "../gql/graphql";
import { Pulse } from "../overview/Overview";
import { FormDialog } from "../ui/actions";
import { Checkbox, choices, Input, Select, TextArea, type Values } from "../ui/form";
import { count, sum } from "../ui/format";
import { Avatar, Badge, Card, Empty, Loaded, Page, Row, Rows, Status } from "../ui/parts";
import { ConfigureAgent } from "./operations";
import { useAgentPage } from "./paging";

const CreateBlank = graphql(`
  mutation CreateBlank($input: CreateBlankAgentInput) {
    agent: create_blank_agent(input: $input) {
      id
    }
  }
`);
const CreateWritten = graphql(`
  mutation CreateWritten($prompt: String!) {
    agent: create_agent(input: { prompt: $prompt }) {
      id
    }
  }
`);

export function Agents() {
  const pulse = useApi(Pulse, {}, poll);
  const empty = (
    <Empty icon={Bot} title="No agents yet">
      An agent is a plan, a model and some tools. Chat, schedules and webhooks wake it.
    </Empty>
  );
  return (
    <Page title="Agents" actions={<NewAgent primary />}>
      <Card title="All agents" hint="Those with trouble come first. Counts are for the last 24 hours." flush>
        <Loaded query={pulse}>{(data) => <AgentRows pulse={data} empty={empty} />}</Loaded>
      </Card>
    </Page>
  );
}

const byAgent = <Item extends { agent_id?: string | null }>(list: Item[]) => Map.groupBy(list, (item) => item.agent_id);

export function AgentRows({ pulse, empty }: { pulse: PulseQuery; empty: ReactNode }) {
  const [runsOf, alertsOf] = [byAgent([...pulse.queues, ...pulse.figures]), byAgent(pulse.alerts.items)];
  const rows = useDirectory().agents.map((agent) => {
    const counts = runsOf.get(agent.id)?.flatMap(({ runs }) => runs) ?? [];
    const runs = (...statuses: RunStatus[]) => sum(counts.filter(({ status }) => statuses.includes(status)).map((runs) => runs.count));
    const [failed, waiting, alerts] = [runs("FAILED"), runs("HELD", "NEEDS_CONFIRMATION"), alertsOf.get(agent.id)?.length ?? 0];
    return {
      agent,
      failed,
      waiting,
      alerts,
      working: runs("RUNNING", "QUEUED"),
      completed: runs("COMPLETED"),
      trouble: failed + waiting + alerts,
    };
  });
  const [shown, pager] = useAgentPage(
    rows.toSorted((a, b) => b.trouble - a.trouble),
    100,
  );
  return (
    <>
      <Rows of={shown} empty={empty}>
        {({ agent, failed, waiting, alerts, working, completed }) => (
          <Row
            key={agent.id}
            lead={<Avatar {...agent} />}
            title={agent.name}
            href={`/agents/${agent.id}`}
            detail={[agent.profile?.role, `${count(completed, "run")} completed`].filter(Boolean).join(" · ")}
          >
            {failed > 0 && <Badge tone="bad">{failed} failed</Badge>}
            {waiting > 0 && <Badge tone="warn">{waiting} waiting</Badge>}
            {alerts > 0 && failed + waiting === 0 && <Badge tone="warn">{count(alerts, "alert")}</Badge>}
            {working > 0 && <Badge tone="info">{working} at work</Badge>}
            {(agent.state !== "ACTIVE" || failed + waiting + alerts + working === 0) && <Status of={agent.state} />}
          </Row>
        )}
      </Rows>
      {pager}
    </>
  );
}

export function NewAgent({ primary }: { primary?: boolean }) {
  const { providers } = useDirectory();
  const [, navigate] = useLocation();
  const [written, setWritten] = useState(false);
  const hasDefault = providers.some((provider) => provider.is_default);

  async function create({ name, role, prompt = "", provider_id }: Values) {
    const { agent } = await (written
      ? request(CreateWritten, { prompt })
      : request(CreateBlank, { input: { name, role, user_prompt: prompt } }));
    if (provider_id) await request(ConfigureAgent, { id: agent!.id, input: { provider_id } });
    return agent!.id;
  }

  return (
    <FormDialog
      label="New agent"
      icon={Plus}
      primary={primary}
      submit="Create agent"
      action={create}
      done={(id) => navigate(`/agents/${id}`)}
    >
      {!written && (
        <div className="fields">
          <Input name="name" label="Name" required placeholder="CI doctor" />
          <Input name="role" label="Role" placeholder="Explains failed CI jobs" />
        </div>
      )}
      <TextArea
        name="prompt"
        label="What should it do?"
        required={written}
        placeholder="Find the first real error in a failed job, and propose a fix."
      />
      {providers.length > 0 && (
        <Select
          name="provider_id"
          label="Provider"
          options={[...(hasDefault ? [["", "The default provider"] as const] : []), ...choices(providers)]}
        />
      )}
      {hasDefault && (
        <Checkbox
          label="Have the default provider write its name and plan, in one model call"
          checked={written}
          onChange={(event) => setWritten(event.target.checked)}
        />
      )}
    </FormDialog>
  );
}
