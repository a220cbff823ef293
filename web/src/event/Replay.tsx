import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { request } from "../api/client";
import { graphql } from "../gql";
import type { EventSelection } from "../gql/graphql";
import { FormDialog } from "../ui/actions";
import { Checkbox } from "../ui/form";
import { count } from "../ui/format";

const ReplayEvents = graphql(`
  mutation ReplayEvents($selection: EventSelection!, $force: Boolean!) {
    replay_events(selection: $selection, force: $force) {
      event_ids
      unreadable
    }
  }
`);

export function Replay({
  label,
  selection,
  done,
  children,
}: {
  label: string;
  selection: EventSelection;
  done: (ids: string[]) => void;
  children: ReactNode;
}) {
  return (
    <FormDialog
      label={label}
      icon={RotateCw}
      submit="Replay"
      action={({ force }) => request(ReplayEvents, { selection, force: !!force })}
      done={({ replay_events: { event_ids, unreadable } }) => {
        if (unreadable) toast.warning(`Left out ${count(unreadable, "event")} whose body or connector is gone`);
        done(event_ids);
      }}
    >
      <p className="muted">{children} That may wake agents.</p>
      <Checkbox name="force" label="Also run what a trigger has already taken" />
    </FormDialog>
  );
}
