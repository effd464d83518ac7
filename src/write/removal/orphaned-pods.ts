import { exceeds, RESOURCES } from '../../api/requests.js';
import { NODES, PODS } from '../../api/resource.js';
import { fleetSelector } from '../../fleet/labels.js';
import type { Client } from '../../kube/http/client.js';
import { plural } from '../../message.js';
import { type ClusterSnapshot, takeSnapshot } from '../../observe/cluster-snapshot.js';

/** What a change of nodes did to the pods on them. */
export interface OrphanedPodReport {
  /** The keys of the pods that are still bound to deleted nodes. */
  orphans: string[];
  warnings: string[];
}

export interface NodeChanges {
  deleted: Set<string>;
  updated: Set<string>;
}

/** Finds the pods that a change of nodes has orphaned or overloaded. Undefined if no node changed, or pods cannot be listed. */
export async function findOrphanedPods(
  client: Client,
  fleet: string,
  changes: NodeChanges,
): Promise<OrphanedPodReport | undefined> {
  if (changes.deleted.size + changes.updated.size === 0) return undefined;
  const nodes = changes.updated.size > 0 ? [{ resource: NODES, labelSelector: fleetSelector(fleet) }] : [];
  const snapshot = await takeSnapshot(client, { subjects: [...nodes, { resource: PODS }] });
  if (!snapshot) return undefined;

  const orphans = [...snapshot.pods]
    .filter(([, { nodeName = '' }]) => changes.deleted.has(nodeName))
    .map(([key]) => key);
  const warnings = describeOverload(snapshot, changes.updated);
  if (orphans.length > 0)
    warnings.push(
      `${plural(orphans.length, 'pod')} that fake-nodes did not create itself, such as those of Deployments, had been bound to the deleted nodes. The cluster's garbage collector removes them within about a minute`,
    );
  return { orphans, warnings };
}

function describeOverload(snapshot: ClusterSnapshot, updated: Set<string>): string[] {
  const loads = snapshot.loads().filter(({ name }) => updated.has(name));
  return RESOURCES.flatMap((resource) => {
    const over = loads.filter(({ allocatable, requested }) =>
      exceeds(requested[resource], allocatable[resource]),
    );
    const [first] = over;
    if (!first) return [];
    const share = first.requested[resource] / first.allocatable[resource];
    const load = Number.isFinite(share) ? `at ${Math.round(100 * share)}%` : 'with none';
    return `the pods on ${plural(over.length, 'node')} now request more ${resource} than is allocatable, such as ${first.name} ${load}. They go on running: delete them to have them scheduled anew`;
  });
}
