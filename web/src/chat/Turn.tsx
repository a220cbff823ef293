import { RotateCw, Wrench } from "lucide-react";
import { lazy, Suspense } from "react";
import { request } from "../api/client";
import { graphql } from "../gql";
import type { SessionQuery, StepFragment } from "../gql/graphql";
import { Approval, Held } from "../overview/Attention";
import { Resend } from "../settings/Alerts";
import { Action } from "../ui/actions";
import { compact, duration, money, words } from "../ui/format";
import { Code, Notice, Status } from "../ui/parts";

const Markdown = lazy(() => import("./Markdown"));

const RetryRun = graphql(`
  mutation RetryRun($id: ID!) {
    retry_run(run_id: $id) {
      run_id
    }
  }
`);

type Session = NonNullable<SessionQuery["session"]>;
type Message = Session["messages"][number];

/** What the API documents of a step's `data`. */
const dataOf = (step: StepFragment) => step.data as { text?: string; reason?: string; call_id?: string; tool?: string; arguments?: string };

interface Props {
  agent: string;
  run: Session["runs"][number];
  last: boolean;
  steps: StepFragment[];
  messages: Message[];
  draft?: string;
}

/** One run: what was said to the agent, and all that it did. */
export function Turn({ agent, run, last, steps, messages, draft }: Props) {
  const id = run.run_id!;
  const said = messages.find((message) => message.role === "USER");
  const tokens = (run.total_tokens?.input ?? 0) + (run.total_tokens?.output ?? 0);
  const ended = run.status === "FAILED" || run.status?.startsWith("STOPPED");
  const calls = toolCalls(steps);
  return (
    <article className="turn stack">
      {said && (
        <div className="said" tabIndex={0}>
          {said.text}
          <Pictures of={said} />
        </div>
      )}
      {steps.map((step) => {
        const { text, reason, call_id } = dataOf(step);
        const call = calls.get(step);
        if (call)
          return (
            <ToolCall
              key={step.event_id}
              steps={call}
              runStatus={run.status}
              result={messages.find((message) => message.call_id === call_id)}
            />
          );
        if (step.event_type === "STEP_COMPLETED") return text && <Answer key={step.event_id} text={text} />;
        return (
          (step.event_type === "STEP_RETRY" || step.event_type === "STEP_SUMMARY") && (
            <small key={step.event_id}>
              {words(step.event_type)}: {reason ?? text}
            </small>
          )
        );
      })}
      {draft && <Answer text={draft} />}
      {run.outcome_reason && run.status !== "NEEDS_CONFIRMATION" && (
        <Notice tone={run.status === "FAILED" ? "bad" : run.status === "HELD" ? "warn" : "info"}>{run.outcome_reason}</Notice>
      )}
      {run.replies
        .filter((reply) => reply.state === "FAILED")
        .map((reply) => (
          <Notice key={reply.id} tone="bad" action={<Resend id={reply.id} />}>
            The reply to {reply.target} did not arrive: {reply.reason}
          </Notice>
        ))}
      <footer className="row">
        <Status of={run.status} />
        {!!run.models_used?.length && <span>{run.models_used.join(", ")}</span>}
        {tokens > 0 && <span>{compact(tokens)} tokens</span>}
        {!!run.total_cost && <span>cost {money(run.total_cost)}</span>}
        {run.duration_ms != null && <span>{duration(run.duration_ms)}</span>}
        {run.replies.some((reply) => reply.state === "SENT") && <span>Reply sent</span>}
        {run.status === "HELD" && <Held agent={agent} runs={[id]} />}
        {ended && last && <Action label="Retry" icon={RotateCw} action={() => request(RetryRun, { id })} />}
      </footer>
    </article>
  );
}

/** Gathers the steps of each tool call under its first. Some models use a call's id again in a later answer. */
function toolCalls(steps: StepFragment[]) {
  const calls = new Map<StepFragment, StepFragment[]>();
  const open = new Map<string, StepFragment[]>();
  for (const step of steps) {
    const id = dataOf(step).call_id;
    if (!id) continue;
    if (!open.has(id)) calls.set(step, open.set(id, []).get(id)!);
    open.get(id)!.push(step);
    if (step.event_type === "TOOL_COMPLETED" || step.event_type === "TOOL_FAILED") open.delete(id);
  }
  return calls;
}

function Answer({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Suspense fallback={<p className="typed">{text}</p>}>
        <Markdown text={text} />
      </Suspense>
    </div>
  );
}

function Pictures({ of }: { of?: Message }) {
  return (
    !!of?.images.length && (
      <div className="row pictures">
        {of.images.map(({ id, path }, i) => (
          <a key={id} href={path} target="_blank">
            <img src={path} alt={`Attachment ${i + 1}`} />
          </a>
        ))}
      </div>
    )
  );
}

function ToolCall({ steps, runStatus, result }: { steps: StepFragment[]; runStatus?: string | null; result?: Message }) {
  const latest = steps.at(-1)!;
  const { tool, arguments: input } = Object.assign({}, ...steps.map(dataOf)) as ReturnType<typeof dataOf>;
  const { text, reason } = dataOf(latest);
  const asking = latest.event_type === "ACTION_INTENT" && runStatus === "NEEDS_CONFIRMATION";
  const status = latest.event_type === "TOOL_COMPLETED" ? "COMPLETED" : latest.event_type === "TOOL_FAILED" ? "FAILED" : runStatus;
  return (
    <details className="tool" open={asking}>
      <summary>
        <Wrench className="muted" />
        <code className="grow">{tool}</code>
        <Status of={status} />
      </summary>
      <div className="stack">
        {input && (
          <>
            <small>Arguments</small>
            <Code>{input}</Code>
          </>
        )}
        {(text || reason) && (
          <>
            <small>Result</small>
            <Code>{text || reason}</Code>
          </>
        )}
        <Pictures of={result} />
        {asking && (
          <div className="row end">
            <Approval id={latest.event_id!} />
          </div>
        )}
      </div>
    </details>
  );
}
