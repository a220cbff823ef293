import { CircleCheck, Hourglass, ShieldQuestion } from "lucide-react";
import { toast } from "sonner";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { PulseQuery } from "../gql/graphql";
import { AlertRow } from "../settings/Alerts";
import { Action, FormDialog } from "../ui/actions";
import { Input } from "../ui/form";
import { compact, count, money } from "../ui/format";
import { Card, Empty, Loaded, Row, Time } from "../ui/parts";

const HeldPreview = graphql(`
  query HeldPreview($agent: ID!, $runs: [ID!]) {
    held_preview(agent_id: $agent, run_ids: $runs) {
      runs
      tokens
      cost
      basis
    }
  }
`);
const Release = graphql(`
  mutation Release($agent: ID!, $runs: [ID!]) {
    release_runs(agent_id: $agent, run_ids: $runs)
  }
`);
const Drop = graphql(`
  mutation Drop($agent: ID!, $runs: [ID!]) {
    drop_runs(agent_id: $agent, run_ids: $runs)
  }
`);
const Decide = graphql(`
  mutation Decide($id: ID!, $approve: Boolean!, $note: String) {
    decide_approval(id: $id, approve: $approve, note: $note) {
      run_id
    }
  }
`);

export function Attention({ pulse }: { pulse: PulseQuery }) {
  const { agentName } = useDirectory();
  const held = pulse.queues.flatMap(({ agent_id, runs }) =>
    runs.filter((runs) => runs.status === "HELD" && runs.count).map((runs) => ({ agent_id, ...runs })),
  );
  // These two kinds have rows of their own, with buttons.
  const alerts = pulse.alerts.items.filter(({ kind }) => kind !== "HELD_WORK" && kind !== "APPROVAL");
  return (
    <Card title="Needs you" flush>
      {held.length + alerts.length + pulse.approvals.length === 0 ? (
        <Empty icon={CircleCheck} title="Nothing is waiting">
          Held runs, approvals and alerts show here.
        </Empty>
      ) : (
        <ul className="rows">
          {pulse.approvals.map((approval) => (
            <Row
              key={approval.id}
              lead={<ShieldQuestion className="warn" />}
              title={approval.tool}
              href={`/sessions/${approval.session_id}`}
              detail={
                <>
                  <code>{approval.arguments}</code>
                  <br />
                  Expires <Time at={approval.expires_at} />
                </>
              }
            >
              <Approval id={approval.id} />
            </Row>
          ))}
          {held.map((runs) => (
            <Row
              key={runs.agent_id}
              lead={<Hourglass className="warn" />}
              title={count(runs.count, "held run")}
              detail={agentName(runs.agent_id)}
              href={`/agents/${runs.agent_id}`}
            >
              <Held agent={runs.agent_id} />
            </Row>
          ))}
          {alerts.map((alert) => (
            <AlertRow key={alert.id} alert={alert} />
          ))}
        </ul>
      )}
    </Card>
  );
}

export function Approval({ id }: { id: string }) {
  return (
    <>
      <FormDialog
        label="Deny"
        title="Deny this tool call?"
        submit="Deny"
        danger
        action={({ note }) => request(Decide, { id, approve: false, note })}
      >
        <Input name="note" label="Reason" hint="Optional. The model reads it." />
      </FormDialog>
      <Action label="Approve" primary action={() => request(Decide, { id, approve: true })} />
    </>
  );
}

/** Some held runs of an agent, or all of them. */
interface HeldRuns {
  agent: string;
  runs?: string[];
}

export function Held(held: HeldRuns) {
  return (
    <>
      <FormDialog
        label="Drop"
        title="Drop held work?"
        submit="Drop"
        danger
        action={() => request(Drop, held)}
        done={(result) => toast(`Dropped ${count(result.drop_runs, "run")}`)}
      >
        <p className="muted">It ends without running.</p>
      </FormDialog>
      <FormDialog
        label="Release"
        title="Release held work?"
        submit="Release"
        action={() => request(Release, held)}
        done={(result) => toast.success(`Released ${count(result.release_runs, "run")}`)}
      >
        <ReleaseCost {...held} />
      </FormDialog>
    </>
  );
}

function ReleaseCost(held: HeldRuns) {
  return <Loaded query={useApi(HeldPreview, held)}>{({ held_preview }) => <Estimate of={held_preview} />}</Loaded>;
}

export function Estimate({ of }: { of: { runs: number; tokens: number; cost?: number | null; basis: string } }) {
  return (
    <p>
      {count(of.runs, "run")} would use about {compact(of.tokens)} tokens{of.cost != null && `, and cost about ${money(of.cost)}`}.{" "}
      <span className="muted">Basis: {of.basis}</span>
    </p>
  );
}
