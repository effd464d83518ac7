import { conditionOf, isReady, pendingReason } from '../api/conditions.js';
import type { LiveNode, LivePod } from '../api/object.js';
import { NODES, PODS } from '../api/resource.js';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../api/taint.js';
import { type BuiltFleet, indexesOf, namespacesOf } from '../fleet/fleet.js';
import { fleetSelector, GROUP_LABEL } from '../fleet/marks.js';
import { unless } from '../kube/api-error.js';
import { type Client, pause } from '../kube/client.js';
import type { Connection } from '../kube/connection.js';
import { follow } from '../kube/follow.js';
import { type HasMetadata, listPage } from '../kube/list.js';
import { groupBy } from '../maps.js';
import { round } from '../stats/round.js';
import { listWherePermitted } from './inventory.js';
import type { Failure, Summary } from './tally.js';
import { INTERRUPTED } from './writer.js';

export const DEFAULT_WAIT_MS = 5 * 60_000;

export interface WaitOptions {
  /** What `readySeconds` counts from, on the monotonic clock. */
  started: number;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Waits until the fleet's nodes are Ready and schedulable, and its pods have started. */
export async function waitForFleet(
  connection: Connection,
  fleet: BuiltFleet,
  options: WaitOptions,
): Promise<Pick<Summary, 'readySeconds' | 'notReady' | 'stopped'>> {
  const expiry = new AbortController();
  const timer = setTimeout(() => {
    expiry.abort();
  }, options.timeoutMs ?? DEFAULT_WAIT_MS);
  const client = { connection, signal: AbortSignal.any([expiry.signal, options.signal ?? []].flat()) };
  const failures: Failure[] = [];
  try {
    for (const [kind, wait] of [
      ['Node', waitForNodes],
      ['Pod', waitForPods],
    ] as const) {
      const names = namesOf(fleet, kind);
      if (names.length === 0) continue;
      const obstacles = await wait(client, fleet, names);
      for (const [cause, alike] of groupBy(obstacles, ([, obstacle]) => obstacle)) {
        failures.push({ kind, cause, count: alike.length, first: alike[0]?.[0] ?? '' });
      }
    }
  } finally {
    clearTimeout(timer);
  }
  if (failures.length === 0) return { readySeconds: round((performance.now() - options.started) / 1000, 3) };
  return {
    notReady: failures,
    stopped: options.signal?.aborted ? INTERRUPTED : 'timed out waiting for the fleet to be ready',
  };
}

/** What keeps each object from being ready, by its name. */
type Obstacles = Map<string, string>;
type Waiting = Client & { signal: AbortSignal };

const ABSENT = 'not seen in the cluster';

async function waitForNodes(client: Waiting, fleet: BuiltFleet, names: string[]): Promise<Obstacles> {
  const wanted = new Set(names);
  const obstacles = new Map(names.map((name) => [name, ABSENT]));
  const done = new AbortController();
  const signal = AbortSignal.any([client.signal, done.signal]);
  await follow(
    { ...client, signal },
    NODES,
    { labelSelector: fleetSelector(fleet.name) },
    new Map<string, [string, string?]>(),
    {
      pick: (node: LiveNode): [string, string?] | undefined =>
        wanted.has(node.metadata.name) ? [node.metadata.name, nodeObstacle(node)] : undefined,
      onChange(now, before) {
        const [name, obstacle] = now ?? [before?.[0] ?? '', ABSENT];
        if (obstacle) obstacles.set(name, obstacle);
        else obstacles.delete(name);
        if (obstacles.size === 0) done.abort();
      },
    },
  );
  return obstacles;
}

export function nodeObstacle(node: LiveNode): string | undefined {
  if (!isReady(node)) return `the Ready condition is ${conditionOf(node, 'Ready') ?? 'missing'}`;
  if (node.spec?.unschedulable) return 'it is cordoned';
  const taint = node.spec?.taints?.find(({ key }) => key === NOT_READY_TAINT || key === UNREACHABLE_TAINT);
  return taint && `still has the taint ${taint.key}`;
}

/** Asks whether any pod is still pending. That costs the server far less than a watch, which sends every pod twice. */
async function waitForPods(client: Waiting, fleet: BuiltFleet, names: string[]): Promise<Obstacles> {
  const groups = fleet.groups.filter(({ kind }) => kind === 'Pod');
  const namespaces = namespacesOf(groups, client.connection.target.namespace);
  const labelSelector = `${fleetSelector(fleet.name)},${GROUP_LABEL} in (${groups.map(({ name }) => name).join(',')})`;
  const pending = { labelSelector, fieldSelector: 'status.phase=Pending' };
  const wanted = new Set(names);

  const anyPending = async (): Promise<boolean | undefined> => {
    const page = await unless(
      [403],
      listPage<HasMetadata>(client, PODS, { ...pending, metadataOnly: true }, 100),
    );
    return page?.items?.some(({ metadata }) => wanted.has(metadata.name));
  };
  const findObstacles = async (): Promise<Obstacles> => {
    const obstacles = new Map(names.map((name) => [name, ABSENT]));
    const started = { labelSelector, fieldSelector: 'status.phase!=Pending', metadataOnly: true };
    const nameOf = ({ metadata }: HasMetadata): string => metadata.name;
    for (const name of await listWherePermitted(client, PODS, started, namespaces, nameOf))
      obstacles.delete(name);
    return obstacles;
  };

  for (;;) {
    const began = performance.now();
    const isOver = client.signal.aborted;
    if (isOver || !(await anyPending())) {
      const obstacles = await findObstacles();
      if (obstacles.size === 0) return obstacles;
      if (isOver) {
        const explain = (pod: LivePod): [string, string] => [
          pod.metadata.name,
          `Pending: ${pendingReason(pod)}`,
        ];
        const reasons = await listWherePermitted(client, PODS, pending, namespaces, explain);
        for (const [name, reason] of reasons) if (obstacles.has(name)) obstacles.set(name, reason);
        return obstacles;
      }
    }
    await pause(Math.min(Math.max(100, 3 * (performance.now() - began)), 1000), client.signal);
  }
}

function namesOf({ groups, shard }: BuiltFleet, kind: string): string[] {
  return groups
    .filter((group) => group.kind === kind)
    .flatMap((group) => Array.from(indexesOf(group, shard), (index) => group.nameAt(index)));
}
