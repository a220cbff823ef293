import { Pencil } from "lucide-react";
import { useState } from "react";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { graphql } from "../gql";
import { FormDialog } from "../ui/actions";
import { choices, Input, Select } from "../ui/form";
import { Card, ShownOnce } from "../ui/parts";
import { slack, useDoors } from "./catalog";
import type { Trigger } from "./Triggers";

const SetReply = graphql(`
  mutation SetReply($node: ID!, $url: String, $connector_id: ID, $channel: String) {
    set_trigger_reply(node_id: $node, url: $url, connector_id: $connector_id, channel: $channel) {
      secret
    }
  }
`);

export function Reply({ trigger }: { trigger: Trigger }) {
  const { connectorName } = useDirectory();
  const { node_id, reply_url, reply_channel, reply_connector_id } = trigger;
  const place = reply_url ?? (reply_channel && `${reply_channel}, through ${connectorName(reply_connector_id)}`);
  return (
    <Card
      title="Replies"
      actions={
        <FormDialog
          label="Change"
          title="Where should answers go?"
          icon={Pencil}
          needs="ADMIN"
          submit="Save"
          action={(values) => request(SetReply, { node: node_id, ...values })}
          reveal={({ set_trigger_reply: { secret } }) => secret && <ShownOnce label="Signing secret" text={secret} />}
        >
          <Destination url={reply_url} connector={reply_connector_id} channel={reply_channel} hint="Leave it empty to stop the replies." />
        </FormDialog>
      }
    >
      <p className="muted grow">{place ? `Answers are posted to ${place}.` : "Answers are posted to no URL or channel of your choice."}</p>
    </Card>
  );
}

/** The fields that name a URL or a Slack channel, for replies and for alerts. */
export function Destination({
  url,
  connector,
  channel,
  hint,
}: {
  url?: string | null;
  connector?: string | null;
  channel?: string | null;
  hint?: string;
}) {
  const bots = useDoors(slack);
  const [inSlack, setInSlack] = useState(!!connector);
  return (
    <>
      {bots.length > 0 && (
        <Select
          name=""
          label="Post to"
          value={inSlack ? "slack" : "url"}
          onChange={(event) => setInSlack(event.target.value === "slack")}
          options={[
            ["url", "A URL"],
            ["slack", "A Slack channel"],
          ]}
        />
      )}
      {inSlack ? (
        <div className="fields">
          <Select name="connector_id" label="Bot" initial={connector} options={choices(bots)} />
          <Input name="channel" label="Channel" required initial={channel} placeholder="#ops" />
        </div>
      ) : (
        <Input name="url" label="URL" mono initial={url} hint={`Requests are signed as Standard Webhooks. ${hint ?? ""}`} />
      )}
    </>
  );
}
