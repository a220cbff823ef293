// Runs the audits of the GraphQL over HTTP specification. Each line in is {url, token}; each line out lists the results.
import {createInterface} from 'node:readline';
import {auditServer} from 'graphql-http';

for await (const line of createInterface({input: process.stdin})) {
  const {url, token} = JSON.parse(line);
  const fetchFn = (address, init) => fetch(address, {...init, headers: {...init?.headers, authorization: token}});
  const results = await auditServer({url, fetchFn});
  console.log(JSON.stringify(results.map(({name, status, reason}) => ({name, status, reason}))));
}
