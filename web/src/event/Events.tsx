import { Activity } from "lucide-react";
import { toast } from "sonner";
import { useDirectory } from "../api/directory";
import { useParam, useSettled } from "../api/hooks";
import type { Outcome } from "../gql/graphql";
import { choices, Options, type Choices } from "../ui/form";
import { count, words } from "../ui/format";
import { Empty, Loaded, Page, Pager } from "../ui/parts";
import { EventRows, useEvents } from "./EventRows";
import { Replay } from "./Replay";

const outcomes: Outcome[] = [
  "STARTED",
  "FILTERED",
  "DUPLICATE",
  "NO_ROUTE",
  "PAUSED",
  "HELD",
  "GROUPED",
  "RATE_LIMITED",
  "TEMPLATE_ERROR",
  "BAD_SIGNATURE",
  "SKIPPED_OVERLAP",
  "MISSED",
];

export function Events() {
  const { agents, connectors } = useDirectory();
  const [typed, setSearch] = useParam("search");
  const [trigger, setTrigger] = useParam("trigger");
  const [connector] = useParam("connector");
  const [agent] = useParam("agent");
  const outcome = useParam("outcome")[0] as Outcome | undefined;
  const [cursor] = useParam("cursor");
  const search = useSettled(typed ?? "") || undefined;
  const query = useEvents({ connector, agent, trigger, outcome, search, cursor });
  const filtered = !!(connector ?? agent ?? trigger ?? outcome ?? search);
  const empty = filtered ? (
    <Empty icon={Activity} title="No event matches">
      Try fewer filters.
    </Empty>
  ) : (
    <Empty icon={Activity} title="No events yet">
      Every webhook, tick and message shows here, with what came of it.
    </Empty>
  );
  return (
    <Page
      title="Events"
      badge={
        !cursor && (
          <small>
            <i className="dot live good" /> Live
          </small>
        )
      }
      actions={
        filtered && (
          <Replay
            label="Replay matching"
            selection={{ connector_id: connector, agent_id: agent, node_id: trigger, outcome, search }}
            done={(ids) => toast.success(`Replayed ${count(ids.length, "event")}`)}
          >
            Every stored webhook that matches these filters, on any page and up to 10,000, is put to today's triggers.
          </Replay>
        )
      }
    >
      <div className="filters" role="search">
        <input
          type="search"
          aria-label="Search events"
          placeholder="Search bodies, headers and reasons, or #id"
          value={typed ?? ""}
          onChange={(event) => setSearch(event.target.value)}
        />
        <Filter name="outcome" options={outcomes.map((outcome) => [outcome, words(outcome)])} />
        <Filter name="agent" options={choices(agents)} />
        <Filter name="connector" options={choices(connectors)} />
        {trigger && (
          <button className="chip" aria-label={`Stop filtering by trigger ${trigger}`} onClick={() => setTrigger()}>
            Trigger {trigger} ×
          </button>
        )}
      </div>
      <div className="card">
        <Loaded query={query}>
          {({ events }) => (
            <>
              <EventRows events={events.items} empty={empty} />
              <Pager next={events.cursor} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}

function Filter({ name, options }: { name: string; options: Choices }) {
  const [value, set] = useParam(name);
  return (
    <select aria-label={words(name)} value={value ?? ""} onChange={(event) => set(event.target.value)}>
      <Options of={[["", `Any ${name}`], ...options]} />
    </select>
  );
}
