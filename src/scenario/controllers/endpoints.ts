// Asks the addresses that a controller serves.
import { once } from 'node:events';
import { connect } from 'node:net';
import { withDeadline } from '../../clock.js';
import { ClusterError, expected } from '../../errors.js';
import { httpGet } from '../../record/usage/http-get.js';
import type { PlannedController } from './plan.js';
import { profileUrl } from './pprof.js';

const CHECK_MS = 2000;

/** An address of the controller's that answers before its start, and so belongs to another program. */
export async function findTakenAddress(controller: PlannedController): Promise<string | undefined> {
  for (const url of [...urlsOf(controller), webhookUrlOf(controller) ?? []].flat())
    if (await isListening(url)) return url.host;
  return undefined;
}

/** Why the controller does not serve all its addresses yet. Undefined if it does. */
export async function findUnservedAddress(controller: PlannedController): Promise<string | undefined> {
  const webhook = webhookUrlOf(controller);
  if (webhook && !(await isListening(webhook)))
    return `nothing listens on ${webhook.host} for the webhooks of its manifest. Give its webhook port, or leave the webhooks out`;
  try {
    for (const url of urlsOf(controller)) await httpGet(url, CHECK_MS);
    return undefined;
  } catch (error) {
    return expected(error, ClusterError).message;
  }
}

function urlsOf({ ready, metrics, pprof }: PlannedController): URL[] {
  return [ready, metrics, pprof && profileUrl(pprof.url, '')].filter((url) => url !== undefined);
}

function webhookUrlOf({ webhook }: PlannedController): URL | undefined {
  return webhook && new URL(`https://127.0.0.1:${webhook.port}`);
}

async function isListening({ hostname, port, protocol }: URL): Promise<boolean> {
  const socket = connect(
    Number(port) || (protocol === 'https:' ? 443 : 80),
    hostname.replace(/^\[|\]$/g, ''),
  );
  const isConnected = await withDeadline(CHECK_MS, undefined, (signal) =>
    once(socket, 'connect', { signal }).then(
      () => true,
      () => false,
    ),
  );
  socket.destroy();
  return isConnected;
}
