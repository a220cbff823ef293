import { KeyRound, Pencil, Plus, Radio, Route } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { poll, useApi } from "../api/hooks";
import { EventRows, useEvents } from "../event/EventRows";
import { graphql } from "../gql";
import type { ConnectorsQuery } from "../gql/graphql";
import { NotFound } from "../shell/Failures";
import { slack, webhook } from "../trigger/catalog";
import { Dialog, FormDialog, Remove } from "../ui/actions";
import { Input, Secret, Select, TextArea } from "../ui/form";
import { items } from "../ui/format";
import { Badge, Card, Copy, Empty, Facts, Loaded, Notice, Page, Row, Rows, ShownOnce, Status, Time } from "../ui/parts";
import { freshSecrets, proofHeaders, senderOf } from "./senders";

const Connectors = graphql(`
  query Connectors {
    connectors {
      id
      name
      kind
      scheme
      url
      header
      redact
      body_storage_mb
      old_secret_until
      slack {
        team
        bot_name
        socket_mode
        manifest
      }
      health {
        state
        reason
        last_event_at
        missing_scopes
        last_error
        last_error_at
      }
    }
  }
`);
const Routes = graphql(`
  query Routes($id: ID!) {
    routes(connector_id: $id) {
      node_id
      agent_id
      path
      channel
      filter
      paused
    }
  }
`);
const UpdateConnector = graphql(`
  mutation UpdateConnector($id: ID!, $input: ConnectorUpdate!) {
    update_connector(id: $id, input: $input) {
      id
    }
  }
`);
const RotateSecret = graphql(`
  mutation RotateSecret($id: ID!, $secret: String, $overlap: Int) {
    rotate_connector_secret(id: $id, secret: $secret, overlap_seconds: $overlap) {
      secret
    }
  }
`);
const DeleteConnector = graphql(`
  mutation DeleteConnector($id: ID!) {
    delete_connector(id: $id) {
      success
    }
  }
`);

type Connector = ConnectorsQuery["connectors"][number];

export function ConnectorPage({ id }: { id: string }) {
  const query = useApi(Connectors, {}, poll);
  const [, navigate] = useLocation();
  if (!useDirectory().connectors.some((connector) => connector.id === id)) return <NotFound what="connector" />;
  return (
    <Loaded query={query}>
      {({ connectors }) => {
        const connector = connectors.find((connector) => connector.id === id);
        const remove = () => request(DeleteConnector, { id }).then(() => navigate("/connectors"));
        return (
          connector && (
            <Page
              title={connector.name}
              parent={["/connectors", "Connectors"]}
              badge={<Status of={connector.health?.state} />}
              actions={
                <>
                  <Edit connector={connector} />
                  <Remove name={connector.name} needs="ADMIN" action={remove}>
                    The bodies that it received are deleted too. Its events stay in the log.
                  </Remove>
                </>
              }
            >
              <div className="columns">
                {connector.slack ? <SlackSetup connector={connector} /> : <WebhookSetup connector={connector} />}
                <div className="stack">
                  <RouteList connector={connector} />
                  <Deliveries id={id} />
                </div>
              </div>
            </Page>
          )
        );
      }}
    </Loaded>
  );
}

