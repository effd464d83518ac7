import { freemem, totalmem } from 'node:os';
import { NODES, PODS } from '../../api/resource.js';
import { componentsOf } from '../../cluster/overview.js';
import { localClusterAt, type ClusterState } from '../../cluster/state.js';
import { atTheirLargest } from '../../fleet/fleet.js';
import type { CheckedGroup } from '../../fleet/group.js';
import { fleetSelector, GROUP_LABEL } from '../../fleet/labels.js';
import { discoverVersion } from '../../kube/discovery.js';
import type { Client } from '../../kube/http/client.js';
import { list, countObjects } from '../../kube/list.js';
import { MiB } from '../../limits.js';
import { fieldsOf } from '../../maps.js';
import { plural } from '../../message.js';
import { residentBytesOf } from '../../processes.js';
import { ForeignObjects } from './foreign.js';
import { PlannedObjects, type Finding } from './planned.js';

/**
 * Fitted to the resident memory of all processes of a local cluster, with built-in Nodes and Pods. Five of them hold each
 * object, and their garbage collectors want as much room again. The controller manager holds each node twice.
 */
const COST = { cluster: 600 * MiB, node: 84 * 1024, other: 56 * 1024, perByte: 10 };
/** The size of a built-in Node or Pod, which stands for that of the objects that a cluster has already. */
const USUAL_BYTES = 1200;

/** Some objects that are alike. */
export interface Addition {
  kind: string;
  count: number;
  /** The size of one, as JSON. */
  bytes: number;
}

/** Finds a fleet that would make a local cluster outgrow the machine's free memory, upon which the system would kill its processes. */
export async function findMemoryShortage(
  planned: PlannedObjects,
  { client }: ForeignObjects,
  fleet: string,
): Promise<Finding[]> {
  const cluster = localClusterAt(client.connection.target);
  const groups = atTheirLargest(planned.groups(() => true));
  const free = freeMemory();
  if (!cluster || memoryFor(groups.flatMap(additionsOf)) <= free) return [];

  const additions: Addition[] = [];
  for (const group of groups) {
    const count = Math.max(0, group.count - (await countMembers(client, group, fleet)));
    additions.push(...additionsOf({ ...group, count }));
  }
  const [needed, available] = [memoryFor(additions), free + (await spareMemoryOf(cluster, client))];
  if (needed <= available) return [];
  const gibibytes = (bytes: number): string => `${(bytes / MiB / 1024).toFixed(1)} GiB`;
  return [
    {
      problem: `this machine has ${gibibytes(available)} of memory free, and the local cluster would need about ${gibibytes(needed)} more for these`,
      objects: additions.flatMap(({ kind, count }) => (count > 0 ? plural(count, kind) : [])),
    },
  ];
}

/** The memory that these objects add to a local cluster. */
export function memoryFor(additions: Addition[]): number {
  return additions.reduce(
    (sum, { kind, count, bytes }) =>
      sum + count * ((kind === 'Node' ? COST.node : COST.other) + COST.perByte * bytes),
    0,
  );
}

/** The objects of a group, and the pods that they make if they are workloads with a number of replicas. */
export function additionsOf({ kind, count, objectAt }: CheckedGroup): Addition[] {
  const sample = objectAt(0);
  const { replicas, template } = fieldsOf(sample.spec);
  const own = { kind, count, bytes: JSON.stringify(sample).length };
  return typeof replicas === 'number' && template
    ? [own, { kind: 'Pod', count: count * replicas, bytes: JSON.stringify(template).length }]
    : [own];
}

/** How many objects of a group exist already. */
async function countMembers(
  client: Client,
  { name, apiVersion, kind }: CheckedGroup,
  fleet: string,
): Promise<number> {
  const resource = (await discoverVersion(client, apiVersion)).find((served) => served.kind === kind);
  const query = {
    labelSelector: `${fleetSelector(fleet)},${GROUP_LABEL}=${name}`,
    metadataOnly: true,
    fromCache: true,
  };
  return resource ? (await list(client, resource, query, () => true)).length : 0;
}

/** What the cluster's processes hold beyond the needs of their objects. After a deletion they keep it for minutes, and use it again. */
async function spareMemoryOf(cluster: ClusterState, client: Client): Promise<number> {
  const held = componentsOf(cluster).reduce((sum, { pid }) => sum + (pid ? residentBytesOf(pid) : 0), 0);
  const present = await Promise.all(
    [NODES, PODS].map(async (resource) => ({
      kind: resource.kind,
      count: await countObjects(client, resource),
      bytes: USUAL_BYTES,
    })),
  );
  return Math.max(0, held - COST.cluster - memoryFor(present));
}

/** What programs can still take, within a container's limit. Only Linux counts the caches that it would give up, so elsewhere it is all memory. */
function freeMemory(): number {
  return Math.min(
    process.platform === 'linux' ? freemem() : totalmem(),
    process.constrainedMemory() || Infinity,
  );
}
