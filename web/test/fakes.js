import { once } from "node:events";
import { createServer } from "node:http";
import { text as read } from "node:stream/consumers";

async function serve(t, handle) {
  const server = createServer(async (request, response) => {
    if (request.method === "POST") await handle(await read(request), response);
    else response.writeHead(405).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * Starts a Chat Completions API, and gives its base URL. `script` gets the messages and the tools' names, and gives
 * { text }, { call: [name, arguments] } or { error }. With { text, hold, rest }, `rest` follows once `hold` resolves.
 */
export async function fakeModel(t, script) {
  const url = await serve(t, async (body, response) => {
    const { model, messages, tools = [] } = JSON.parse(body);
    const {
      text = "",
      hold,
      rest = "",
      call,
      error,
    } = script(
      messages,
      tools.map((tool) => tool.function.name),
    );
    if (error) return response.writeHead(400, { "Content-Type": "application/json" }).end(JSON.stringify({ error: { message: error } }));
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    const send = (delta, finish_reason, usage) =>
      response.write(`data: ${JSON.stringify({ id: "1", model, choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`);
    send({ role: "assistant", content: text });
    if (call)
      send({
        tool_calls: [
          { index: 0, id: `call_${messages.length}`, type: "function", function: { name: call[0], arguments: JSON.stringify(call[1]) } },
        ],
      });
    await hold;
    send({ content: rest }, call ? "tool_calls" : "stop", { prompt_tokens: 1840, completion_tokens: 260 });
    response.end("data: [DONE]\n\n");
  });
  return `${url}/v1`;
}

/** Starts an MCP server, and gives its URL. `tools` maps each name to its description and its result. */
export function fakeTools(t, tools) {
  return serve(t, (body, response) => {
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "fake", version: "1" } }),
      "tools/list": () => ({
        tools: Object.entries(tools).map(([name, [description]]) => ({ name, description, inputSchema: { type: "object" } })),
      }),
      "tools/call": () => ({ content: [{ type: "text", text: tools[params.name][1] }] }),
    }[method]?.();
    const answer = result ? { result } : { error: { code: -32601, message: "method not found" } };
    response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  });
}

/** Starts an API that takes any Slack token, and gives its URL. */
export function fakeSlack(t) {
  const answer = { ok: true, team: "Acme", team_id: "T1", user: "rouse", user_id: "U1", bot_id: "B1" };
  return serve(t, (_, response) => response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(answer)));
}
