// One judge for all entrants. It costs the server next to nothing until the last object is there.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveNode, LivePod } from '../../src/api/object.js';
import { NODES, PODS, type Resource } from '../../src/api/resource.js';
import type { Client } from '../../src/kube/http/client.js';
import { list, listMetadata } from '../../src/kube/list.js';
import { get } from '../../src/kube/operations.js';
import { nodeState } from '../../src/observe/node-state.js';
import { NODE_PREFIX, POD_PREFIX } from './entrant.js';

const TIMEOUT_MS = 10 * 60_000;

export function isSchedulable(node: LiveNode): boolean {
  return nodeState(node).obstacle === undefined;
}

/** Picks a node that is schedulable and has been so all along. Only its Ready condition is made with a time, that of its creation. */
export function neverFell(node: LiveNode): true | undefined {
  const created = Date.parse(node.metadata.creationTimestamp ?? '');
  const hasChanged = node.status?.conditions?.some(
    ({ lastTransitionTime = '' }) => Date.parse(lastTransitionTime) > created,
  );
  return (isSchedulable(node) && !hasChanged) || undefined;
}

/** Each of these gives the time at which it was first seen to hold. */
export function nodesSchedulable(client: Client, count: number): Promise<number> {
  return allAre(client, NODES, NODE_PREFIX, count, isSchedulable);
}

export function podsRunning(client: Client, count: number): Promise<number> {
  return allAre(client, PODS, POD_PREFIX, count, (pod: LivePod) => pod.status?.phase === 'Running');
}

export async function allGone(client: Client, ...resources: Resource[]): Promise<number> {
  let at = 0;
  for (const resource of resources)
    at = await until(async () => (await listMetadata(client, resource, { fromCache: true })).length === 0);
  return at;
}

async function allAre(
  client: Client,
  resource: Resource,
  prefix: string,
  count: number,
  isGood: (object: never) => boolean,
): Promise<number> {
  const last = { name: `${prefix}-${String(count - 1).padStart(6, '0')}`, namespace: 'default' };
  await until(async () => {
    const object = await get(client, resource, last);
    return object !== undefined && isGood(object as never);
  });
  // A list of all pods takes seconds, so it waits until none lags.
  if (resource === PODS) {
    const lagging = { fromCache: true, fieldSelector: 'status.phase!=Running' };
    await until(async () => (await listMetadata(client, PODS, lagging)).length === 0);
  }
  return until(async () => {
    const items = await list(client, resource, { fromCache: true }, (object) => isGood(object) || undefined);
    return items.length === count;
  });
}

async function until(holds: () => Promise<boolean>): Promise<number> {
  const deadline = performance.now() + TIMEOUT_MS;
  for (let asked = performance.now(); asked < deadline; asked = performance.now()) {
    if (await holds()) return asked;
    await sleep(Math.max(100, performance.now() - asked));
  }
  throw new Error('the cluster never got there');
}
