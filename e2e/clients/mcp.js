// Calls an MCP server with the official client: over HTTP, or through a binary's `mcp` command if one is given.
// Each line in is {tool, input}, or {} to list the tools; each line out is the result.
import {createInterface} from 'node:readline';
import {Client} from '@modelcontextprotocol/sdk/client/index.js';
import {StdioClientTransport} from '@modelcontextprotocol/sdk/client/stdio.js';
import {StreamableHTTPClientTransport} from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const [url, token, command] = process.argv.slice(2);
const client = new Client({name: 'rouse-tests', version: '1'});
await client.connect(command
  ? new StdioClientTransport({command, args: ['mcp', '--url', url], env: {ROUSE_TOKEN: token}})
  : new StreamableHTTPClientTransport(new URL(url), {requestInit: {headers: {Authorization: `Bearer ${token}`}}}));

for await (const line of createInterface({input: process.stdin})) {
  const {tool, input} = JSON.parse(line);
  console.log(JSON.stringify(await (tool ? client.callTool({name: tool, arguments: input}) : client.listTools())));
}
await client.close();
