import type { UseQueryResult } from "@tanstack/react-query";
import { Check, CircleAlert, CircleCheck, CircleX, Copy as CopyIcon, Info, type LucideIcon } from "lucide-react";
import { useEffect, useState, type CSSProperties, type ReactNode } from "react";
import { toast } from "sonner";
import { Link } from "wouter";
import { useParam } from "../api/hooks";
import { fromNow, instant, words } from "./format";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

const tones: Record<Exclude<Tone, "plain">, string[]> = {
  good: ["STARTED", "COMPLETED", "ACTIVE", "CONNECTED", "SENT"],
  warn: ["HELD", "PAUSED", "NEEDS_CONFIRMATION", "RATE_LIMITED", "MISSED", "NO_ROUTE", "STOPPED_BY_SYSTEM"],
  bad: ["FAILED", "BAD_SIGNATURE", "TEMPLATE_ERROR", "DEGRADED"],
  info: ["RUNNING", "QUEUED", "GROUPED", "CONNECTING", "PENDING"],
};

export const toneOf = (state: string) => (Object.entries(tones).find(([, states]) => states.includes(state))?.[0] ?? "plain") as Tone;

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** A value of any of the API's enums of states and outcomes. */
export function Status({ of }: { of?: string | null }) {
  return of && <Badge tone={toneOf(of)}>{of === "NEEDS_CONFIRMATION" ? "Needs approval" : words(of)}</Badge>;
}

export function Verdict({ passed }: { passed: boolean }) {
  const Icon = passed ? CircleCheck : CircleX;
  return <Icon className={passed ? "good" : "bad"} role="img" aria-label={passed ? "Passed" : "Did not pass"} />;
}

export function Avatar({ id, name }: { id: string; name: string }) {
  return (
    <span className="avatar" aria-hidden style={{ "--hue": (Number(id) * 77 + 190) % 360 } as CSSProperties}>
      {[...name][0]?.toUpperCase()}
    </span>
  );
}

export function Time({ at }: { at?: string | null }) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  return (
    at && (
      <time dateTime={at} title={instant(at)}>
        {fromNow(at, Date.now())}
      </time>
    )
  );
}

interface PageProps {
  title: string;
  parent?: [href: string, name: string];
  badge?: ReactNode;
  actions?: ReactNode;
  tabs?: ReactNode;
  /** The content fills the window and does its own scrolling. */
  full?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, badge, actions, tabs, full, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Rouse`;
  }, [title]);
  return (
    <>
      <header className="page-head">
        {parent && (
          <Link className="crumb" href={parent[0]}>
            {parent[1]}
          </Link>
        )}
        <h1>{title}</h1>
        {badge}
        <div className="row end">{actions}</div>
      </header>
      {tabs}
      {full ? children : <Scroll>{children}</Scroll>}
    </>
  );
}

export function Scroll({ children }: { children: ReactNode }) {
  return (
    <div className="scroll" tabIndex={0}>
      <div className="content">{children}</div>
    </div>
  );
}

export function Tabs({ base, current, tabs }: { base: string; current: string; tabs: Record<string, string> }) {
  return (
    <nav className="tabs" aria-label="Sections">
      {Object.entries(tabs).map(([path, name]) => (
        <Link
          key={path}
          href={`${base}/${path}`}
          aria-current={path === current ? "page" : undefined}
          ref={(link) => {
            if (path === current) link?.scrollIntoView({ block: "nearest", inline: "nearest" });
          }}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

export function Card({
  title,
  hint,
  actions,
  flush,
  children,
}: {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  flush?: boolean;
  children: ReactNode;
}) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <div className="grow">
          <h2>{title}</h2>
          {hint && <p className="muted">{hint}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      <div className={flush ? undefined : "card-body"}>{children}</div>
    </section>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Notice({ tone = "info", action, children }: { tone?: Tone; action?: ReactNode; children: ReactNode }) {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {tone === "good" ? <CircleCheck /> : tone === "info" ? <Info /> : <CircleAlert />}
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

export function Skeleton() {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Shows a query's data, or that it is loading or has failed. Data that was read before stays beside a failure. */
export function Loaded<Data>({ query, children }: { query: UseQueryResult<Data>; children: (data: Data) => ReactNode }) {
  return (
    <>
      {query.error && (
        <Notice
          tone="bad"
          action={
            <button type="button" className="button" onClick={() => query.refetch()}>
              Try again
            </button>
          }
        >
          {query.error.message}
        </Notice>
      )}
      {query.data !== undefined ? children(query.data) : !query.error && <Skeleton />}
    </>
  );
}

/** A list whose rows are `Row`s. */
export function Rows<Item>({
  of,
  empty,
  children,
}: {
  of?: readonly Item[] | null;
  empty?: ReactNode;
  children: (item: Item, index: number) => ReactNode;
}) {
  return of?.length ? <ul className="rows">{of.map(children)}</ul> : empty;
}

export function Row({
  lead,
  title,
  href,
  detail,
  children,
}: {
  lead?: ReactNode;
  title: ReactNode;
  href?: string;
  detail?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <li>
      {lead}
      <div className="grow">
        {href ? (
          <Link className="title cover" href={href}>
            {title}
          </Link>
        ) : (
          <span className="title">{title}</span>
        )}
        {detail && <div className="muted detail">{detail}</div>}
      </div>
      {children && <div className="row trail">{children}</div>}
    </li>
  );
}

export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          value != null &&
          value !== "" &&
          value !== false && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Code({ children }: { children: ReactNode }) {
  return (
    <pre className="code" tabIndex={0}>
      {children}
    </pre>
  );
}

export function Copy({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      toast.error("The browser allows copying only over HTTPS. Select the text and copy it.");
    }
  }
  return (
    <div className="field" role="group" aria-label={label}>
      <span className="label">{label}</span>
      <div className="copy">
        <Code>{text}</Code>
        <button type="button" className="button quiet icon" aria-label={`Copy ${label}`} onClick={copy} onBlur={() => setCopied(false)}>
          {copied ? <Check className="good" /> : <CopyIcon />}
        </button>
      </div>
    </div>
  );
}

/** Moves through a list that runs newest first, by the URL's `cursor`. */
export function Pager({ next }: { next?: string | null }) {
  const [cursor, setCursor] = useParam("cursor");
  return (
    (cursor || next) && (
      <div className="row pager">
        <button className="button" disabled={!cursor} onClick={() => setCursor()}>
          Newest
        </button>
        <button className="button" disabled={!next} onClick={() => setCursor(next)}>
          Older
        </button>
      </div>
    )
  );
}

export function ShownOnce(secret: { label: string; text: string }) {
  return (
    <>
      <Copy {...secret} />
      <Notice tone="warn">Copy it now. It is never shown again.</Notice>
    </>
  );
}
