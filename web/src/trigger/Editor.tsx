import { Plug, Zap } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { toast } from "sonner";
import { Link, useLocation } from "wouter";
import { request } from "../api/client";
import { useParam } from "../api/hooks";
import { graphql } from "../gql";
import { Missing } from "../shell/Failures";
import { FormDialog, Remove } from "../ui/actions";
import { Form, More, TextArea, type Values } from "../ui/form";
import { browserZone } from "../ui/format";
import { Card, Copy, Empty, Loaded, Notice, Skeleton } from "../ui/parts";
import { once, schedule, slack, useCatalog, useDoors, webhook, type Field, type TriggerType } from "./catalog";
import { essential, TriggerField } from "./Fields";
import { Reply } from "./Reply";
import { RoutePreview, type Target } from "./RoutePreview";
import { PauseOrResume, TriggerState, useTriggers, type Trigger } from "./Triggers";

const SchedulePreview = lazy(() => import("./SchedulePreview"));

const AddTrigger = graphql(`
  mutation AddTrigger($agent: ID!, $type: ID!, $fields: JSON) {
    add_trigger_to_agent(agent_id: $agent, block_reference_id: $type, field_values: $fields) {
      node_id
    }
  }
`);
const UpdateTrigger = graphql(`
  mutation UpdateTrigger($node: ID!, $fields: JSON!) {
    update_trigger(node_id: $node, field_values: $fields) {
      node_id
    }
  }
`);
const RemoveTrigger = graphql(`
  mutation RemoveTrigger($agent: ID!, $node: ID!) {
    remove_trigger_from_agent(agent_id: $agent, node_id: $node) {
      success
    }
  }
`);
const FireTrigger = graphql(`
  mutation FireTrigger($node: ID!, $body: String) {
    fire_trigger(node_id: $node, body: $body) {
      id
    }
  }
`);
const CreateRoute = graphql(`
  mutation CreateRoute($input: RouteInput!) {
    create_route(input: $input) {
      node_id
    }
  }
`);
const DeleteRoute = graphql(`
  mutation DeleteRoute($node: ID!) {
    delete_route(node_id: $node) {
      success
    }
  }
`);

/** The editor of a stored trigger or, if `node` is "new", of one whose type is in the URL. */
export function TriggerPage({ agent, node }: { agent: string; node: string }) {
  const [newType] = useParam("type");
  const catalog = useCatalog();
  const triggers = useTriggers(agent);
  const trigger = triggers.data?.agent_active_triggers?.find(({ node_id }) => node_id === node);
  const type = catalog.types.find(({ id }) => id === (node === "new" ? newType : trigger?.block_reference_id));
  return (
    <Loaded query={catalog.query}>
      {() => (
        <Loaded query={triggers}>
          {() => (type ? <Editor key={type.id} agent={agent} type={type} trigger={trigger} /> : <Missing what="trigger" />)}
        </Loaded>
      )}
    </Loaded>
  );
}

function defaults(type: string, connector_id = ""): Values {
  if (type === schedule) return { cron: "0 9 * * MON-FRI", timezone: browserZone };
  if (type === once) return { timezone: browserZone };
  if (type === slack) return { connector_id, channel: "*" };
  return type === webhook ? { connector_id, path: "/" } : {};
}

