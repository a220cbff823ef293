import { useMutation } from "@tanstack/react-query";
import type { JSONPath } from "jsonc-parser";
import { History } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { request } from "../api/client";
import { useRefusal } from "../api/directory";
import { useApi, useParam, useSettled } from "../api/hooks";
import { EventDetails } from "../event/EventPage";
import { useEvents } from "../event/EventRows";
import { graphql } from "../gql";
import type { TriggerDraft } from "../gql/graphql";
import { Estimate } from "../overview/Attention";
import { Button } from "../ui/actions";
import { More, Select, TextArea } from "../ui/form";
import { count, instant, words } from "../ui/format";
import { JsonTree, type Pick } from "../ui/JsonTree";
import { Badge, Card, Code, Facts, Loaded, Notice, Status, toneOf, Verdict } from "../ui/parts";

const TestTrigger = graphql(`
  query TestTrigger($draft: TriggerDraft!, $body: String!, $headers: JSON, $query: JSON) {
    test_trigger(draft: $draft, body: $body, headers: $headers, query: $query) {
      outcome
      reason
      prompt
      checks {
        rule
        found
        passed
      }
    }
  }
`);
const RunBacktest = graphql(`
  query RunBacktest($draft: TriggerDraft!) {
    backtest(draft: $draft) {
      events
      unreadable
      partial
      runs
      actual_runs
      difference_count
      outcomes {
        outcome
        count
      }
      differences {
        event_id
        actual
        outcome
      }
      estimate {
        runs
        tokens
        cost
        basis
      }
    }
  }
`);

/** The field of the form that a click on the event adds to. */
export type Target = "filter" | "prompt";

/** Spells a path as filters and templates read it. */
const variable = (root: string, path: JSONPath) =>
  [root, ...path.map((key) => (/^[\p{L}\p{N}_@-]+$/u.test(String(key)) ? key : JSON.stringify(key)))].join(".");

