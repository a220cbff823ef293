import { Wrench } from "lucide-react";
import { request } from "../api/client";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { ToolServer } from "../gql/graphql";
import { Dialog, editOrAdd, FormDialog, Remove } from "../ui/actions";
import { Input, Secret } from "../ui/form";
import { count } from "../ui/format";
import { Card, Empty, Loaded, Notice, Row, Rows } from "../ui/parts";

export const ToolServerList = graphql(`
  query ToolServers {
    tool_servers {
      id
      name
      is_local
      url
      header
      has_token
    }
  }
`);
export const ServerTools = graphql(`
  query ServerTools($server: String!) {
    tools(server: $server) {
      id
      name
      description
    }
  }
`);
const CreateToolServer = graphql(`
  mutation CreateToolServer($input: ToolServerInput!) {
    create_tool_server(input: $input) {
      id
    }
  }
`);
const UpdateToolServer = graphql(`
  mutation UpdateToolServer($id: ID!, $input: ToolServerUpdate!) {
    update_tool_server(id: $id, input: $input) {
      id
    }
  }
`);
const DeleteToolServer = graphql(`
  mutation DeleteToolServer($id: ID!) {
    delete_tool_server(id: $id) {
      success
    }
  }
`);

export function ToolServers() {
  return (
    <Card
      title="Tool servers"
      hint="MCP servers over HTTP. Local programs go in the server's configuration file."
      flush
      actions={<ServerDialog />}
    >
      <Loaded query={useApi(ToolServerList)}>
        {({ tool_servers }) => (
          <Rows
            of={tool_servers}
            empty={
              <Empty icon={Wrench} title="No tool servers yet">
                Add one, then allow its tools on an agent's Tools tab.
              </Empty>
            }
          >
            {(server) => (
              <Row
                key={server.name}
                lead={<Wrench />}
                title={server.name}
                detail={server.is_local ? "A local program, from the configuration file" : server.url}
              >
                <Dialog label="List tools" title={`Tools of ${server.name}`} needs="OPERATOR">
                  {() => <Offered server={server.name} />}
                </Dialog>
                {server.id && (
                  <>
                    <ServerDialog server={server} />
                    <Remove name={server.name} needs="ADMIN" action={() => request(DeleteToolServer, { id: server.id! })} />
                  </>
                )}
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Card>
  );
}

function Offered({ server }: { server: string }) {
  return (
    <Loaded query={useApi(ServerTools, { server })}>
      {({ tools }) => (
        <div className="stack">
          <Notice tone="good">The server answers, with {count(tools.length, "tool")}.</Notice>
          {tools.map(({ id, name, description }) => (
            <div key={id} className="grow">
              <code>{name}</code>
              <p className="muted">{description}</p>
            </div>
          ))}
        </div>
      )}
    </Loaded>
  );
}

function ServerDialog({ server }: { server?: ToolServer }) {
  return (
    <FormDialog
      {...editOrAdd("tool server", server?.name)}
      needs="ADMIN"
      action={({ name = "", url = "", header, token }): Promise<unknown> => {
        const input = { url, header, token: token || undefined };
        return server ? request(UpdateToolServer, { id: server.id!, input }) : request(CreateToolServer, { input: { ...input, name } });
      }}
    >
      {!server && <Input name="name" label="Name" mono required hint="Letters, digits and dashes. It cannot change." />}
      <Input name="url" label="URL" mono required initial={server?.url} />
      <div className="fields">
        <Secret name="token" label="Token" hint={server?.has_token && "Leave it empty to keep the stored one."} />
        <Input name="header" label="Token header" mono initial={server?.header} placeholder="Authorization" />
      </div>
    </FormDialog>
  );
}
