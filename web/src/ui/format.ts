const short = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat(undefined, { style: "narrow" });

export const compact = (n: number) => short.format(n);
export const count = (n: number, noun: string) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
export const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

/** Prices are in a currency of the operator's choice, so no sign is shown. */
export const money = (n: number) => n.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: n < 1 ? 4 : 2 });

/** Turns NO_ROUTE or no_route into "No route". */
export const words = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

export const duration = (ms: number) =>
  ms < 1000 ? `${Math.round(ms)} ms` : ms < 90_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;

export const clock = (at: string | number) => new Date(at).toLocaleTimeString(undefined, { hour: "numeric", minute: "2-digit" });

export const instant = (at: string, timeZone?: string) =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium", timeZone });

export function fromNow(at: string, now: number) {
  const seconds = (Date.parse(at) - now) / 1000;
  for (const [unit, length] of [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const) {
    if (Math.abs(seconds) >= length) return relative.format(Math.trunc(seconds / length), unit);
  }
  return seconds > 2 ? "soon" : "just now";
}

export const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Splits a list that was typed with commas or line ends. */
export const items = (text = "") =>
  text
    .split(/[,\n]/)
    .map((item) => item.trim())
    .filter(Boolean);
