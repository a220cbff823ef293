import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { NewAgent } from "../agent/Agents";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import { ProviderDialog } from "../settings/Providers";
import { AddTrigger } from "../trigger/Triggers";
import { Button } from "../ui/actions";
import { Card, Row, Rows } from "../ui/parts";

const Progress = graphql(`
  query Progress {
    sessions(limit: 1) {
      items {
        id
      }
    }
    routes {
      node_id
    }
    upcoming_ticks(limit: 1) {
      node_id
    }
  }
`);

/** Leads an empty server to its first trigger. */
export function Setup() {
  const { providers, agents } = useDirectory();
  const { data } = useApi(Progress);
  const [hidden, setHidden] = useState(localStorage.getItem("setup") === "hidden");
  const agent = agents[0];
  if (!data || (hidden && agent)) return null;
  const steps = [
    {
      title: "Connect a model",
      detail: "OpenAI, Anthropic or a local server. A dry run needs no key.",
      done: providers.length > 0,
      action: <ProviderDialog />,
    },
    { title: "Create an agent", detail: "Give it a name and a plan.", done: !!agent, action: <NewAgent /> },
    {
      title: "Try it in chat",
      detail: "See how it answers before anything wakes it by itself.",
      done: data.sessions.items.length > 0,
      action: agent && (
        <Link className="button" href={`/agents/${agent.id}`}>
          Open chat
        </Link>
      ),
    },
    {
      title: "Add a trigger",
      detail: "Wake it on a schedule, by a webhook or from Slack.",
      done: data.routes.length + data.upcoming_ticks.length > 0,
      action: agent && <AddTrigger agent={agent.id} />,
    },
  ];
  const left = steps.filter((step) => !step.done).length;
  const hide = () => {
    localStorage.setItem("setup", "hidden");
    setHidden(true);
  };
  return (
    left > 0 && (
      <Card
        title="Wake your first agent"
        hint={`${steps.length - left} of ${steps.length} steps done`}
        flush
        actions={agent && <Button label="Hide" onClick={hide} />}
      >
        <Rows of={steps}>
          {({ title, detail, done, action }, i) => (
            <Row
              key={title}
              title={title}
              detail={detail}
              lead={done ? <CircleCheck className="good done" role="img" aria-label="Done" /> : <span className="step">{i + 1}</span>}
            >
              {!done && action}
            </Row>
          )}
        </Rows>
      </Card>
    )
  );
}