/** A rule that holds for this value. Long text, lists and what JSON escapes make poor things to compare with. */
const rule = (name: string, source: string) => (source.length > 120 || /^[[{]|\\/.test(source) ? `${name} exists` : `${name} = ${source}`);

const plainPath = (path: string) => path.trim().toLowerCase().split("/").filter(Boolean).join("/");

interface Props {
  connector?: string;
  /** A route's path, as typed. */
  path?: string;
  draft: TriggerDraft;
  target: Target;
  setTarget?: (target: Target) => void;
  append: (text: string) => void;
}

export function RoutePreview({ connector, path, draft, target, setTarget, append }: Props) {
  const recent =
    useEvents({ connector, limit: 20 }, !!connector).data?.events.items.filter(
      ({ size, decisions }) => size > 0 && decisions[0]?.outcome !== "BAD_SIGNATURE",
    ) ?? [];
  const [chosen, setChosen] = useState(useParam("sample")[0]);
  const refusal = useRefusal("OPERATOR");
  const [pasted, setPasted] = useState("");
  // Once shown, an event stays while newer ones arrive.
  if (chosen === undefined && recent[0] && !pasted) setChosen(recent[0].id);
  const query = useApi(EventDetails, { id: chosen ?? "" }, { enabled: !!chosen });
  const event = query.data?.event;
  const body = chosen ? event?.body : pasted;

  const pick =
    (root: string): Pick =>
    (path, source) =>
      append(target === "filter" ? rule(variable(root, path), source) : `{${variable(root, path)}}`);
  const names = new Map(recent.map(({ id, path, received_at }) => [id, `Event ${id} · ${path ?? "/"} · ${instant(received_at)}`]));
  if (chosen && !names.has(chosen)) names.set(chosen, `Event ${chosen}`);

  return (
    <div className="stack">
      <Card
        title="Sample event"
        hint={`Click a field to add it to the ${target}.`}
        actions={
          setTarget &&
          (["filter", "prompt"] as const).map((name) => (
            <button key={name} className="chip" aria-pressed={name === target} onClick={() => setTarget(name)}>
              To {name}
            </button>
          ))
        }
      >
        {names.size > 0 && (
          <Select
            name="sample"
            label="Recent event"
            value={chosen ?? ""}
            onChange={(event) => setChosen(event.target.value)}
            options={[...names, ["", "Paste a body…"]]}
          />
        )}
        {chosen ? (
          <Loaded query={query}>{() => body == null && <p className="muted">This event's body is no longer stored.</p>}</Loaded>
        ) : (
          <TextArea
            name="sample_body"
            label="Body"
            mono
            value={pasted}
            onChange={(event) => setPasted(event.target.value)}
            hint={names.size === 0 && "Nothing has arrived yet. Paste a body, or send one and it shows here."}
          />
        )}
        {body && (
          <div className="sample">
            <JsonTree key={chosen} text={body} pick={pick("body")} />
          </div>
        )}
        {!!event?.headers && (
          <More title="Headers">
            <JsonTree text={JSON.stringify(event.headers)} pick={pick("headers")} />
          </More>
        )}
      </Card>
      {event?.path && path !== undefined && plainPath(event.path) !== plainPath(path) && (
        <Notice tone="warn">
          This event came to {event.path}, so a route at /{plainPath(path)} would not have met it. The verdict is for its body alone.
        </Notice>
      )}
      {body && !refusal && <Trial draft={draft} body={body} headers={event?.headers} query={event?.query} />}
      <Backtest draft={draft} />
    </div>
  );
}

function Trial(typed: { draft: TriggerDraft; body: string; headers?: unknown; query?: unknown }) {
  const { data, error } = useApi(TestTrigger, useSettled(typed), { steady: true });
  const test = error ? undefined : data?.test_trigger;
  return (
    <Card
      title="Verdict"
      actions={test && (test.outcome === "STARTED" ? <Badge tone="good">Would wake the agent</Badge> : <Status of={test.outcome} />)}
    >
      {error && <Notice tone="warn">{error.message}</Notice>}
      {!!test?.checks.length && (
        <ul className="way">
          {test.checks.map(({ rule, found, passed }, i) => (
            <li key={i}>
              <Verdict passed={passed} />
              <div className="grow">
                <code>{rule}</code>
                <div className="muted">Found {found}</div>
              </div>
            </li>
          ))}
        </ul>
      )}
      {test && test.outcome !== "STARTED" && test.checks.every(({ passed }) => passed) && <p>{test.reason}</p>}
      {test?.prompt && (
        <div className="field sample">
          <span className="label">The agent would get</span>
          <Code>{test.prompt}</Code>
        </div>
      )}
    </Card>
  );
}

function Backtest({ draft }: { draft: TriggerDraft }) {
  const run = useMutation({ mutationFn: (draft: TriggerDraft) => request(RunBacktest, { draft }) });
  const result = run.data?.backtest;
  return (
    <Card
      title="Backtest"
      actions={<Button label="Run backtest" icon={History} needs="OPERATOR" disabled={run.isPending} onClick={() => run.mutate(draft)} />}
    >
      {run.error && <Notice tone="bad">{run.error.message}</Notice>}
      {!result ? (
        <p className="muted">See what these settings would have made of the stored events. Nothing runs.</p>
      ) : (
        <>
          {JSON.stringify(run.variables) !== JSON.stringify(draft) && <Notice>The settings have changed since this backtest.</Notice>}
          <p>
            <strong>
              {count(result.runs, "run")} from {count(result.events, "event")}
            </strong>
          </p>
          <div className="row">
            {result.outcomes.map(({ outcome, count }) => (
              <Badge key={outcome} tone={toneOf(outcome)}>
                {count.toLocaleString()} {words(outcome).toLowerCase()}
              </Badge>
            ))}
          </div>
          <Facts
            of={{
              "Runs that did open": draft.node_id && result.actual_runs,
              "Bodies that are gone": result.unreadable || null,
              "Older events": result.partial ? "Left out" : null,
            }}
          />
          {result.estimate && result.runs > 0 && <Estimate of={result.estimate} />}
          {result.difference_count > 0 && (
            <More title={`${count(result.difference_count, "event")} would have another outcome`}>
              {result.differences.map(({ event_id, actual, outcome }) => (
                <div key={event_id} className="row">
                  <Link className="link grow" href={`/events/${event_id}`}>
                    Event {event_id}
                  </Link>
                  <Status of={actual ?? "NOT_MET"} />→<Status of={outcome} />
                </div>
              ))}
            </More>
          )}
        </>
      )}
    </Card>
  );
}
