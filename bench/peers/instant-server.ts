// Answers at once, so that only the client is measured. Prints its port.
import { createServer, type Socket } from 'node:net';

const reply = (status: string, body: string): string =>
  `HTTP/1.1 ${status}\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
const CREATED = reply('201 Created', '{}');
/** It also serves as the reply to /version. */
const EMPTY_LIST = reply('200 OK', '{"gitVersion":"v1.34.0","metadata":{},"items":[]}');

// An HTTP server of Node's would take as much CPU as the client that is being measured.
function serve(socket: Socket): void {
  socket.on('error', () => undefined);
  socket.on('data', (data) => {
    const method = data.toString('latin1', 0, 4);
    if (method === 'POST') socket.write(CREATED);
    else if (method === 'GET ') socket.write(EMPTY_LIST);
  });
}

const server = createServer({ noDelay: true }, serve).listen(0, '127.0.0.1', () => {
  console.log((server.address() as { port: number }).port);
});
