import { ClusterError } from '../errors.js';
import { HOSTNAME_LABEL } from '../fleet/labels.js';
import { groupBy } from '../maps.js';
import { isUnschedulableMessage } from './scheduling-results.js';
import { asDead, type TrialNode } from './supply.js';
import type {
  AdmittedShape,
  BoundPod,
  TrialCluster,
  TrialPod,
  TrialResult,
  UnschedulablePod,
} from './trial-cluster.js';

/** Packs the pods onto these nodes, from empty. */
export async function runTrial(
  cluster: TrialCluster,
  pods: TrialPod[],
  hosts: TrialNode[],
): Promise<TrialResult> {
  await cluster.clear();
  await cluster.add(hosts);
  return place(cluster, pods);
}

/** Takes one zone of a filled cluster down, and offers its pods again in the order that `arrange` gives. Returns those that found no place. */
export async function runOutageTrial(
  cluster: TrialCluster,
  { hosts, placed, zone }: { hosts: TrialNode[]; placed: BoundPod[]; zone: string },
  arrange: (pods: TrialPod[]) => TrialPod[],
): Promise<UnschedulablePod[]> {
  const dead = new Set(hosts.filter((host) => host.zone === zone).map(({ node }) => node.metadata.name));
  const evicted = placed.filter(({ node }) => dead.has(node));
  if (evicted.length === 0) return [];
  await cluster.clear();
  await cluster.add(
    hosts.map((host) => (host.zone === zone ? asDead(host) : host)),
    placed.filter(({ node }) => !dead.has(node)),
    evicted,
  );
  // Room is kept even for a pod whose volumes cannot follow it.
  const moving = evicted.map(({ id, shape, labels, size }) => ({ id, shape, labels, size }));
  return (await place(cluster, arrange(moving))).refused;
}

async function place(cluster: TrialCluster, pods: TrialPod[]): Promise<TrialResult> {
  const [placed, lost]: [BoundPod[], UnschedulablePod[]] = [[], []];
  // A refusal is final once no pod has been bound since, or where no other pod could help.
  for (let waiting = pods; ;) {
    const { placed: bound, refused } = await cluster.schedule(waiting);
    for (const boundPod of bound) placed.push(boundPod);
    const mayYetFit = ({ shape, reason }: UnschedulablePod): boolean =>
      !isUnschedulableMessage(reason) || needsOthers(shape);
    const again = refused.length < waiting.length ? refused.filter(mayYetFit) : [];
    const error =
      again.length === 0 ? refused.find(({ reason }) => !isUnschedulableMessage(reason)) : undefined;
    if (error)
      throw new ClusterError(`the scheduler failed on a pod of ${error.shape.owner}: ${error.reason}`);
    if (again.length === 0) return { placed, refused: [...lost, ...refused] };
    for (const pod of refused) if (!mayYetFit(pod)) lost.push(pod);
    waiting = again;
  }
}

/** Tries a trial's refused pods on these empty nodes too. Returns them with the new reasons if not one of them fits. */
export async function refusedOnEmptyNodes(
  cluster: TrialCluster,
  refused: UnschedulablePod[],
  emptyNodes: TrialNode[],
): Promise<UnschedulablePod[] | undefined> {
  const shapeOf = ({ shape, zone = '' }: TrialPod): string => `${shape.id} ${zone}`;
  const oneOfEach = [...groupBy(refused, shapeOf).values()].map(([first]) => first);
  await cluster.add(emptyNodes);
  const reasons = new Map(
    (await cluster.schedule(oneOfEach)).refused.map((pod) => [shapeOf(pod), pod.reason]),
  );
  return reasons.size < oneOfEach.length
    ? undefined
    : refused.map((pod) => ({ ...pod, reason: reasons.get(shapeOf(pod)) ?? '' }));
}

/** Whether a pod must share a node with another. An empty node is of no use to it, but more nodes leave more room beside its partner. */
export function needsPartnerOnNode({ admitted }: AdmittedShape): boolean {
  const terms = admitted.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.some(({ topologyKey }) => topologyKey === HOSTNAME_LABEL);
}

function needsOthers({ admitted: { affinity, topologySpreadConstraints = [] } }: AdmittedShape): boolean {
  return (
    affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution !== undefined ||
    topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
  );
}
