import { Bot } from "lucide-react";
import { useDirectory } from "../api/directory";
import { poll, useApi, useParam } from "../api/hooks";
import { graphql } from "../gql";
import { AgentRows } from "../agent/Agents";
import { Card, Empty, Loaded, Page } from "../ui/parts";
import { Attention } from "./Attention";
import { Calendar } from "./Calendar";
import { Figures, spans } from "./Figures";
import { Setup } from "./Setup";

export const Pulse = graphql(`
  query Pulse {
    queues {
      agent_id
      runs {
        status
        count
      }
    }
    approvals {
      id
      run_id
      session_id
      tool
      arguments
      expires_at
    }
    alerts(open: true, limit: 100) {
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
    figures {
      agent_id
      runs {
        status
        count
      }
      input_tokens
      output_tokens
    }
  }
`);

export function Overview() {
  const { agents } = useDirectory();
  const pulse = useApi(Pulse, {}, poll);
  const [chosen, setSpan] = useParam("span");
  const span = spans.find(({ id }) => id === chosen) ?? spans[0];
  return (
    <Page
      title="Overview"
      actions={
        agents.length > 0 &&
        spans.map(({ id, name }) => (
          <button key={id} className="chip" aria-pressed={id === span.id} onClick={() => setSpan(id)}>
            {name}
          </button>
        ))
      }
    >
      <Setup />
      {agents.length > 0 && (
        <>
          <Loaded query={pulse}>
            {(data) => (
              <div className="columns">
                <Card title="Agents" flush>
                  <AgentRows pulse={data} empty={<Empty icon={Bot} title="No agents" />} />
                </Card>
                <Attention pulse={data} />
              </div>
            )}
          </Loaded>
          <Figures span={span} />
          <Calendar />
        </>
      )}
    </Page>
  );
}
