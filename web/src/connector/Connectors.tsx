import { AtSign, Plug, Plus, Webhook } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { ConnectorInput, SignatureScheme } from "../gql/graphql";
import { FormDialog } from "../ui/actions";
import { Checkbox, Input, Secret, Select } from "../ui/form";
import { Badge, Card, Copy, Empty, Loaded, Page, Row, Rows, Status } from "../ui/parts";
import { freshSecrets, senderOf, senders } from "./senders";

const CreateConnector = graphql(`
  mutation CreateConnector($input: ConnectorInput!) {
    create_connector(input: $input) {
      id
      secret
    }
  }
`);
const SlackManifest = graphql(`
  query SlackManifest($socket: Boolean) {
    slack_manifest(socket_mode: $socket)
  }
`);

export function Connectors() {
  const { connectors } = useDirectory();
  return (
    <Page
      title="Connectors"
      actions={
        <>
          <NewSlack />
          <NewWebhook />
        </>
      }
    >
      <Card title="All connectors" hint="A connector is a door for events. Its routes decide which agent they wake." flush>
        <Rows
          of={connectors}
          empty={
            <Empty icon={Plug} title="No connectors yet">
              Add one to hear from GitHub, GitLab, monday.com, Slack or anything that can POST.
            </Empty>
          }
        >
          {({ id, name, kind, scheme, url, health }) => (
            <Row
              key={id}
              lead={kind === "SLACK" ? <AtSign /> : <Webhook />}
              title={name}
              href={`/connectors/${id}`}
              detail={kind === "WEBHOOK" && url}
            >
              <Status of={health?.state} />
              <Badge>{senderOf(scheme)?.name ?? "Slack"}</Badge>
            </Row>
          )}
        </Rows>
      </Card>
    </Page>
  );
}

function useCreate() {
  const [, navigate] = useLocation();
  return {
    async create(input: ConnectorInput) {
      const { id, secret } = (await request(CreateConnector, { input })).create_connector;
      if (secret && !input.secret) freshSecrets.set(id, secret);
      return id;
    },
    open: (id: string) => navigate(`/connectors/${id}`),
  };
}

function NewWebhook() {
  const { create, open } = useCreate();
  const [scheme, setScheme] = useState<SignatureScheme>("GITHUB");
  const sender = senderOf(scheme)!;
  return (
    <FormDialog
      label="New webhook"
      icon={Plus}
      primary
      needs="ADMIN"
      submit="Create connector"
      done={open}
      action={({ name, secret }) => create({ name: name || sender.name, kind: "WEBHOOK", scheme, secret: secret || undefined })}
    >
      <Select
        name="scheme"
        label="Sender"
        value={scheme}
        onChange={(event) => setScheme(event.target.value as SignatureScheme)}
        options={Object.entries(senders).map(([scheme, { name }]) => [scheme, name])}
      />
      <Input name="name" label="Name" placeholder={sender.name} />
      <Secret
        name="secret"
        label="Secret"
        hint={
          sender.theirs
            ? `${sender.name} makes the secret. If you do not have it yet, set it later.`
            : "Leave it empty, and Rouse makes one."
        }
      />
    </FormDialog>
  );
}

function NewSlack() {
  const { create, open } = useCreate();
  const [socket, setSocket] = useState(true);
  return (
    <FormDialog
      label="Connect Slack"
      icon={AtSign}
      needs="ADMIN"
      submit="Connect"
      done={open}
      action={({ name, ...tokens }) => create({ name: name || "Slack", kind: "SLACK", ...tokens })}
    >
      <Checkbox label="Use Socket Mode, which needs no public URL" checked={socket} onChange={(event) => setSocket(event.target.checked)} />
      <ol className="instructions">
        <li>At api.slack.com/apps, create an app from this manifest.</li>
        <li>Install it to your workspace, and copy its bot token.</li>
        <li>Under Basic Information, {socket ? "make an app-level token with the scope connections:write" : "copy the signing secret"}.</li>
      </ol>
      <Manifest socket={socket} />
      <Input name="name" label="Name" placeholder="Slack" />
      <Secret name="bot_token" label="Bot token" required placeholder="xoxb-…" />
      {socket ? (
        <Secret key="app" name="app_token" label="App-level token" required placeholder="xapp-…" />
      ) : (
        <Secret key="signing" name="secret" label="Signing secret" required />
      )}
    </FormDialog>
  );
}

function Manifest({ socket }: { socket: boolean }) {
  return (
    <Loaded query={useApi(SlackManifest, { socket }, { steady: true })}>
      {({ slack_manifest }) => <Copy label="Manifest" text={slack_manifest} />}
    </Loaded>
  );
}
