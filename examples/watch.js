// Prints a session's steps and answers as they come: node watch.js SESSION_ID
import {createClient} from 'graphql-ws';
import WebSocket from 'ws';

const {ROUSE_URL = 'http://127.0.0.1:8080', TOKEN} = process.env;
const client = createClient({
  url: `${ROUSE_URL.replace('http', 'ws')}/graphql`,
  connectionParams: {Authorization: TOKEN},
  webSocketImpl: WebSocket,
  shouldRetry: () => true,
});

const query = `subscription($session: ID!, $after: ID) {
  session_updates(session_id: $session, after: $after) { cursor text restart step { event_type } }
}`;
const variables = {session: process.argv[2]};

for await (const {data, errors} of client.iterate({query, variables})) {
  if (errors) throw new Error(errors[0].message);
  const {cursor, text, restart, step} = data.session_updates;
  // The client sends these variables again when it reconnects.
  variables.after = cursor;
  process.stdout.write(step ? `\n[${step.event_type}]` : `${restart ? '\n> ' : ''}${text}`);
}
