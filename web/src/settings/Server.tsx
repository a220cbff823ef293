import { Pause, Play } from "lucide-react";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import { Action, FormDialog } from "../ui/actions";
import { Checkbox, Form, Input, numbers } from "../ui/form";
import { compact, money } from "../ui/format";
import { Card, Loaded } from "../ui/parts";

const PauseServer = graphql(`
  mutation PauseServer($stop: Boolean!) {
    pause_server(stop_runs: $stop) {
      success
    }
  }
`);
const Resume = graphql(`
  mutation ResumeServer {
    resume_server {
      success
    }
  }
`);
const BudgetUse = graphql(`
  query BudgetUse($agent: ID) {
    budget(agent_id: $agent) {
      tokens_per_day
      tokens_per_month
      cost_per_day
      cost_per_month
      tokens_today
      tokens_this_month
      cost_today
      cost_this_month
    }
  }
`);
const SetAgentBudget = graphql(`
  mutation SetAgentBudget($agent: ID!, $input: BudgetInput!) {
    budget: set_agent_budget(agent_id: $agent, input: $input) {
      tokens_today
    }
  }
`);
const SetServerBudget = graphql(`
  mutation SetServerBudget($input: BudgetInput!) {
    budget: set_server_budget(input: $input) {
      tokens_today
    }
  }
`);

export function Server() {
  const pause = (
    <FormDialog
      label="Pause server"
      title="Pause every agent?"
      icon={Pause}
      submit="Pause"
      danger
      action={({ stop }) => request(PauseServer, { stop: !!stop })}
    >
      <Checkbox name="stop" label="Also stop the runs that are at work" />
    </FormDialog>
  );
  return (
    <div className="columns">
      <Budget />
      <Card title="Pause everything" actions={useDirectory().server_paused ? <ResumeServer /> : pause}>
        <p className="muted">
          While the server is paused, events are stored and wake nobody, queued runs are held, and chat is refused. You can replay the
          events afterwards.
        </p>
      </Card>
    </div>
  );
}

export function ResumeServer() {
  return <Action label="Resume server" icon={Play} action={() => request(Resume)} />;
}

/** An agent's budget, or the whole server's. */
export function Budget({ agent }: { agent?: string }) {
  return (
    <Card title={agent ? "Budget" : "Budget of all agents together"} hint="By UTC day and month. 0 is no limit. Costs need model prices.">
      <Loaded query={useApi(BudgetUse, { agent })}>
        {({ budget }) => (
          <Form
            submit="Save budget"
            needs={agent ? "OPERATOR" : "ADMIN"}
            action={(values) =>
              agent ? request(SetAgentBudget, { agent, input: numbers(values) }) : request(SetServerBudget, { input: numbers(values) })
            }
          >
            <div className="fields">
              <Input
                name="tokens_per_day"
                label="Tokens a day"
                type="number"
                required
                initial={budget.tokens_per_day}
                hint={`${compact(budget.tokens_today)} used today`}
              />
              <Input
                name="tokens_per_month"
                label="Tokens a month"
                type="number"
                required
                initial={budget.tokens_per_month}
                hint={`${compact(budget.tokens_this_month)} used this month`}
              />
              <Input
                name="cost_per_day"
                label="Cost a day"
                type="number"
                step="any"
                required
                initial={budget.cost_per_day}
                hint={`${money(budget.cost_today)} spent today`}
              />
              <Input
                name="cost_per_month"
                label="Cost a month"
                type="number"
                step="any"
                required
                initial={budget.cost_per_month}
                hint={`${money(budget.cost_this_month)} spent this month`}
              />
            </div>
          </Form>
        )}
      </Loaded>
    </Card>
  );
}
