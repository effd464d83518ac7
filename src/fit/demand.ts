import type { V1PodSpec } from '@kubernetes/client-node';
import { keyOf, type KubeObject, type TextMap, type Wire } from '../api/object.js';
import { tolerates, UNREACHABLE_TAINT } from '../api/placement.js';
import {
  DAEMON_SETS,
  LIMIT_RANGES,
  NAMESPACES,
  POD_TEMPLATES,
  PODS,
  PRIORITY_CLASSES,
  type Resource,
  RUNTIME_CLASSES,
  STATEFUL_SETS,
  typeMeta,
  workloadId,
} from '../api/resource.js';
import { at, InputError } from '../errors.js';
import { type ClonedNeeds, readNeeds } from '../fleet/cloned-needs.js';
import { type BuiltFleet, members } from '../fleet/fleet.js';
import { MANIFEST_GROUP } from '../fleet/manifests/manifest-groups.js';
import type { Draft } from '../fleet/ownership.js';
import { changePodTemplates } from '../fleet/pod-specs.js';
import { LIMITS } from '../limits.js';
import { entryOf, type Fields, fieldsOf, itemsOf, omit } from '../maps.js';
import { formatCount, message, option, quote, type Warn } from '../message.js';
import { diskCounterFor, refuseVolumeTopology, requestingVolumes, VOLUME_RESOURCE } from './volumes.js';
import { isOf, minReplicasIn, podsOf } from './workload-pods.js';

/** Pods of one owner that differ at most in their labels and the zones of their volumes. */
export interface PodShape {
  /** `Deployment shop/web`. */
  owner: string;
  namespace: string;
  spec: Wire<V1PodSpec>;
  /** The pods of this shape. A DaemonSet has one entry. */
  pods: { labels: TextMap; zone?: string }[];
  isDaemon: boolean;
  /** Whether their controller is of a kind whose pods the scheduler spreads by default. */
  isSpread: boolean;
  /** Why Kubernetes does not move these pods off a dead node by itself, if it does not. */
  stranding?: string;
}

/** All that a fleet asks of its nodes. */
export interface PodDemand {
  shapes: PodShape[];
  /** What must be there before the pods, because the API server completes them from it. */
  context: [Resource, KubeObject][];
}

export interface DemandOptions {
  /** The scheduler names that the trial cluster has profiles for. */
  schedulers: string[];
  /** The zones of the nodes. */
  zones: string[];
  onWarning: Warn;
}

const CONTEXT = [NAMESPACES, PRIORITY_CLASSES, RUNTIME_CLASSES, LIMIT_RANGES];
const SPREAD_KINDS = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'];

/** The pods that the fleet's controllers would make. What could need more nodes than a trial shows is refused. */
export function demandOf(fleet: BuiltFleet, { schedulers, zones, onWarning }: DemandOptions): PodDemand {
  const groups = fleet.groups.filter(({ kind }) => kind !== 'Node');
  const others = [
    ...fleet.givenPrerequisites,
    ...groups.flatMap((group) => (group.kind === PODS.kind ? [] : [...members(group)])),
  ];
  const [minReplicas, disksOf] = [minReplicasIn(others), diskCounterFor(others)];
  const shapes = new Map<string, PodShape>();
  let total = 0;

  for (const group of groups) {
    for (const object of members(group)) {
      const { namespace = 'default', name } = object.metadata;
      const isOfGroup = object.kind === PODS.kind && group.name !== MANIFEST_GROUP;
      const owner = isOfGroup ? `group "${group.name}"` : workloadId(object.kind, keyOf({ namespace, name }));
      const made = podsOf(object, minReplicas.get(owner));
      if (!made && hasPodTemplate(object))
        throw new InputError(
          `fit cannot tell how many pods ${owner} makes. Put a Deployment or a Job with the same pods in its place`,
        );
      if (!made?.count) continue;
      if ((total += made.count) > LIMITS.fitPods)
        throw new InputError(`fit takes at most ${formatCount(LIMITS.fitPods)} pods`);

      const given = fieldsOf(made.template.spec);
      const needs = at(owner, () =>
        readNeeds(fieldsOf(made.template.metadata).annotations as TextMap | undefined),
      );
      requireCountable(owner, given, needs, schedulers);
      const disks = at(owner, () => disksOf(object, given, made.count)) + (needs.volumes ?? 0);
      const spec = placeable(given, disks, schedulers);
      const { pods } = entryOf(shapes, JSON.stringify([owner, namespace, spec, needs.zones]), () => ({
        ...{ owner, namespace, spec, pods: [] },
        isDaemon: object.kind === DAEMON_SETS.kind,
        isSpread: SPREAD_KINDS.includes(object.kind),
        stranding: strandingOf(object.kind, spec, disks),
      }));
      for (let index = 0; index < made.count; index++) {
        const zone = zoneAt(pods.length, needs.zones);
        pods.push({
          labels: made.labelsAt(index),
          ...(zone !== undefined && zones.includes(zone) && { zone }),
        });
      }
    }
  }

  const all = [...shapes.values()];
  if (all.every(({ isDaemon }) => isDaemon))
    throw new InputError(
      'there are no pods to fit. Give the fleet pods or manifests, as "fake-nodes clone --workloads" does',
    );
  if (all.some(({ spec }) => spec.containers[0]?.resources?.requests?.[VOLUME_RESOURCE]))
    refuseVolumeTopology(others);
  const [autoscaled] = minReplicas.keys();
  if (autoscaled !== undefined)
    onWarning(
      `an autoscaled workload, such as ${autoscaled}, counts with its replicas, and at least its minReplicas. To size for a peak, raise those`,
    );
  return { shapes: all, context: contextOf(others, all) };
}

