// How the test controllers reach the API server that KUBECONFIG names.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';

const { clusters, users } = JSON.parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const [{ cluster }, { user }] = [clusters[0], users[0]];
const [ca, cert, key] = [
  cluster['certificate-authority-data'],
  user['client-certificate-data'],
  user['client-key-data'],
].map((data) => data && atob(data));
const agent = new Agent({ keepAlive: true, ca, cert, key });

export async function send(method, path, body) {
  const headers = {
    'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    ...(user.token && { authorization: `Bearer ${user.token}` }),
  };
  const [reply] = await once(
    request(cluster.server + path, { method, headers, agent }).end(JSON.stringify(body)),
    'response',
  );
  // The cache of a new kind refuses watches until it is filled.
  if (reply.statusCode !== 429) return reply;
  reply.resume();
  await sleep(100);
  return send(method, path, body);
}

/** Sends a request whose reply is of no interest. */
export async function write(method, path, body) {
  (await send(method, path, body)).resume();
}
