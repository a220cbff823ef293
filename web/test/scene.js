import { fakeModel, fakeSlack, fakeTools } from "./fakes.js";

const diagnosis = `**The job failed because a migration did not run.** The first real error is in \`orders_test.go\`:

\`\`\`
pq: column "currency" of relation "orders" does not exist
\`\`\`

1. Commit \`4f2a91c\` reads the new column, and does not add it.
2. The 14 later failures all follow from that one.

I suggest adding \`0042_order_currency.sql\` to the same merge request.`;

function script(messages, tools) {
  const { role, content } = messages.at(-1);
  const said = JSON.stringify(content);
  if (role === "tool") return { text: diagnosis };
  if (said.includes("Retry")) return { call: [tools.find((name) => name.includes("retry")), { job_id: 1977 }] };
  if (said.includes("refund")) return { error: "Your credit balance is too low" };
  return tools.length
    ? { call: [tools.find((name) => name.includes("log")), { job_id: 1977 }] }
    : { text: "Three pull requests were merged, and no incident is open." };
}

const job = (build_id, build_name, build_status) =>
  JSON.stringify({
    object_kind: "build",
    ref: "main",
    build_id,
    build_name,
    build_stage: "test",
    build_status,
    build_duration: 84.2,
    project_name: "acme / shop",
    user: { id: 3, name: "Release bot", username: "release-bot" },
    commit: { sha: "4f2a91c07be1d3a5f6c8e90b12d34f56a78b90cd", message: "Store each order's currency" },
  });

/** Fills a server as a small team would, and gives the paths of the views that then have something to show. */
export async function setScene(t, { api, post, logged }) {
  const base = await fakeModel(t, script);
  const tools = await fakeTools(t, {
    job_log: ["Gives the log of a CI job.", '--- FAIL: TestOrders\npq: column "currency" of relation "orders" does not exist'],
    retry_job: ["Runs a CI job again.", "Started."],
  });
  await api(`mutation {
    create_provider(input: {name: "Team gateway", kind: OPENAI, base_url: "${base}", api_key: "key-of-the-test", model: "gpt-5.2"}) { id }
    dry: create_provider(input: {name: "Dry run", kind: DRY_RUN}) { id }
    set_model_price(model: "gpt-5.2", input_per_million: 1.75, output_per_million: 14) { model }
    create_tool_server(input: {name: "gitlab", url: "${tools}/mcp"}) { id }
    create_token(name: "Dashboard", role: READER) { id }
    create_agent_skill(name: "Reading CI logs", description: "When a job fails", content: "Look for the first error, not the last.") { id }
  }`);
  const { secret } = await api(`mutation { create_connector(input: {name: "GitLab", kind: WEBHOOK, scheme: GITLAB}) { secret } }`);
  await api(`mutation { create_connector(input: {name: "Billing", kind: WEBHOOK, scheme: STRIPE}) { id } }`);
  await api(
    `mutation { create_connector(input: {name: "Acme Slack", kind: SLACK, bot_token: "xoxb-test", secret: "signing-secret-of-the-test", api_url: "${await fakeSlack(t)}"}) { id } }`,
  );
  const agents = [
    [
      "CI doctor",
      "Explains failed CI jobs",
      "webhook-ref",
      {
        connector_id: "1",
        path: "/ci",
        filter: "object_kind = build\nbuild_status = failed",
        prompt: "Job {body.build_name} failed on {body.ref}. Find out why.",
      },
    ],
    ["Morning report", "Writes the daily report", "schedule-ref", { cron: "0 9 * * MON-FRI", timezone: "Europe/Warsaw" }],
    ["Support triage", "Sorts new tickets", "schedule-ref", { cron: "30 7,15 * * *", timezone: "Europe/Warsaw" }],
    ["Release notes", "Drafts the changelog", "schedule-ref", { cron: "0 16 * * FRI" }],
  ];
  for (const [name, role, type, fields] of agents) {
    const { id } = await api(`mutation($name: String, $role: String) { create_blank_agent(input: {name: $name, role: $role}) { id } }`, {
      name,
      role,
    });
    await api(
      `mutation($id: ID!, $type: ID!, $fields: JSON) { add_trigger_to_agent(agent_id: $id, block_reference_id: $type, field_values: $fields) { success } }`,
      { id, type, fields },
    );
    if (id !== "4") await api(`mutation { activate_agent(id: ${id}) { success } }`);
  }
  await api(`mutation {
    update_agent(id: 1, input: {goal: "Nobody reads a CI log by hand.", plan: "Find the first real error, name its cause, and propose a fix.",
      policies: [{target_id: "gitlab/retry_job", policy_type: "requires_approval", enabled: true}]}) { id }
    set_agent_tools(agent_id: 1, tools: ["gitlab/job_log", "gitlab/retry_job"]) { id }
    configure_agent(id: 1, input: {runs_per_hour: 4}) { id }
    add_skill_to_agent(agent_id: 1, skill_id: 1) { success }
    set_agent_command(agent_id: 1, name: "why", description: "Explain a job", prompt: "Why did job {args} fail?") { id }
    set_agent_note(agent_id: 1, key: "flaky tests", value: "TestCheckoutTimeout fails about once a week.") { key }
  }`);
  const names = ["unit-tests", "lint", "e2e-checkout", "build-image", "migrations"];
  for (let i = 0; i < 18; i++)
    await post("/hooks/1/ci", job(1977 + i, names[i % 5], i % 3 ? "success" : "failed"), {
      "X-Gitlab-Token": secret,
      "X-Gitlab-Event": "Job Hook",
    });
  await post("/hooks/2", "{}");
  await api(
    `mutation { run_agent(id: 2) { trigger_uuid } failing: run_agent(id: 3, prompt: "A customer asks for a refund.") { trigger_uuid } }`,
  );
  await logged(/run ended/, 6);
  await api(`mutation { send_message(session_id: 1, text: "The migration is in. Retry the job.") { run_id } }`);
  await logged(/run needs approval/);
  const within = (base, ...paths) => paths.map((path) => base + path);
  return [
    "/",
    "/agents",
    ...within("/agents/1/", "chat/1", "triggers/1", "plan", "tools", "skills", "commands", "memory", "limits"),
    "/agents/2/triggers/2",
    "/agents/4",
    "/triggers",
    "/connectors",
    "/connectors/1",
    "/connectors/3",
    "/events",
    "/events/1",
    "/events/2",
    ...within("/settings/", "providers", "tools", "alerts", "tokens", "audit", "server"),
    "/playground",
    "/agents/99",
  ];
}
