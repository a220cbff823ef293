import { CalendarClock } from "lucide-react";
import { useApi, useSettled } from "../api/hooks";
import { graphql } from "../gql";
import { browserZone, instant } from "../ui/format";
import { Card, Empty, Notice, Row, Rows, Skeleton, Time } from "../ui/parts";
import { inWords } from "./CronWords";

const NextTicks = graphql(`
  query NextTicks($cron: String!, $timezone: String) {
    schedule_preview(cron: $cron, timezone: $timezone, count: 5)
  }
`);

export default function SchedulePreview(typed: { cron: string; timezone: string }) {
  const { cron, timezone } = useSettled(typed);
  const { data, error } = useApi(NextTicks, { cron, timezone }, { enabled: !!cron, every: 30_000 });
  const zone = Intl.supportedValuesOf("timeZone").includes(timezone) || timezone === "UTC" ? timezone : browserZone;
  return (
    <Card title={data ? inWords(cron) : "Next ticks"} hint={error ? undefined : `The next five times, in ${zone}`} flush>
      {!cron ? (
        <Empty icon={CalendarClock} title="Type a cron expression to see its ticks" />
      ) : error ? (
        <Notice tone="warn">{error.message}</Notice>
      ) : (
        <Rows of={data?.schedule_preview} empty={<Skeleton />}>
          {(at) => (
            <Row
              key={at}
              title={`${new Date(at).toLocaleDateString(undefined, { weekday: "short", timeZone: zone })}, ${instant(at, zone)}`}
              detail={zone !== browserZone && `${instant(at)} for you`}
            >
              <Time at={at} />
            </Row>
          )}
        </Rows>
      )}
    </Card>
  );
}
