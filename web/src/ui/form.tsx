import { createContext, use, useId, useRef, useState, type ComponentProps, type ReactNode } from "react";
import { toast } from "sonner";
import { ApiError } from "../api/client";
import { useRefusal } from "../api/directory";
import { useChange } from "../api/hooks";
import type { Role } from "../gql/graphql";
import { Notice } from "./parts";

export type Values = Record<string, string>;

const Fault = createContext<{ name: string; message: string } | undefined>(undefined);

export interface FormProps<Result> {
  submit: string;
  action: (values: Values) => Promise<Result>;
  done?: (result: Result) => void;
  needs?: Role;
  danger?: boolean;
  /** More buttons, before the one that submits. */
  buttons?: ReactNode;
  children?: ReactNode;
}

/** A form that keeps what was typed, and shows the server's error beside the field that it names. */
export function Form<Result>({
  submit,
  action,
  done = () => toast.success("Saved"),
  needs = "OPERATOR",
  danger,
  buttons,
  children,
}: FormProps<Result>) {
  const form = useRef<HTMLFormElement>(null);
  const [fault, setFault] = useState<{ name: string; message: string }>();
  const change = useChange(action, done);
  const refusal = useRefusal(needs);

  function blame(error: Error) {
    const field = (error instanceof ApiError && error.field) || "";
    const name = field.split(".").at(-1)!;
    const control = form.current?.elements.namedItem(name);
    if (!(control instanceof HTMLElement)) return setFault({ name: "", message: error.message });
    setFault({ name, message: error.message.replace(`${field}: `, "") });
    control.closest("details")?.setAttribute("open", "");
    control.focus();
  }

  return (
    <form
      ref={form}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes a dialog's events to the form that opened it.
        event.stopPropagation();
        setFault(undefined);
        change.mutate(Object.fromEntries(new FormData(event.currentTarget)) as Values, { onError: blame });
      }}
    >
      <Fault value={fault}>{children}</Fault>
      {fault?.name === "" && <Notice tone="bad">{fault.message}</Notice>}
      <div className="row end">
        {refusal && <span className="muted">{refusal}</span>}
        {buttons}
        <button className={`button ${danger ? "danger" : "primary"}`} disabled={change.isPending || !!refusal} aria-busy={change.isPending}>
          {submit}
        </button>
      </div>
    </form>
  );
}

interface Labelled {
  name: string;
  label: string;
  hint?: ReactNode;
  mono?: boolean;
}

function useField({ name, label, hint, mono }: Labelled) {
  const id = useId();
  const fault = use(Fault);
  const error = fault?.name === name ? fault.message : undefined;
  const control = {
    id,
    name,
    className: mono ? "mono" : undefined,
    spellCheck: !mono,
    autoComplete: "off",
    "aria-invalid": !!error,
    "aria-describedby": `${id}-note`,
  };
  const frame = (input: ReactNode) => (
    <div className="field">
      <label className="label" htmlFor={id}>
        {label}
      </label>
      {input}
      {error ? (
        <p id={`${id}-note`} className="note bad" role="alert">
          {error}
        </p>
      ) : (
        hint && (
          <p id={`${id}-note`} className="note muted">
            {hint}
          </p>
        )
      )}
    </div>
  );
  return [control, frame] as const;
}

type Initial = { initial?: string | number | null };

export function Input({ name, label, hint, mono, initial, ...rest }: Labelled & Initial & ComponentProps<"input">) {
  const [control, frame] = useField({ name, label, hint, mono });
  return frame(<input {...control} defaultValue={initial ?? undefined} {...rest} />);
}

export function Secret(props: Labelled & ComponentProps<"input">) {
  return <Input type="password" mono autoComplete="new-password" {...props} />;
}

export function TextArea({ name, label, hint, mono, initial, ...rest }: Labelled & Initial & ComponentProps<"textarea">) {
  const [control, frame] = useField({ name, label, hint, mono });
  return frame(<textarea {...control} defaultValue={initial ?? undefined} {...rest} />);
}

export type Choices = (readonly [value: string, name: string])[];

export const choices = (of: readonly { id: string; name: string }[]): Choices => of.map(({ id, name }) => [id, name]);

export function Options({ of }: { of: Choices }) {
  return of.map(([value, name]) => (
    <option key={value} value={value}>
      {name}
    </option>
  ));
}

export function Select({
  name,
  label,
  hint,
  initial,
  options,
  ...rest
}: Labelled & Initial & { options: Choices } & ComponentProps<"select">) {
  const [control, frame] = useField({ name, label, hint });
  return frame(
    <select {...control} defaultValue={initial ?? undefined} {...rest}>
      <Options of={options} />
    </select>,
  );
}

export function Checkbox({ label, ...rest }: { label: ReactNode } & ComponentProps<"input">) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...rest} />
      <span>{label}</span>
    </label>
  );
}

export function More({ title, open, children }: { title: string; open?: boolean; children: ReactNode }) {
  return (
    <details className="more" open={open}>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

/** The numbers of a form whose fields are all numbers. */
export const numbers = (values: Values) => Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)]));
