import { useState } from "react";
import { useLocation } from "wouter";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { graphql } from "../gql";
import { Budget } from "../settings/Server";
import { Remove } from "../ui/actions";
import { draftOf } from "../ui/drafts";
import { choices, Form, Input, numbers, Select, TextArea } from "../ui/form";
import { Card, Facts } from "../ui/parts";
import { ConfigureAgent, UpdateAgent, type Agent } from "./operations";

const DeleteAgent = graphql(`
  mutation DeleteAgent($id: ID!) {
    delete_agent(id: $id) {
      id
    }
  }
`);

/** A text area that keeps what was typed while its user looks at another page. */
function LongText({ name, label, initial, hint }: { name: string; label: string; initial?: string | null; hint?: string }) {
  const [draft] = useState(() => draftOf(name));
  const [typed, setTyped] = useState(draft.text);
  const unsaved = typed !== undefined && typed.trim() !== (initial ?? "");
  return (
    <TextArea
      name={name}
      label={label}
      value={typed ?? initial ?? ""}
      hint={unsaved ? "Not saved yet." : hint}
      onChange={({ target }) => {
        setTyped(target.value);
        draft.keep(target.value);
      }}
    />
  );
}

export function Plan({ agent }: { agent: Agent }) {
  const { id, profile } = agent;
  const { providers } = useDirectory();
  const [, navigate] = useLocation();
  return (
    <div className="columns">
      <Card title="Profile and plan" hint="These make up the system prompt.">
        <Form submit="Save plan" action={(input) => request(UpdateAgent, { id, input })}>
          <div className="fields">
            <Input name="name" label="Name" initial={profile?.name} required />
            <Input name="role" label="Role" initial={profile?.role} />
          </div>
          <Facts of={{ "First request": agent.user_prompt }} />
          <LongText name="role_description" label="Role, at length" initial={profile?.role_description} />
          <LongText name="goal" label="Goal" initial={agent.goal} hint="What it is for." />
          <LongText name="plan" label="Plan" initial={agent.plan} hint="How it works. A tick with no prompt asks it to carry this out." />
        </Form>
      </Card>
      <div className="stack">
        <Card title="Model">
          {agent.kind === "EXTERNAL" ? (
            <Facts of={{ "Thinks with": "A program outside Rouse", Callback: agent.callback_url, Program: agent.program }} />
          ) : (
            <Form submit="Save model" action={(input) => request(ConfigureAgent, { id, input })}>
              <Select
                name="provider_id"
                label="Provider"
                initial={agent.provider_id}
                options={[["", "The default provider"], ...choices(providers)]}
              />
              <Input name="model" label="Model" mono initial={agent.model} hint="Leave it empty for the provider's own." />
            </Form>
          )}
        </Card>
        <Card
          title="Delete this agent"
          actions={<Remove name={profile?.name ?? "agent"} action={() => request(DeleteAgent, { id }).then(() => navigate("/agents"))} />}
        >
          <p className="muted">Its runs stop, and its triggers, jobs and memory are removed. Its sessions stay readable.</p>
        </Card>
      </div>
    </div>
  );
}

const limits = [
  ["max_concurrent_runs", "Runs at once"],
  ["runs_per_hour", "Runs an hour (0 for no limit)"],
  ["max_steps", "Model calls in a run"],
  ["max_output_tokens", "Output tokens in a call"],
  ["max_run_seconds", "Seconds for a run"],
  ["max_tool_seconds", "Seconds for a tool"],
  ["max_tool_result_kb", "Kilobytes kept of a tool's result"],
] as const;

export function Limits({ agent }: { agent: Agent }) {
  return (
    <div className="columns">
      <Card title="Limits" hint="Work past the hourly limit is held for you to release.">
        <Form submit="Save limits" action={(values) => request(ConfigureAgent, { id: agent.id, input: numbers(values) })}>
          <div className="fields">
            {limits.map(([name, label]) => (
              <Input key={name} name={name} label={label} type="number" required initial={agent[name]} />
            ))}
          </div>
        </Form>
      </Card>
      <Budget agent={agent.id} />
    </div>
  );
}
