// An outside agent that streams each task back in capitals.
import {createHmac, timingSafeEqual} from 'node:crypto';
import {createServer} from 'node:http';
import {text} from 'node:stream/consumers';

const {SIGNING_SECRET, PORT = 9001} = process.env;

function isAuthentic({headers}, body) {
  const timestamp = headers['x-monday-timestamp'];
  const expected = Buffer.from(`sha256=${createHmac('sha256', SIGNING_SECRET).update(`${timestamp}.${body}`).digest('hex')}`);
  const given = Buffer.from(headers['x-monday-signature'] ?? '');
  return Math.abs(Date.now() - timestamp) < 5 * 60_000 && given.length === expected.length && timingSafeEqual(given, expected);
}

const server = createServer(async (request, response) => {
  const body = await text(request).catch(() => '');
  if (!isAuthentic(request, body)) return response.writeHead(401).end('wrong signature');

  response.writeHead(200, {'Content-Type': 'text/event-stream'});
  for (const word of JSON.parse(body).payload.text.split(/(?<= )/)) {
    response.write(`data: ${JSON.stringify({type: 'text', content: word.toUpperCase()})}\n\n`);
  }
  response.end('data: [DONE]\n\n');
});
server.listen(PORT, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
