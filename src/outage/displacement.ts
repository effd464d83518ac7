import { conditionOf, isFinished, isReady } from '../api/conditions.js';
import type { LivePod } from '../api/object.js';
import { PODS } from '../api/resource.js';
import { ClusterError } from '../errors.js';
import { pause } from '../kube/client.js';
import type { Connection } from '../kube/connection.js';
import { follow } from '../kube/follow.js';
import { groupBy } from '../maps.js';
import { Latencies } from '../stats/latency.js';
import { round } from '../stats/round.js';
import { describeShortfall, type Summary } from '../write/tally.js';

/** What the failure of some nodes did to their pods. */
export interface Displacement {
  /** Pods that were on the nodes, apart from DaemonSets' and finished ones. */
  displaced: number;
  /** Of those: with a replacement that is running. */
  replaced: number;
  /** With a replacement that the scheduler found no room for. */
  unplaced: number;
  /** With nothing to replace them: bare pods, and StatefulSets', which wait for their node. */
  stranded: number;
  /** Never evicted, and running again since their nodes recovered. */
  returned: number;
  /** None of the above when the wait ended. */
  waiting: number;
  /** From the failure until the replacements ran. */
  seconds: { p50: number; p99: number; all: number };
}

export interface Outage {
  summary: Summary;
  pods?: Displacement;
}

interface SeenPod {
  uid: string;
  /** The uid of the controller that would replace it. */
  owner?: string;
  isOnFailedNode: boolean;
  isRunning: boolean;
  isUnschedulable: boolean;
}

/** The scheduler's first "no" may be overtaken by events, so it has to stand for a while. */
const SETTLE_MS = 3000;

/** Watches the pods of these nodes from before `fail` is called until the cluster has dealt with them. */
export async function observeDisplacement(
  connection: Connection,
  nodes: Set<string>,
  fail: () => Promise<Summary>,
  { timeoutMs, outageMs, signal: interrupt }: { timeoutMs: number; outageMs: number; signal?: AbortSignal },
): Promise<Outage> {
  const stopper = new AbortController();
  const signal = AbortSignal.any([stopper.signal, interrupt ?? []].flat());
  const pods = new Map<string, SeenPod>();
  const latencies = new Latencies();
  /** The pods from before the failure, and the replacements that have been counted. */
  let known: Set<string> | undefined;
  let owed = new Map<string, number>();
  let displaced: SeenPod[] = [];
  let [failedAt, lastChange, replaced] = [0, 0, 0];

  const following = follow({ connection, signal }, PODS, {}, pods, {
    pick: (pod: LivePod) => see(pod, nodes),
    onChange(pod) {
      const debt = owed.get(pod?.owner ?? '');
      if (!pod?.owner || !debt || known?.has(pod.uid)) return;
      lastChange = performance.now();
      if (!pod.isRunning) return;
      known?.add(pod.uid);
      owed.set(pod.owner, debt - 1);
      latencies.record(lastChange - failedAt);
      replaced++;
    },
    onSynced() {
      if (known) return;
      known = new Set([...pods.values()].map(({ uid }) => uid));
      displaced = [...pods.values()].filter(({ isOnFailedNode }) => isOnFailedNode);
      const owned = groupBy(
        displaced.filter(({ owner }) => owner),
        ({ owner = '' }) => owner,
      );
      owed = new Map([...owned].map(([owner, own]) => [owner, own.length]));
    },
  });

  const report = (): Displacement => {
    const displacedUids = new Set(displaced.map(({ uid }) => uid));
    const refused = groupBy(
      [...pods.values()].filter(({ uid, isUnschedulable }) => isUnschedulable && !known?.has(uid)),
      ({ owner = '' }) => owner,
    );
    const unplaced = [...owed].reduce(
      (sum, [owner, debt]) => sum + Math.min(debt, refused.get(owner)?.length ?? 0),
      0,
    );
    const stranded = displaced.filter(({ owner }) => !owner).length;
    const isBack = ({ uid, owner, isRunning }: SeenPod): boolean =>
      owner !== undefined && isRunning && displacedUids.has(uid);
    const returned = performance.now() - failedAt > outageMs ? [...pods.values()].filter(isBack).length : 0;
    const { p50, p99, max } = latencies.percentiles();
    const seconds = { p50: round(p50 / 1000), p99: round(p99 / 1000), all: round(max / 1000) };
    return {
      displaced: displaced.length,
      replaced,
      unplaced,
      stranded,
      returned,
      waiting: Math.max(0, displaced.length - replaced - unplaced - stranded - returned),
      seconds,
    };
  };

  const observe = async (): Promise<Outage> => {
    while (!known && !signal.aborted) await pause(20, signal);
    failedAt = performance.now();
    if (!known) throw new ClusterError('stopped before any node was failed');
    const summary = await fail();
    if (describeShortfall(summary) !== undefined) return { summary };
    for (;;) {
      const [state, now] = [report(), performance.now()];
      const isSettled = state.waiting === 0 && (state.unplaced === 0 || now - lastChange > SETTLE_MS);
      if (isSettled || now - failedAt > timeoutMs || signal.aborted) return { summary, pods: state };
      await pause(200, signal);
    }
  };

  const stop = (): void => stopper.abort();
  const [, outage] = await Promise.all([following.finally(stop), observe().finally(stop)]);
  return outage;
}

function see(pod: LivePod, nodes: Set<string>): SeenPod | undefined {
  const { uid, ownerReferences, deletionTimestamp } = pod.metadata;
  const controller = ownerReferences?.find((reference) => reference.controller);
  if (controller?.kind === 'DaemonSet' || deletionTimestamp) return undefined;
  return {
    uid,
    owner: controller?.kind === 'StatefulSet' ? undefined : controller?.uid,
    isOnFailedNode: nodes.has(pod.spec?.nodeName ?? '') && !isFinished(pod),
    isRunning: isReady(pod) || isFinished(pod),
    isUnschedulable: conditionOf(pod, 'PodScheduled') === 'False',
  };
}
