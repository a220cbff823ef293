import { Pause, Play, Power } from "lucide-react";
import { useLocation } from "wouter";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { Chat } from "../chat/Chat";
import { graphql } from "../gql";
import { Missing, NotFound } from "../shell/Failures";
import { TriggerPage } from "../trigger/Editor";
import { AgentTriggers, useTriggers } from "../trigger/Triggers";
import { Action, FormDialog } from "../ui/actions";
import { Checkbox } from "../ui/form";
import { count } from "../ui/format";
import { Loaded, Notice, Page, Scroll, Status, Tabs } from "../ui/parts";
import { Commands, Memory, Skills } from "./Knowledge";
import { AgentDetails, type Agent } from "./operations";
import { Limits, Plan } from "./Plan";
import { Tools } from "./Tools";

const Activate = graphql(`
  mutation Activate($id: ID!) {
    activate_agent(id: $id) {
      success
    }
  }
`);
const Deactivate = graphql(`
  mutation Deactivate($id: ID!, $stop: Boolean) {
    deactivate_agent(id: $id, stop_runs: $stop) {
      success
    }
  }
`);
const RunNow = graphql(`
  mutation RunNow($id: ID!) {
    run_agent(id: $id) {
      trigger_uuid
    }
  }
`);
const SessionOfRun = graphql(`
  query SessionOfRun($id: ID!) {
    run(run_id: $id) {
      session_id
    }
  }
`);

const tabs = {
  chat: "Chat",
  triggers: "Triggers",
  plan: "Plan",
  tools: "Tools",
  skills: "Skills",
  commands: "Commands",
  memory: "Memory",
  limits: "Limits",
};
const panels = new Map(Object.entries({ plan: Plan, tools: Tools, skills: Skills, commands: Commands, memory: Memory, limits: Limits }));

export function AgentPage({ id, tab = "chat", item }: { id: string; tab?: string; item?: string }) {
  const listed = useDirectory().agents.find((agent) => agent.id === id);
  return listed ? (
    <Listed id={id} name={listed.name} active={listed.state === "ACTIVE"} tab={tab} item={item} />
  ) : (
    <NotFound what="agent" />
  );
}

function Listed({ id, name, active, tab, item }: { id: string; name: string; active: boolean; tab: string; item?: string }) {
  const query = useApi(AgentDetails, { id });
  const triggers = useTriggers(id).data?.agent_active_triggers?.length ?? 0;
  const [, navigate] = useLocation();

  async function runNow() {
    const { run_agent } = await request(RunNow, { id });
    return request(SessionOfRun, { id: run_agent!.trigger_uuid! });
  }

  const actions = active ? (
    <>
      <Action label="Run now" icon={Play} action={runNow} done={({ run }) => navigate(`/agents/${id}/chat/${run!.session_id}`)} />
      <FormDialog
        label="Deactivate"
        title={`Deactivate ${name}?`}
        icon={Pause}
        submit="Deactivate"
        action={({ stop }) => request(Deactivate, { id, stop: !!stop })}
      >
        <p className="muted">Its triggers stop waking it, and its queued runs are held. Chat still works.</p>
        <Checkbox name="stop" label="Also stop the runs that are at work" />
      </FormDialog>
    </>
  ) : (
    <Action label="Activate" icon={Power} primary action={() => request(Activate, { id })} />
  );

  return (
    <Page
      title={name}
      parent={["/agents", "Agents"]}
      badge={<Status of={active ? "ACTIVE" : "INACTIVE"} />}
      actions={actions}
      tabs={<Tabs base={`/agents/${id}`} current={tab} tabs={tabs} />}
      full
    >
      {!active && triggers > 0 && (
        <Notice tone="warn">
          This agent is inactive, so its {count(triggers, "trigger")} will not wake it. Activate it when it is ready.
        </Notice>
      )}
      <Loaded query={query}>{({ custom_agents }) => custom_agents?.[0] && <Panel agent={custom_agents[0]} tab={tab} item={item} />}</Loaded>
    </Page>
  );
}

function Panel({ agent, tab, item }: { agent: Agent; tab: string; item?: string }) {
  if (tab === "chat") return <Chat agent={agent} session={item} />;
  const Settings = panels.get(tab);
  return (
    <Scroll key={`${tab}/${item}`}>
      {Settings ? (
        <Settings agent={agent} />
      ) : tab !== "triggers" ? (
        <Missing what="page" />
      ) : item ? (
        <TriggerPage agent={agent.id} node={item} />
      ) : (
        <AgentTriggers agent={agent.id} />
      )}
    </Scroll>
  );
}
