// Calls monday.com's own agent toolkit, unmodified. Each line in is {tool, input}; each line out is the tool's result.
import {createInterface} from 'node:readline';
import {MondayAgentToolkit} from '@mondaydotcomorg/agent-toolkit/mcp';

const [mondayApiEndpoint, mondayApiToken] = process.argv.slice(2);
const tools = new MondayAgentToolkit({mondayApiToken, mondayApiEndpoint, toolsConfiguration: {}}).getTools();

for await (const line of createInterface({input: process.stdin})) {
  const {tool, input} = JSON.parse(line);
  const {handler} = tools.find(({name}) => name === tool);
  const answer = await handler(input).then((result) => ({result}), (error) => ({error: error.message}));
  console.log(JSON.stringify(answer));
}
