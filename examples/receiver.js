// Prints each reply whose signature is right, once.
import {createServer} from 'node:http';
import {text} from 'node:stream/consumers';
import {Webhook} from 'standardwebhooks';

const {REPLY_SECRET, PORT = 9000} = process.env;
const verifier = new Webhook(REPLY_SECRET);
// A real receiver keeps these in its database.
const seen = new Set();

const server = createServer(async (request, response) => {
  try {
    const {data} = verifier.verify(await text(request), request.headers);
    const id = request.headers['webhook-id'];
    if (!seen.has(id)) console.log(`run ${data.run_id}: ${data.text}`);
    seen.add(id);
    response.writeHead(204).end();
  } catch (error) {
    response.writeHead(401).end(error.message);
  }
});
server.listen(PORT, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