function Editor({ agent, type, trigger }: { agent: string; type: TriggerType; trigger?: Trigger }) {
  const [, navigate] = useLocation();
  const [connector] = useParam("connector");
  const doors = useDoors(type.id);
  const stored = trigger?.field_values as Values | undefined;
  const [values, setValues] = useState(() => stored ?? defaults(type.id, connector ?? doors[0]?.id));
  const [target, setTarget] = useState<Target>(type.id === webhook ? "filter" : "prompt");
  const list = `/agents/${agent}/triggers`;
  const timed = type.id === schedule || type.id === once;
  // An empty string removes a stored field, so those stay.
  const fields = Object.fromEntries(Object.entries(values).filter(([key, value]) => value || stored?.[key]));

  if (doors.length === 0 && (type.id === webhook || type.id === slack)) {
    return (
      <Empty
        icon={Plug}
        title={`This needs a ${type.id === slack ? "Slack" : "webhook"} connector`}
        action={
          <Link className="button primary" href="/connectors">
            Go to connectors
          </Link>
        }
      >
        A connector is the door that events come in by. Add one, then give it a route to this agent.
      </Empty>
    );
  }

  function save(): Promise<unknown> {
    if (trigger) return request(UpdateTrigger, { node: trigger.node_id, fields });
    if (type.id !== slack) return request(AddTrigger, { agent, type: type.id, fields });
    return request(CreateRoute, {
      input: { ...fields, agent_id: agent, connector_id: values.connector_id!, continue_threads: values.continue_threads !== "false" },
    });
  }

  const control = (field: Field) => (
    <TriggerField
      key={field.key}
      type={type.id}
      field={field}
      values={values}
      change={(value) => setValues({ ...values, [field.key]: value })}
      focus={() => (field.key === "filter" || field.key === "prompt") && setTarget(field.key)}
    />
  );
  const extra = type.fields.filter((field) => !essential(field));

  return (
    <div className="columns">
      <div className="stack">
        <Card title={type.name} hint={type.description} actions={trigger && <TriggerState trigger={trigger} />}>
          {trigger && !trigger.can_fire && <Notice tone="warn">{trigger.description}</Notice>}
          <Form
            submit={trigger ? "Save" : "Add trigger"}
            action={save}
            buttons={
              <Link className="button" href={list}>
                Cancel
              </Link>
            }
            done={() => {
              toast.success("Trigger saved");
              navigate(list);
            }}
          >
            {type.fields.filter(essential).map(control)}
            {extra.length > 0 && (
              <More title="More options" open={extra.some(({ key }) => stored?.[key])}>
                {extra.map(control)}
              </More>
            )}
          </Form>
        </Card>
        {trigger && (
          <Card title="Manage">
            {trigger.url && type.id !== slack && <Copy label="URL" text={trigger.url} />}
            <div className="row">
              <FormDialog
                label="Fire now"
                icon={Zap}
                submit="Fire"
                action={({ body }) => request(FireTrigger, { node: trigger.node_id, body: body || undefined })}
                done={({ fire_trigger }) => navigate(`/events/${fire_trigger.id}`)}
              >
                <p className="muted">This wakes the agent with the saved trigger, past its filter and any pause.</p>
                {!timed && <TextArea name="body" label={type.id === slack ? "Message" : "Body"} mono />}
              </FormDialog>
              <PauseOrResume trigger={trigger} />
              <Link className="button" href={`/events?trigger=${trigger.node_id}`}>
                Events
              </Link>
              <span className="grow" />
              <Remove
                name="this trigger"
                action={async () => {
                  const node = trigger.node_id;
                  await (type.id === slack ? request(DeleteRoute, { node }) : request(RemoveTrigger, { agent, node }));
                  navigate(list);
                }}
              >
                Runs that it has opened go on.
              </Remove>
            </div>
          </Card>
        )}
        {trigger && <Reply trigger={trigger} />}
      </div>
      {type.id === schedule && (
        <Suspense fallback={<Skeleton />}>
          <SchedulePreview cron={values.cron ?? ""} timezone={values.timezone || "UTC"} />
        </Suspense>
      )}
      {!timed && type.id !== slack && (
        <RoutePreview
          key={values.connector_id}
          connector={values.connector_id ?? doors[0]?.id}
          path={type.id === webhook ? values.path : undefined}
          target={target}
          setTarget={type.id === webhook ? setTarget : undefined}
          draft={
            trigger
              ? { node_id: trigger.node_id, field_values: fields }
              : { agent_id: agent, block_reference_id: type.id, field_values: fields }
          }
          append={(text) =>
            setValues({ ...values, [target]: [values[target]?.trimEnd(), text].filter(Boolean).join(target === "filter" ? "\n" : " ") })
          }
        />
      )}
    </div>
  );
}
