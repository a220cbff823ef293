import { Wrench } from "lucide-react";
import { Link } from "wouter";
import { request } from "../api/client";
import { useRefusal } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import { ServerTools, ToolServerList } from "../settings/ToolServers";
import { Toggle } from "../ui/actions";
import { Card, Empty, Loaded, Row, Rows } from "../ui/parts";
import { UpdateAgent, type Agent } from "./operations";

const SetTools = graphql(`
  mutation SetTools($id: ID!, $tools: [String!]!) {
    set_agent_tools(agent_id: $id, tools: $tools) {
      id
    }
  }
`);

export function Tools({ agent }: { agent: Agent }) {
  return (
    <Loaded query={useApi(ToolServerList)}>
      {({ tool_servers }) =>
        tool_servers.length ? (
          tool_servers.map(({ name }) => <Server key={name} server={name} agent={agent} />)
        ) : (
          <Empty
            icon={Wrench}
            title="No tool servers yet"
            action={
              <Link className="button" href="/settings/tools">
                Add a tool server
              </Link>
            }
          >
            Agents get their tools from MCP servers.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Server({ server, agent }: { server: string; agent: Agent }) {
  const { id } = agent;
  const offered = useApi(ServerTools, { server }, { enabled: !useRefusal("OPERATOR") });
  const all = `${server}/*`;
  const guarded = (agent.policies ?? []).map((policy) => policy.target_id ?? "");
  const descriptions = new Map(offered.data?.tools.map((tool) => [tool.id, tool.description]));
  // What the agent has shows even while its server does not answer.
  const tools = new Set([all, ...descriptions.keys(), ...[...agent.tools, ...guarded].filter((tool) => tool.startsWith(`${server}/`))]);
  const inherited = (list: string[], tool: string) => tool !== all && list.includes(all);
  return (
    <Card title={server} flush>
      <Rows of={[...tools]}>
        {(tool) => (
          <Row
            key={tool}
            title={tool === all ? "Every tool" : <code>{tool.slice(server.length + 1)}</code>}
            detail={tool === all ? "Also those that the server adds later." : descriptions.get(tool)}
          >
            <Toggle
              label="Allow"
              name={`Allow ${tool}`}
              needs="ADMIN"
              on={agent.tools.includes(tool)}
              forced={inherited(agent.tools, tool)}
              action={(on) => request(SetTools, { id, tools: on ? [...agent.tools, tool] : agent.tools.filter((other) => other !== tool) })}
            />
            <Toggle
              label="Ask first"
              name={`Ask first for ${tool}`}
              on={guarded.includes(tool)}
              forced={inherited(guarded, tool)}
              action={(enabled) =>
                request(UpdateAgent, { id, input: { policies: [{ target_id: tool, policy_type: "requires_approval", enabled }] } })
              }
            />
          </Row>
        )}
      </Rows>
      {offered.isEnabled && <Loaded query={offered}>{() => null}</Loaded>}
    </Card>
  );
}
