import { Bell, BellOff, CircleCheck, TriangleAlert } from "lucide-react";
import { toast } from "sonner";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { poll, useApi, useParam } from "../api/hooks";
import { graphql } from "../gql";
import type { AlertsQuery } from "../gql/graphql";
import { Destination } from "../trigger/Reply";
import { Action, editOrAdd, FormDialog, Remove } from "../ui/actions";
import { Input } from "../ui/form";
import { words } from "../ui/format";
import { Badge, Card, Empty, Loaded, Pager, Row, Rows, ShownOnce, Time } from "../ui/parts";

const AlertList = graphql(`
  query Alerts($cursor: String) {
    alert_channels {
      id
      name
      url
      connector_id
      channel
    }
    alerts(cursor: $cursor) {
      cursor
      items {
        id
        kind
        text
        agent_id
        node_id
        connector_id
        opened_at
        closed_at
      }
    }
    replies(state: FAILED, limit: 20) {
      items {
        id
        target
        reason
        created_at
      }
    }
  }
`);
const CreateChannel = graphql(`
  mutation CreateChannel($input: AlertChannelInput!) {
    create_alert_channel(input: $input) {
      secret
    }
  }
`);
const TestChannel = graphql(`
  mutation TestChannel($id: ID!) {
    test_alert_channel(id: $id) {
      success
    }
  }
`);
const DeleteChannel = graphql(`
  mutation DeleteChannel($id: ID!) {
    delete_alert_channel(id: $id) {
      success
    }
  }
`);
const ResendReply = graphql(`
  mutation ResendReply($id: ID!) {
    resend_reply(id: $id) {
      id
    }
  }
`);

export function Alerts() {
  const { connectorName } = useDirectory();
  const [cursor] = useParam("cursor");
  const add = (
    <FormDialog
      {...editOrAdd("channel")}
      needs="ADMIN"
      action={({ name = "", ...place }) => request(CreateChannel, { input: { name, ...place } })}
      reveal={({ create_alert_channel: { secret } }) => secret && <ShownOnce label="Signing secret" text={secret} />}
    >
      <Input name="name" label="Name" required />
      <Destination />
    </FormDialog>
  );
  return (
    <Loaded query={useApi(AlertList, { cursor }, { ...poll, steady: true })}>
      {({ alert_channels, alerts, replies }) => (
        <>
          <Card title="Channels" hint="Each is told once when an alert begins, and once when it is over." flush actions={add}>
            <Rows
              of={alert_channels}
              empty={
                <Empty icon={BellOff} title="No channels yet">
                  Without one, alerts show only in these pages.
                </Empty>
              }
            >
              {({ id, name, url, connector_id, channel }) => (
                <Row key={id} lead={<Bell />} title={name} detail={url ?? `${channel}, through ${connectorName(connector_id)}`}>
                  <Action
                    label="Send a test"
                    needs="ADMIN"
                    action={() => request(TestChannel, { id })}
                    done={() => toast.success("The test arrived")}
                  />
                  <Remove name={name} needs="ADMIN" action={() => request(DeleteChannel, { id })} />
                </Row>
              )}
            </Rows>
          </Card>
          {replies.items.length > 0 && (
            <Card title="Replies that did not arrive" hint="The newest. Sending one again calls no model." flush>
              <Rows of={replies.items}>
                {(reply) => (
                  <Row key={reply.id} title={reply.target} detail={reply.reason}>
                    <Time at={reply.created_at} />
                    <Resend id={reply.id} />
                  </Row>
                )}
              </Rows>
            </Card>
          )}
          <Card title="Alerts" flush>
            <Rows of={alerts.items} empty={<Empty icon={CircleCheck} title="No alerts so far" />}>
              {(alert) => <AlertRow key={alert.id} alert={alert} />}
            </Rows>
            <Pager next={alerts.cursor} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

export function AlertRow({
  alert: { kind, text, agent_id, node_id, connector_id, opened_at, closed_at },
}: {
  alert: AlertsQuery["alerts"]["items"][number];
}) {
  const href = agent_id
    ? `/agents/${agent_id}${node_id ? `/triggers/${node_id}` : ""}`
    : connector_id
      ? `/connectors/${connector_id}`
      : undefined;
  return (
    <Row lead={closed_at ? <CircleCheck /> : <TriangleAlert className="bad" />} title={words(kind)} detail={text} href={href}>
      {closed_at && <Badge>Over</Badge>}
      <Time at={opened_at} />
    </Row>
  );
}

export function Resend({ id }: { id: string }) {
  return <Action label="Send again" action={() => request(ResendReply, { id })} />;
}
