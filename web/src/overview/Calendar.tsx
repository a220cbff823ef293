import { CalendarClock } from "lucide-react";
import { Link } from "wouter";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import { browserZone, clock, instant } from "../ui/format";
import { Card, Empty, Loaded } from "../ui/parts";

const Ticks = graphql(`
  query Ticks($until: Date, $limit: Int) {
    upcoming_ticks(until: $until, limit: $limit) {
      at
      agent_id
      node_id
      will_fire
    }
  }
`);

const limit = 500;

function midnight(daysAhead: number) {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + daysAhead);
}

export function Calendar() {
  const { agentName } = useDirectory();
  const query = useApi(Ticks, { until: midnight(7).toISOString(), limit }, { every: 60_000 });
  const last = query.data?.upcoming_ticks[limit - 1];
  return (
    <Card
      title="Coming ticks"
      hint={last ? `Only the first ${limit} show, up to ${instant(last.at)}` : `The next seven days, in ${browserZone}`}
      flush
    >
      <Loaded query={query}>
        {({ upcoming_ticks }) =>
          upcoming_ticks.length === 0 ? (
            <Empty icon={CalendarClock} title="Nothing is scheduled this week" />
          ) : (
            <div className="calendar">
              {Array.from({ length: 7 }, (_, i) => {
                const day = midnight(i);
                const ticks = upcoming_ticks.filter(({ at }) => new Date(at).toDateString() === day.toDateString());
                return (
                  <div key={i}>
                    <h3>{i ? day.toLocaleDateString(undefined, { weekday: "short", day: "numeric" }) : "Today"}</h3>
                    {[...Map.groupBy(ticks, (tick) => tick.node_id)].map(([node, [first, ...more]]) => (
                      <Link key={node} href={`/agents/${first!.agent_id}/triggers/${node}`} className={first!.will_fire ? "" : "off"}>
                        <div className="clip">{agentName(first!.agent_id)}</div>
                        <small>
                          {clock(first!.at)}
                          {more.length > 0 && ` +${more.length}`}
                          {!first!.will_fire && " · off"}
                        </small>
                      </Link>
                    ))}
                  </div>
                );
              })}
            </div>
          )
        }
      </Loaded>
    </Card>
  );
}
