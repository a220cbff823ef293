import type { ChangeEvent } from "react";
import { choices, Input, Select, TextArea, type Choices, type Values } from "../ui/form";
import { words } from "../ui/format";
import { useDoors, type Field } from "./catalog";

/** Whether a field shows without opening "More options". */
export const essential = ({ key, optional }: Field) =>
  !optional || ["timezone", "filter", "prompt", "column_id", "status", "continue_threads"].includes(key);

const labels: Values = {
  connector_id: "Connector",
  timezone: "Time zone",
  at: "When",
  cron: "Cron expression",
  continue_threads: "Threads",
};

const options: Record<string, Choices> = {
  overlap: [
    ["", "Skip a tick while the last run is unfinished"],
    ["allow", "Run them side by side"],
  ],
  continue_threads: [
    ["true", "Mentions in one thread share a session"],
    ["false", "Each mention opens its own session"],
  ],
};

const presets = { Hourly: "0 * * * *", Daily: "0 9 * * *", Weekdays: "0 9 * * MON-FRI", Mondays: "0 9 * * MON", Monthly: "0 9 1 * *" };

interface Props {
  type: string;
  field: Field;
  values: Values;
  change: (value: string) => void;
  focus: () => void;
}

/** The control for a field of the catalog. One that it does not know is a line of text. */
export function TriggerField({ type, field: { key, hint, optional }, values, change, focus }: Props) {
  const doors = useDoors(type);
  const control = {
    name: key,
    label: labels[key] ?? words(key),
    value: values[key] ?? "",
    onFocus: focus,
    onChange: (event: ChangeEvent<{ value: string }>) => change(event.target.value),
  };
  if (options[key]) return <Select {...control} options={options[key]} />;
  switch (key) {
    case "connector_id":
      return <Select {...control} options={choices(doors)} />;
    case "filter":
    case "prompt":
    case "condition":
      return <TextArea {...control} hint={hint.replace(/^Text: (.)/, (_, first: string) => first.toUpperCase())} mono />;
    case "at":
      // A stored time may have an offset, which the browser's picker cannot show.
      return <Input {...control} required type={/^(.{16})?$/.test(control.value) ? "datetime-local" : "text"} />;
    case "timezone":
      return (
        <>
          <Input {...control} list="zones" placeholder="UTC" />
          <datalist id="zones">
            {Intl.supportedValuesOf("timeZone").map((zone) => (
              <option key={zone} value={zone} />
            ))}
          </datalist>
        </>
      );
    case "cron":
      return (
        <>
          <Input {...control} mono hint="Minute, hour, day of month, month, weekday. A sixth field, first, is seconds." />
          <div className="row">
            {Object.entries(presets).map(([name, cron]) => (
              <button key={name} type="button" className="chip" aria-pressed={cron === control.value} onClick={() => change(cron)}>
                {name}
              </button>
            ))}
          </div>
        </>
      );
    default:
      return <Input {...control} hint={hint} mono required={!optional} />;
  }
}
