// Sets up an agent that a failed GitLab job wakes. It may call a tool, and its answer goes to REPLY_URL.
const {
  ROUSE_URL = 'http://127.0.0.1:8080', TOKEN, REPLY_URL = 'http://127.0.0.1:9000', REPLY_SECRET,
  KIND = 'OPENAI', BASE_URL, API_KEY, MODEL,
} = process.env;

async function mutate(signature, call, variables) {
  const response = await fetch(`${ROUSE_URL}/graphql`, {
    method: 'POST',
    headers: {'Authorization': TOKEN, 'Content-Type': 'application/json'},
    body: JSON.stringify({query: `mutation${signature} { result: ${call} }`, variables}),
  });
  const {data, errors} = await response.json();
  if (errors) throw new Error(errors[0].message);
  return data.result;
}

const provider = await mutate('($input: ProviderInput!)', 'create_provider(input: $input) { id }',
  {input: {name: 'CI model', kind: KIND, base_url: BASE_URL, api_key: API_KEY, model: MODEL}});

const agent = await mutate('', 'create_blank_agent(input: {name: "CI doctor"}) { id }');
await mutate('($id: ID!, $provider: ID, $plan: String)', `
  update_agent(id: $id, input: {plan: $plan}) { id }
  configure_agent(id: $id, input: {provider_id: $provider}) { id }
  set_agent_tools(agent_id: $id, tools: ["everything/echo"]) { id }
  activate_agent(id: $id) { success }`,
{id: agent.id, provider: provider.id, plan: 'Pass the failure reason to the echo tool. Then name the likely cause in one sentence.'});

const door = await mutate('', 'create_connector(input: {name: "GitLab", kind: WEBHOOK, scheme: GITLAB}) { id secret }');
const route = await mutate('($input: RouteInput!)', 'create_route(input: $input) { node_id url }', {input: {
  connector_id: door.id, agent_id: agent.id, path: '/ci-doctor', filter: 'build_status = failed',
  prompt: 'Job {body.build_name} failed with {body.build_failure_reason}. Why?',
}});
await mutate('($node: ID!, $url: String, $secret: String)', 'set_trigger_reply(node_id: $node, url: $url, secret: $secret) { url }',
  {node: route.node_id, url: REPLY_URL, secret: REPLY_SECRET});

console.log(`HOOK_URL=${route.url} HOOK_SECRET=${door.secret}`);