/** A pod that requests this, with the name of a DeviceClass after it, gets a claim from the scheduler. */
const DEVICE_CLASS_RESOURCE = 'deviceclass.resource.kubernetes.io/';

function requireCountable(owner: string, spec: Fields, needs: ClonedNeeds, schedulers: string[]): void {
  const asksForClass = JSON.stringify([spec.containers, spec.initContainers]).includes(
    `"${DEVICE_CLASS_RESOURCE}`,
  );
  if (needs.claimsDevices === true || asksForClass || itemsOf(spec.resourceClaims).length > 0)
    throw new InputError(
      `${owner} claims devices, which fit cannot count. Request them as a resource, such as nvidia.com/gpu, in place of the claim or its annotation`,
    );
  const { schedulerName } = spec;
  if (typeof schedulerName === 'string' && !['', 'default-scheduler', ...schedulers].includes(schedulerName))
    throw new InputError(
      `${owner} names the scheduler ${quote(schedulerName)}, whose packing fit does not know`,
      { fix: message`Give ${option('schedulerConfig')} a profile of that name, or remove the schedulerName` },
    );
}

/** The spec without what would keep the scheduler from judging it here. */
function placeable(spec: Fields, disks: number, schedulers: string[]): Wire<V1PodSpec> {
  const bare = (containers: unknown): Fields[] =>
    itemsOf(containers).map((container) =>
      omit(container, ['volumeMounts', 'volumeDevices', 'env', 'envFrom', 'command', 'args']),
    );
  return {
    ...omit(spec, ['volumes', 'nodeName', 'schedulingGates']),
    schedulerName:
      schedulers.find((name) => name === (spec.schedulerName ?? 'default-scheduler')) ?? schedulers[0],
    containers: bare(spec.containers).map((container, index) =>
      requestingVolumes(container, index === 0 ? disks : 0),
    ),
    initContainers: bare(spec.initContainers),
  } as unknown as Wire<V1PodSpec>;
}

function strandingOf(kind: string, { tolerations = [] }: Wire<V1PodSpec>, disks: number): string | undefined {
  const unreachable = { key: UNREACHABLE_TAINT, effect: 'NoExecute' };
  if (disks > 0) return 'its volumes stay in their zone';
  if (kind === STATEFUL_SETS.kind) return 'a StatefulSet waits until its dead node is deleted';
  if (kind === PODS.kind) return 'no controller recreates a bare pod';
  return tolerations.some(
    (toleration) => tolerates(toleration, unreachable) && toleration.tolerationSeconds === undefined,
  )
    ? 'it tolerates a dead node for ever'
    : undefined;
}

/** Deals pods out to the zones by their counts, and then starts again. */
function zoneAt(index: number, counts: Record<string, number> = {}): string | undefined {
  let rest = index % Object.values(counts).reduce((sum, count) => sum + count, 0);
  return Object.entries(counts).find(([, count]) => (rest -= count) < 0)?.[0];
}

function contextOf(objects: KubeObject[], shapes: PodShape[]): PodDemand['context'] {
  const namespaces = new Set(
    [...shapes, ...objects.map(({ metadata }) => metadata)].flatMap(({ namespace }) => namespace ?? []),
  );
  const implied = [...namespaces].map((name) => ({
    ...typeMeta(NAMESPACES),
    metadata: { name },
  }));
  return CONTEXT.flatMap((resource) =>
    [...objects, ...implied]
      .filter((object) => isOf(object, [resource]))
      .map((object): [Resource, KubeObject] => [resource, object]),
  );
}

function hasPodTemplate(object: KubeObject): boolean {
  const found: Fields[] = [];
  changePodTemplates({ ...object } as Draft, (spec) => {
    found.push(spec);
    return spec;
  });
  return found.length > 0 && !isOf(object, [POD_TEMPLATES]);
}
