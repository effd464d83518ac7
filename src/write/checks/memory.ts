import { readFileSync } from 'node:fs';
import { freemem, totalmem } from 'node:os';
import type { Live } from '../../api/object.js';
import { NODES, PODS } from '../../api/resource.js';
import { componentsOf } from '../../cluster/overview.js';
import { type ClusterState, simulatedClusterAt } from '../../cluster/state.js';
import { tryOr } from '../../errors.js';
import { atTheirLargest } from '../../fleet/fleet.js';
import type { CheckedGroup } from '../../fleet/group.js';
import { fleetSelector, GROUP_LABEL } from '../../fleet/labels.js';
import { discoverKind } from '../../kube/discovery.js';
import type { Client } from '../../kube/http/client.js';
import { countObjects, list } from '../../kube/list.js';
import { MiB } from '../../limits.js';
import { fieldsOf } from '../../maps.js';
import { plural } from '../../message.js';
import { residentBytesOf } from '../../processes.js';
import { ForeignObjects } from './foreign.js';
import { type Finding, PlannedObjects } from './planned.js';

/**
 * Fitted to the resident memory of all processes of a local cluster, with built-in Nodes and Pods. Five of them hold each
 * object, and their garbage collectors want as much room again. The controller manager holds each node twice.
 */
const COST = { cluster: 600 * MiB, node: 84 * 1024, other: 56 * 1024, perByte: 10 };
/** A pod that is filled to a `size` has many small fields, each with its managed field. It costs as much as plain JSON of twice that size. */
const FILLED_POD_WEIGHT = 2;
/** The size of a built-in Node or Pod, which stands for that of the objects that a cluster has already. */
const USUAL_BYTES = 1200;
const SAMPLED_WORKLOADS = 1000;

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
  const cluster = simulatedClusterAt(client.connection.target);
  const groups = atTheirLargest(planned.groups(() => true));
  const free = freeMemory();
  if (!cluster || memoryFor(groups.flatMap(additionsOf)) <= free) return [];

  const additions: Addition[] = [];
  for (const group of groups) {
    const [own, pods] = additionsOf(group);
    const replicas = await replicasOfMembers(client, group, fleet, pods !== undefined);
    const less = (addition: Addition | undefined, present: number): Addition[] =>
      addition ? [{ ...addition, count: Math.max(0, addition.count - present) }] : [];
    additions.push(
      ...less(own, replicas.length),
      ...less(
        pods,
        replicas.reduce((sum, each) => sum + each, 0),
      ),
    );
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
export function additionsOf({ kind, count, podBytes = 0, objectAt }: CheckedGroup): Addition[] {
  const sample = objectAt(0);
  const { replicas, template } = fieldsOf(sample.spec);
  const own = { kind, count, bytes: Math.max(JSON.stringify(sample).length, FILLED_POD_WEIGHT * podBytes) };
  return typeof replicas === 'number' && template
    ? [
        own,
        {
          kind: 'Pod',
          count: Math.round(count * meanReplicas(count, objectAt)),
          bytes: JSON.stringify(template).length,
        },
      ]
    : [own];
}

/** Workloads may differ much in size, so the mean is taken over many. */
function meanReplicas(count: number, objectAt: CheckedGroup['objectAt']): number {
  const sampled = Math.min(count, SAMPLED_WORKLOADS);
  let sum = 0;
  for (let index = 0; index < sampled; index++) sum += Number(fieldsOf(objectAt(index).spec).replicas ?? 1);
  return sum / Math.max(sampled, 1);
}

/** The number of replicas of each object of a group that exists already. It is 0 for one that is no workload. */
async function replicasOfMembers(
  client: Client,
  group: CheckedGroup,
  fleet: string,
  isWorkload: boolean,
): Promise<number[]> {
  const resource = await discoverKind(client, group);
  const query = {
    labelSelector: `${fleetSelector(fleet)},${GROUP_LABEL}=${group.name}`,
    metadataOnly: !isWorkload,
    fromCache: true,
  };
  return resource
    ? list(client, resource, query, ({ spec }: Live) => Number(fieldsOf(spec).replicas ?? 0))
    : [];
}

/** What the cluster's processes hold beyond the needs of their objects. After a deletion they keep it for minutes, and use it again. */
async function spareMemoryOf(cluster: ClusterState, client: Client): Promise<number> {
  const held = componentsOf(cluster).reduce((sum, { pid }) => sum + (pid ? residentBytesOf(pid) : 0), 0);
  const present = await Promise.all(
    [NODES, PODS].map(async (resource) => ({
      kind: resource.kind,
      count: (await countObjects(client, resource)) ?? 0,
      bytes: USUAL_BYTES,
    })),
  );
  return Math.max(0, held - COST.cluster - memoryFor(present));
}

/** What programs can still take, within a container's limit. Only Linux counts the caches that it would give up, so elsewhere it is all memory. */
function freeMemory(): number {
  // A container sees its own cgroup at the root. What its programs hold there, the system cannot take back.
  const statistics = ['memory.stat', 'memory/memory.stat'].map((file) =>
    tryOr('', () => readFileSync(`/sys/fs/cgroup/${file}`, 'utf8')),
  );
  const held = Number(/^(?:anon|total_rss) (\d+)$/m.exec(statistics.join('\n'))?.[1] ?? 0);
  return Math.min(
    process.platform === 'linux' ? freemem() : totalmem(),
    Math.max(0, (process.constrainedMemory() || Infinity) - held),
  );
}
