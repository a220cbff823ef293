import * as Radix from "@radix-ui/react-dialog";
import { Pencil, Plus, Trash2, X, type LucideIcon } from "lucide-react";
import { useState, type ComponentProps, type ReactNode } from "react";
import { toast } from "sonner";
import { useRefusal } from "../api/directory";
import { useChange } from "../api/hooks";
import type { Role } from "../gql/graphql";
import { Checkbox, Form, type FormProps } from "./form";

interface Look {
  label: string;
  icon?: LucideIcon;
  /** Shows the icon alone. */
  bare?: boolean;
  primary?: boolean;
  needs?: Role;
}

export function Button({ label, icon: Icon, bare, primary, needs, disabled, ...rest }: Look & ComponentProps<"button">) {
  const refusal = useRefusal(needs);
  return (
    <button
      type="button"
      {...rest}
      className={`button ${primary ? "primary" : ""} ${bare ? "quiet icon" : ""}`}
      disabled={disabled || !!refusal}
      title={refusal ?? (bare ? label : undefined)}
      aria-label={bare ? label : undefined}
    >
      {Icon && <Icon />}
      {!bare && label}
    </button>
  );
}

const complain = (error: Error) => toast.error(error.message);

interface ToggleProps {
  label: string;
  /** The label for a screen reader, where a row gives it its meaning. */
  name?: string;
  on: boolean;
  /** Something else has switched it on. */
  forced?: boolean;
  needs?: Role;
  action: (on: boolean) => Promise<unknown>;
}

/** A checkbox that makes a change at once. */
export function Toggle({ label, name, on, forced = false, needs = "OPERATOR", action }: ToggleProps) {
  const change = useChange(action);
  const refusal = useRefusal(needs);
  return (
    <Checkbox
      label={label}
      aria-label={name}
      title={refusal}
      disabled={forced || !!refusal}
      checked={forced || (change.isPending ? change.variables : on)}
      onChange={(event) => change.mutate(event.target.checked, { onError: complain })}
    />
  );
}

/** A button that makes a change at once. */
export function Action<Result>({
  action,
  done,
  needs = "OPERATOR",
  ...look
}: Look & { action: () => Promise<Result>; done?: (result: Result) => void }) {
  const change = useChange<void, Result>(action, done);
  return (
    <Button
      {...look}
      needs={needs}
      disabled={change.isPending}
      aria-busy={change.isPending}
      onClick={() => change.mutate(undefined, { onError: complain })}
    />
  );
}

/** A button that opens a dialog. */
export function Dialog({ title, children, ...look }: Look & { title?: string; children: (close: () => void) => ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <Radix.Root open={open} onOpenChange={setOpen}>
      <Radix.Trigger asChild>
        <Button {...look} />
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Overlay className="overlay" />
        {/* A stray click must not lose what was typed, or a secret that is shown once. */}
        <Radix.Content className="dialog" aria-describedby={undefined} onInteractOutside={(event) => event.preventDefault()}>
          <Radix.Title>{title ?? look.label}</Radix.Title>
          {children(() => setOpen(false))}
          <Radix.Close asChild>
            <Button label="Close" icon={X} bare />
          </Radix.Close>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

type FormDialogProps<Result> = Look &
  FormProps<Result> & {
    title?: string;
    /** What the dialog shows after the change, such as a new secret. If nothing, it closes. */
    reveal?: (result: Result) => ReactNode;
  };

export function FormDialog<Result>({ label, title, icon, bare, primary, needs = "OPERATOR", ...form }: FormDialogProps<Result>) {
  return (
    <Dialog {...{ label, title, icon, bare, primary, needs }}>{(close) => <DialogForm {...form} needs={needs} close={close} />}</Dialog>
  );
}

function DialogForm<Result>({ close, reveal, done, ...form }: Omit<FormDialogProps<Result>, "label"> & { close: () => void }) {
  const [shown, setShown] = useState<ReactNode>();
  if (shown)
    return (
      <div className="stack">
        {shown}
        <div className="row end">
          <Button label="Done" primary autoFocus onClick={close} />
        </div>
      </div>
    );
  return (
    <Form
      {...form}
      buttons={<Button label="Cancel" onClick={close} />}
      done={(result) => {
        const more = reveal?.(result);
        if (more) setShown(more);
        else close();
        done?.(result);
      }}
    />
  );
}

/** The look of a button that edits the thing called `name`, or adds one if there is none. */
export const editOrAdd = (noun: string, name?: string | null) =>
  name ? { label: `Edit ${name}`, icon: Pencil, bare: true, submit: "Save" } : { label: `Add ${noun}`, icon: Plus, submit: "Add" };

export function Remove({
  name,
  verb = "Delete",
  children,
  ...rest
}: { name: string; verb?: string } & Pick<FormProps<unknown>, "action" | "done" | "needs" | "children">) {
  return (
    <FormDialog label={`${verb} ${name}`} title={`${verb} ${name}?`} icon={Trash2} bare submit={verb} danger {...rest}>
      <p className="muted">{children ?? "This cannot be undone."}</p>
    </FormDialog>
  );
}
