import { PODS, WORKLOADS } from '../api/resource.js';
import { withDeadline } from '../clock.js';
import type { Component } from '../cluster/components/components.js';
import { type ComponentTrouble, describeComponentTrouble } from '../cluster/health.js';
import { describeMissingAddon, findMissingAddons } from '../cluster/missing-addons.js';
import { settingsInEffect } from '../cluster/settings.js';
import { arePodsStaged } from '../cluster/staged-pods.js';
import { clusterCommand, simulatedClusterAt } from '../cluster/state.js';
import { ClusterError, expected, INTERRUPTED } from '../errors.js';
import type { BuiltFleet } from '../fleet/fleet.js';
import { KWOK_KEY } from '../fleet/labels.js';
import { withoutRetries } from '../kube/http/client.js';
import type { Connection } from '../kube/http/connection.js';
import { groupBy } from '../maps.js';
import { formatCount, type Warn } from '../message.js';
import { takeSnapshot } from '../observe/cluster-snapshot.js';
import { withCreateFailures } from '../observe/create-failures.js';
import { awaitedOf, viewOfFleet } from '../observe/fleet-view.js';
import { mayLag, observe, untilSettled } from '../observe/observe.js';
import { type Obstacle, OrphanedPods, Readiness } from '../observe/readiness.js';
import { round } from '../stats/numbers.js';
import { type Failure, firstOf, type Summary } from './engine/tally.js';
import { waitUntilKeepingUp } from './keeping-up.js';
import { waitForSlices } from './removal/resource-slices.js';

export const DEFAULT_WAIT_MS = 5 * 60_000;

/** How soon a wait hints at a missing flag, so that the user need not wait for the time-out. */
const HINT_MS = 5000;

/** How often a line of progress is renewed. */
export const STATUS_MS = 250;

export interface WaitOptions {
  /** What `readySeconds` counts from, on the monotonic clock. */
  started: number;
  /** The components of a local cluster that ran before the writing. One that has died since fails the wait. */
  alive: Component[];
  /** The keys of pods whose nodes were just deleted. */
  orphans?: string[];
  /** Whether the API server's cache is known to show all that was written. */
  isCacheCurrent?: boolean;
  /** Gets a line that says how far the wait is, a few times a second. */
  onStatus?: (line: string) => void;
  timeoutMs?: number;
  signal?: AbortSignal;
  onWarning?: Warn;
}

/** Waits until the fleet is ready. Whatever ends the wait, the result says so: it throws no error of the cluster's. */
export async function waitForFleet(
  connection: Connection,
  fleet: BuiltFleet,
  {
    started,
    orphans: keys = [],
    timeoutMs = DEFAULT_WAIT_MS,
    signal: interrupt,
    onWarning,
    ...options
  }: WaitOptions,
): Promise<Pick<Summary, 'readySeconds' | 'notReady' | 'stopped'>> {
  const { namespace } = connection.target;
  const unknown = (error: unknown): Pick<Summary, 'stopped'> => {
    const cause = `cannot tell whether the fleet is ready: ${expected(error, ClusterError).message}`;
    return { stopped: interrupt?.aborted ? INTERRUPTED : cause };
  };
  const own = await viewOfFleet({ connection, signal: interrupt }, fleet).catch(unknown);
  if (!('subjects' in own)) return own;
  const readiness = new Readiness(awaitedOf(fleet, own, namespace));
  const { subjects, tracked, namespaces = [] } = own;
  const hasWorkloads = subjects.some(({ resource }) => WORKLOADS.includes(resource));
  const orphanKeys = hasWorkloads
    ? keys.filter((key) => namespaces.includes(key.slice(0, key.indexOf('/'))))
    : [];
  const orphans = new OrphanedPods(orphanKeys);
  const withAllPods = [...subjects.filter(({ resource }) => resource !== PODS), { resource: PODS }];
  const view = {
    subjects: orphanKeys.length > 0 ? withAllPods : subjects,
    tracked,
    namespaces,
    mayPoll: true,
    fromCache: options.isCacheCurrent,
  };
  const isOver = (): boolean => readiness.isDecided && orphans.areGone;
  const hint = hintsFor(connection, fleet, onWarning);
  const hintTimer = setTimeout(() => void hint(true), HINT_MS);

  let troubles: ComponentTrouble[] = [];
  let hasListed = false;
  const statusTimer = setInterval(
    () => options.onStatus?.(describeWait(hasListed && readiness, troubles)),
    STATUS_MS,
  );
  let isDecided: boolean;
  let withoutDevices: Obstacle[] = [];
  try {
    isDecided = await withDeadline(timeoutMs, interrupt, (signal) =>
      observe({ connection, signal }, view, [readiness, orphans], async (until) => {
        hasListed = true;
        readiness.excuseExpired();
        const isSettled = await untilSettled(until, isOver, orphanKeys.length > 0 || mayLag(view));
        if (!isSettled || readiness.obstacles.length > 0) return isSettled;
        withoutDevices = await waitForSlices({ connection, signal }, fleet);
        if (withoutDevices.length > 0) return false;
        await waitUntilKeepingUp({ connection, signal }, fleet, options.alive, (found) => (troubles = found));
        return troubles.length === 0 && until(isOver);
      }),
    );
  } catch (error) {
    return unknown(error);
  } finally {
    clearTimeout(hintTimer);
    clearInterval(statusTimer);
    options.onStatus?.('');
  }

  for (const key of readiness.idleDaemonSets)
    onWarning?.(`the DaemonSet ${key} schedules no pod on any node. Does it tolerate the taint ${KWOK_KEY}?`);
  const obstacles = [...readiness.obstacles, ...orphans.obstacles, ...withoutDevices];
  const readySeconds = round((performance.now() - started) / 1000, 3);
  const isPlain = fleet.groups.every(({ kind }) => kind === 'Node' || kind === 'Pod');
  if (!interrupt?.aborted && (obstacles.length > 0 || !isPlain)) await hint(obstacles.length > 0);
  if (isDecided && obstacles.length === 0) return { readySeconds };
  const stopped =
    troubles.length > 0
      ? `the cluster does not keep up with the fleet: ${troubles.map(describeComponentTrouble).join('; ')}`
      : isDecided
        ? 'the fleet will not be ready'
        : 'timed out waiting for the fleet to be ready';
  if (interrupt?.aborted) return { notReady: groupObstacles(obstacles), stopped: INTERRUPTED };
  const pods = await pendingPodsOf(connection, obstacles, namespaces);
  return {
    notReady: groupObstacles([...(await withCreateFailures(connection, obstacles)), ...pods]),
    stopped,
  };
}

