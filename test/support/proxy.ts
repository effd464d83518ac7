import { once } from 'node:events';
import { createServer as createPlainServer } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { adminAgent, kubeconfigOf, pki, server } from './api.js';
import { save } from './files.js';

/**
 * A loopback proxy in front of the real API server, for the faults that it cannot be made to show.
 * `handle` gets each request, with `pass()` to forward it and its reply, and `forward()` to get the reply itself.
 * A request with no token is forwarded as the admin's.
 */
export async function startProxy(handle, { user = {}, prefix = '' } = {}) {
  const [admin, anonymous] = [adminAgent(), new Agent({ keepAlive: true, ca: pki('ca.crt') })];
  const target = server();
  const proxy = createServer(
    { cert: pki('server.crt'), key: pki('server.key') },
    async (incoming, response) => {
      const { method, headers } = incoming;
      const url = incoming.url.slice(prefix.length);
      try {
        const body = await buffer(incoming);
        const forward = (path = url) =>
          new Promise((resolve, reject) => {
            const agent = headers.authorization ? anonymous : admin;
            request(target + path, { method, headers, agent }, resolve)
              .on('error', reject)
              .end(body);
          });
        const pass = async (path = url) => {
          const reply = await forward(path);
          response.writeHead(reply.statusCode, reply.headers).flushHeaders();
          reply.on('error', () => response.destroy()).pipe(response);
          response.on('close', () => reply.complete || reply.destroy());
        };
        await handle({ method, url, headers, response, forward, pass });
      } catch {
        response.destroy();
      }
    },
  );
  let connections = 0;
  proxy.on('connection', () => connections++);
  const port = await listen(proxy);
  onTestFinished(() => [admin, anonymous].forEach((agent) => agent.destroy()));
  const kubeconfig = save(
    `proxy-${port}.json`,
    kubeconfigOf(user, { server: `https://127.0.0.1:${port}${prefix}` }),
  );
  return { kubeconfig, env: { KUBECONFIG: kubeconfig }, connections: () => connections };
}

/** An HTTP proxy that leads every tunnel to the real API server, whatever host is asked for. */
export async function startConnectProxy() {
  const requests = [];
  const proxy = createPlainServer().on('connect', ({ url, headers }, socket) => {
    requests.push(`${url} ${headers['proxy-authorization']}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    tunnel(socket);
  });
  return { url: `http://127.0.0.1:${await listen(proxy)}`, requests };
}

export function tunnel(socket) {
  pipeline(socket, connect(Number(new URL(server()).port), '127.0.0.1'), socket, () => {});
}

/** Listens on loopback until the test ends, and gives the port. */
export async function listen(listener) {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    listener.close();
    listener.closeAllConnections?.();
  });
  return listener.address().port;
}
