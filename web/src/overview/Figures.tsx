import { lazy, Suspense } from "react";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { FiguresQuery } from "../gql/graphql";
import { clock, compact, money, sum } from "../ui/format";
import { Loaded, toneOf, type Tone } from "../ui/parts";

const Chart = lazy(() => import("./Chart"));

const FiguresSince = graphql(`
  query Figures($from: Date) {
    figures(from: $from) {
      hour
      events {
        outcome
        count
      }
      runs {
        status
        count
      }
      input_tokens
      output_tokens
      cost
    }
  }
`);

export const spans = [
  { id: "day", name: "24 hours", bars: 24, hours: 1 },
  { id: "week", name: "7 days", bars: 28, hours: 6 },
  { id: "month", name: "30 days", bars: 30, hours: 24 },
] as const;

type Hour = FiguresQuery["figures"][number];

const hour = 3_600_000;
// Each reads on both themes.
const colours = { good: "#35b27a", bad: "#e5595e", warn: "#e0a33a", plain: "#9a9eac", info: "#7775ee" };

const events =
  (...tones: Tone[]) =>
  (h: Hour) =>
    sum(h.events.filter((e) => tones.includes(toneOf(e.outcome))).map((e) => e.count));
const runs =
  (...tones: Tone[]) =>
  (h: Hour) =>
    sum(h.runs.filter((r) => tones.includes(toneOf(r.status))).map((r) => r.count));

const charts: Record<string, [name: string, tone: Tone, value: (h: Hour) => number][]> = {
  Events: [
    ["Started", "info", events("good", "info")],
    ["Skipped", "plain", events("plain")],
    ["Not run", "warn", events("warn", "bad")],
  ],
  Runs: [
    ["Completed", "good", runs("good")],
    ["Failed", "bad", runs("bad")],
    ["Stopped", "plain", runs("plain", "warn")],
  ],
  Spend: [
    ["Input", "info", (h) => h.input_tokens],
    ["Output", "good", (h) => h.output_tokens],
  ],
};

export function Figures({ span }: { span: (typeof spans)[number] }) {
  const width = span.hours * hour;
  const from = (Math.floor(Date.now() / hour) + 1) * hour - span.bars * width;
  const query = useApi(FiguresSince, { from: new Date(from).toISOString() }, { every: 15_000, steady: true });
  const starts = Array.from({ length: span.bars }, (_, i) => from + i * width);
  const labels = starts.map((at) =>
    span.hours === 1 ? clock(at) : new Date(at).toLocaleDateString(undefined, { month: "short", day: "numeric" }),
  );
  return (
    <Loaded query={query}>
      {({ figures }) => {
        const bars = Map.groupBy(figures, (h) => Math.floor((Date.parse(h.hour) - from) / width));
        const cost = sum(figures.map((h) => h.cost));
        return (
          <div className="charts">
            {Object.entries(charts).map(([title, parts]) => {
              const series = parts.map(([label, tone, value]) => ({
                label,
                backgroundColor: colours[tone],
                data: starts.map((_, i) => sum((bars.get(i) ?? []).map(value))),
              }));
              return (
                <section key={title} className="card" aria-label={title}>
                  <h2>{title}</h2>
                  <strong>{compact(sum(series.flatMap(({ data }) => data)))}</strong>
                  {title === "Spend" && <span className="muted">tokens{cost > 0 && ` · cost ${money(cost)}`}</span>}
                  <div className="chart">
                    <Suspense>
                      <Chart name={`${title} in the last ${span.name}`} labels={labels} series={series} />
                    </Suspense>
                  </div>
                  <div className="row">
                    {series.map(({ label, backgroundColor, data }) => (
                      <small key={label}>
                        <i className="dot" style={{ backgroundColor }} /> {label} {compact(sum(data))}
                      </small>
                    ))}
                  </div>
                </section>
              );
            })}
          </div>
        );
      }}
    </Loaded>
  );
}