function describeWait(readiness: Readiness | false, [trouble]: ComponentTrouble[]): string {
  if (!readiness) return 'Waiting: listing the fleet';
  const { ready, total } = readiness.progress;
  return `Waiting: ${formatCount(ready)} of ${formatCount(total)} ready${trouble ? `, but ${describeComponentTrouble(trouble)}` : ''}`;
}

/** Why the pods of the workloads among these obstacles are not ready. Controllers name a pod after its workload. */
async function pendingPodsOf(
  connection: Connection,
  obstacles: Obstacle[],
  namespaces?: string[],
): Promise<Obstacle[]> {
  const workloads = new Set(
    obstacles.filter(({ kind }) => kind !== 'Node' && kind !== 'Pod').map(({ key }) => key),
  );
  if (workloads.size === 0) return [];
  const snapshot = await takeSnapshot(withoutRetries(connection), {
    subjects: [{ resource: PODS }],
    namespaces,
  });
  return [...(snapshot?.pods ?? [])].flatMap(([key, { owner, obstacle: cause }]) => {
    const isTheirs = [1, 2].some((suffixes) => workloads.has(key.split('-').slice(0, -suffixes).join('-')));
    return owner && isTheirs && cause ? { kind: 'Pod', key, cause } : [];
  });
}

export function groupObstacles(obstacles: Obstacle[]): Failure[] {
  return [...groupBy(obstacles, ({ kind, cause }) => `${kind} ${cause}`).values()].map((alike) => {
    const [{ kind, cause, key }] = alike;
    const [name = '', namespace] = key.split('/').reverse();
    return { kind, cause, count: alike.length, ...firstOf(name, namespace) };
  });
}

/** Returns a function that warns, once each, of what may hold a wait up. `isHeldUp` says whether the wait is known to be stuck. */
function hintsFor(
  connection: Connection,
  { groups }: BuiltFleet,
  onWarning: Warn | undefined,
): (isHeldUp: boolean) => Promise<void> {
  const said = new Set<string>();
  const say = (topic: string, hint: string): void => {
    if (!said.has(topic)) onWarning?.(hint);
    said.add(topic);
  };
  return async (isHeldUp) => {
    if (!onWarning) return;
    for (const want of await findMissingAddons({ connection })) say(want.with, describeMissingAddon(want));
    const cluster =
      isHeldUp && groups.some(({ kind }) => kind !== 'Node') && simulatedClusterAt(connection.target);
    // A hint is not worth a failure.
    if (cluster && (await arePodsStaged({ connection }, settingsInEffect(cluster)).catch(() => false)))
      say(
        'stages',
        `Stages control the lifecycle of pods here. If a Stage fails or none matches, "${clusterCommand('logs run', cluster.name)}" says so`,
      );
  };
}
