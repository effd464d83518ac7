// Drains that are asked for by themselves, and not as steps of a scenario.
import prettyMs from 'pretty-ms';
import { PODS } from '../api/resource.js';
import { ClusterError, expected, InputError, INTERRUPTED } from '../errors.js';
import { fleetOf } from '../fleet/labels.js';
import { type Connect, Connection } from '../kube/http/connection.js';
import { ClusterSnapshot } from '../observe/cluster-snapshot.js';
import { observe, type Until } from '../observe/observe.js';
import { withTasks } from '../tasks.js';
import { describeFailure, describeShortfall, type Summary } from '../write/engine/tally.js';
import type { WriteOptions } from '../write/engine/writer.js';
import { groupObstacles } from '../write/wait.js';
import { type FleetNode, keepEvicting, obstacleToDrain, podsToEvict, setCordon } from './drain.js';
import { checkSelection, type Selection, selectNodes } from './selection.js';

interface DrainOptions extends Omit<Selection, 'allFleets'>, WriteOptions {
  /** How long the pods may take to go. Default: ten minutes. */
  timeoutMs?: number;
}

/** The outcome of draining nodes. `updated` counts those that were cordoned. */
export interface DrainSummary extends Summary {
  /** The names of the nodes that were chosen. */
  nodes: string[];
  /** The number of pods that were evicted. */
  evicted: number;
}

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

/** Cordons nodes of a fleet, and evicts their pods until none is left. */
export async function drainFakeNodes(connect: Connect, options: DrainOptions): Promise<DrainSummary> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  checkSelection(options, 'drain');
  return connect(async (connection) => {
    const cordoned = await cordonChosen(connection, options, 'drain');
    if (describeShortfall(cordoned) !== undefined) return { ...cordoned, evicted: 0 };
    const snapshot = new ClusterSnapshot();
    const podsLeft = podsToEvict(
      snapshot,
      cordoned.nodes.map((name) => ({ name })),
    );
    let evicted = 0;
    const evictAll = (until: Until, watching: AbortSignal): Promise<boolean> =>
      withTasks(watching, ({ signal: evicting, start }) => {
        start(
          keepEvicting(connection, podsLeft, { ...options, signal: evicting, onEvicted: () => evicted++ }),
        );
        return until(() => podsLeft().length === 0, timeoutMs, evicting);
      });

    const view = { subjects: [{ resource: PODS }] };
    const stopped = await observe({ connection, signal }, view, [snapshot], async (until, _, watching) => {
      if (await evictAll(until, watching)) return undefined;
      const causes = groupObstacles(podsLeft().map(obstacleToDrain)).map((each) =>
        describeFailure(each, 'held it up'),
      );
      return [`the drain timed out after ${prettyMs(timeoutMs)}`, ...causes].join('; ');
    }).catch((error: unknown) => expected(error, ClusterError).message);
    return {
      ...cordoned,
      evicted,
      ...(stopped !== undefined && { stopped: signal?.aborted ? INTERRUPTED : stopped }),
    };
  });
}

export async function uncordonFakeNodes(
  connect: Connect,
  options: Omit<DrainOptions, 'timeoutMs'>,
): Promise<Omit<DrainSummary, 'evicted'>> {
  checkSelection(options, 'uncordon');
  return connect((connection) => cordonChosen(connection, options, 'uncordon'));
}

async function cordonChosen(
  connection: Connection,
  options: DrainOptions,
  purpose: 'drain' | 'uncordon',
): Promise<Omit<DrainSummary, 'evicted'>> {
  const chosen = await selectNodes({ connection, signal: options.signal }, options, purpose);
  const nodes = chosen.map(({ metadata }): FleetNode => {
    const fleet = fleetOf(metadata);
    if (fleet === undefined)
      throw new InputError(`the node ${metadata.name} was made by kwok, and belongs to no fleet`);
    return { name: metadata.name, fleet };
  });
  const summary = await setCordon(connection, nodes, purpose === 'drain', options);
  return { ...summary, nodes: nodes.map(({ name }) => name).sort() };
}