function WebhookSetup({ connector: { id, scheme, url, header, old_secret_until } }: { connector: Connector }) {
  const [secret, setSecret] = useState(freshSecrets.get(id));
  const sender = senderOf(scheme);
  const proof = header ?? proofHeaders[scheme!];
  const tokenHeader = scheme === "GITLAB" ? "X-Gitlab-Token" : scheme === "TOKEN" && proof;
  const rotated = (secret: string) => {
    freshSecrets.set(id, secret);
    setSecret(secret);
  };
  return (
    <Card title="Set up the sender" hint={sender?.name} actions={<Rotate id={id} done={rotated} />}>
      <Copy label="URL" text={url} />
      {secret && !sender?.theirs ? (
        <ShownOnce label="Secret" text={secret} />
      ) : (
        <p className="muted">The secret cannot be read. If it is lost, rotate it.</p>
      )}
      {old_secret_until && (
        <Notice>
          The old secret stops working <Time at={old_secret_until} />.
        </Notice>
      )}
      <Facts of={{ "Proof header": proof && <code>{proof}</code> }} />
      <ol className="instructions">
        {sender?.steps.map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ol>
      <p className="muted">If a route has a path, put it after the URL.</p>
      {tokenHeader && (
        <Copy
          label="Test command"
          text={`curl ${url} \\\n  -H "${tokenHeader}: $SECRET" \\\n  -H 'Content-Type: application/json' -d '{"status": "failed"}'`}
        />
      )}
    </Card>
  );
}

function SlackSetup({ connector: { id, url, slack, health } }: { connector: Connector }) {
  return (
    <Card title="Slack app" actions={!slack!.socket_mode && <Rotate id={id} />}>
      {health?.reason && <Notice tone="bad">{health.reason}</Notice>}
      {!!health?.missing_scopes.length && (
        <Notice tone="warn">
          The bot lacks the scopes {health.missing_scopes.join(", ")}. Update the app from the manifest, and install it again.
        </Notice>
      )}
      <Facts
        of={{
          Workspace: slack!.team,
          Bot: `@${slack!.bot_name}`,
          Connection: slack!.socket_mode ? "Socket Mode" : "Events API",
          "Last event": health?.last_event_at ? <Time at={health.last_event_at} /> : "None yet",
          "Last error": health?.last_error && (
            <>
              {health.last_error} (<Time at={health.last_error_at} />)
            </>
          ),
        }}
      />
      <ol className="instructions">
        {!slack!.socket_mode && <li>Paste this manifest over the app's own, so that Slack learns the URL.</li>}
        <li>Add a route to an agent.</li>
        <li>Invite the bot to a channel, and mention it.</li>
      </ol>
      {!slack!.socket_mode && <Copy label="URL" text={url} />}
      <Copy label="Manifest" text={slack!.manifest} />
    </Card>
  );
}

function Rotate({ id, done }: { id: string; done?: (secret: string) => void }) {
  return (
    <FormDialog
      label="Rotate secret"
      icon={KeyRound}
      needs="ADMIN"
      submit="Rotate"
      action={({ secret, overlap_seconds }) => request(RotateSecret, { id, secret: secret || undefined, overlap: Number(overlap_seconds) })}
      done={(result) => done?.(result.rotate_connector_secret.secret!)}
    >
      <Secret name="secret" label="New secret" hint="Leave it empty, and Rouse makes one." />
      <Select
        name="overlap_seconds"
        label="The old secret works for"
        initial={3600}
        options={[
          ["0", "No time at all"],
          ["3600", "An hour"],
          ["86400", "A day"],
          ["604800", "A week"],
        ]}
      />
    </FormDialog>
  );
}

function Edit({ connector }: { connector: Connector }) {
  const proof = connector.scheme && proofHeaders[connector.scheme];
  return (
    <FormDialog
      label="Edit"
      title={`Edit ${connector.name}`}
      icon={Pencil}
      needs="ADMIN"
      submit="Save"
      action={({ name, header, redact, body_storage_mb, bot_token, app_token }) =>
        request(UpdateConnector, {
          id: connector.id,
          input: {
            name,
            header,
            redact: items(redact),
            body_storage_mb: Number(body_storage_mb),
            bot_token: bot_token || undefined,
            app_token: app_token || undefined,
          },
        })
      }
    >
      <Input name="name" label="Name" required initial={connector.name} />
      {proof && <Input name="header" label="Proof header" mono initial={connector.header} placeholder={proof} />}
      {connector.slack && (
        <div className="fields">
          <Secret name="bot_token" label="New bot token" />
          <Secret name="app_token" label="New app-level token" />
        </div>
      )}
      <TextArea
        name="redact"
        label="Paths to redact"
        mono
        initial={connector.redact.join("\n")}
        hint="One a line, such as user.email. Their values are never stored."
      />
      <Input
        name="body_storage_mb"
        label="Megabytes of bodies to keep"
        type="number"
        required
        initial={connector.body_storage_mb}
        hint="Lowering it deletes bodies at once."
      />
    </FormDialog>
  );
}

function RouteList({ connector: { id, kind } }: { connector: Connector }) {
  const { agents, agentName } = useDirectory();
  const add = (
    <Dialog label="Add route" title="Which agent should it wake?" icon={Plus} needs="OPERATOR">
      {() => (
        <div className="choices">
          {agents.map((agent) => (
            <Link key={agent.id} href={`/agents/${agent.id}/triggers/new?type=${kind === "SLACK" ? slack : webhook}&connector=${id}`}>
              <strong>{agent.name}</strong>
              <small>{agent.profile?.role}</small>
            </Link>
          ))}
          {agents.length === 0 && <Link href="/agents">Create an agent first</Link>}
        </div>
      )}
    </Dialog>
  );
  return (
    <Card title="Routes" flush actions={add}>
      <Loaded query={useApi(Routes, { id })}>
        {({ routes }) => (
          <Rows
            of={routes}
            empty={
              <Empty icon={Route} title="No routes yet">
                A route says which events wake which agent.
              </Empty>
            }
          >
            {(route) => (
              <Row
                key={route.node_id}
                title={`${route.channel ?? route.path ?? "/"} → ${agentName(route.agent_id)}`}
                href={`/agents/${route.agent_id}/triggers/${route.node_id}`}
                detail={route.filter && <code className="typed">{route.filter}</code>}
              >
                {route.paused && <Badge tone="warn">Paused</Badge>}
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

function Deliveries({ id }: { id: string }) {
  return (
    <Card
      title="Deliveries"
      flush
      actions={
        <Link className="button" href={`/events?connector=${id}`}>
          See all
        </Link>
      }
    >
      <Loaded query={useEvents({ connector: id, limit: 8 })}>
        {({ events }) => (
          <EventRows
            events={events.items}
            empty={
              <Empty icon={Radio} title="Waiting for the first delivery">
                It shows here as it arrives.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
