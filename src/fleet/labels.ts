import type { Metadata, TextMap } from '../api/object.js';
import type { Taint } from '../api/placement.js';
import { DEFAULT_FLEET } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import { message, option } from '../message.js';

// These names are stored in users' clusters, so they never change.
export const MANAGED_BY = 'app.kubernetes.io/managed-by';
export const PRODUCT = 'fake-nodes';
export const FLEET_LABEL = 'fake-nodes/fleet';
export const GROUP_LABEL = 'fake-nodes/group';
/** The label of a prerequisite that `create` made. It is not the fleet label, so that a plain `delete` leaves the object. */
export const PREREQUISITE_LABEL = 'fake-nodes/prerequisite-of';
export const HASH_ANNOTATION = 'fake-nodes/hash';
export const OWNED_ANNOTATION = 'fake-nodes/owned';
export const LEASE_ANNOTATION = 'fake-nodes/lease-duration-seconds';
/** On a node that `fail` took down: `forever`, or the time at which it recovers. */
export const FAILED_ANNOTATION = 'fake-nodes/failed';
/** On a failed node: the failure's mode, and when it is detected. */
export const FAILURE_ANNOTATION = 'fake-nodes/failure';
/** On an object that the `apply` of a Stage made: its kind, a colon, and the fleet if there is one. */
export const STAGE_ANNOTATION = 'fake-nodes/made-by-stage';

/** On a node: the devices that its kubelet publishes. */
export const DEVICES_ANNOTATION = 'fake-nodes/devices';
/** On a ResourceSlice that `run` made, which tells it from one that a fleet has among its objects. */
export const DRIVER_LABEL = 'fake-nodes/driver';
export const DEVICES_DIGEST = 'fake-nodes/devices-digest';
/** The type of the one address of a node at which a local API server looks for its kubelet. No real node has it. */
export const KUBELET_ADDRESS = 'FakeKubelet';
export const PROVISIONER = 'volumes.fake-nodes';

export const KWOK_KEY = 'kwok.x-k8s.io/node';
export const FAKE_TAINT: Taint = Object.freeze({ key: KWOK_KEY, value: 'fake', effect: 'NoSchedule' });

/** Labels that protect a shared cluster, and that nodes of the local cluster do without. */
export const SHARED_ONLY_LABELS: TextMap = {
  // Without this label, the failure of fake nodes would slow or stop evictions on real ones.
  'node.kubernetes.io/exclude-disruption': 'true',
  // Without this label, Azure's cloud controller would delete a failed node, for which it finds no machine.
  'kubernetes.azure.com/managed': 'false',
};

/** The labels that protect a shared cluster from fake nodes. */
export const EXCLUSION_LABELS: TextMap = {
  'node.kubernetes.io/exclude-from-external-load-balancers': 'true',
  ...SHARED_ONLY_LABELS,
};

/** What a node costs for an hour. Karpenter's kwok provider sets it too. */
export const PRICE_LABEL = 'eks-node-viewer/instance-price';
export const HOSTNAME_LABEL = 'kubernetes.io/hostname';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const REGION_LABEL = 'topology.kubernetes.io/region';

type Marked = Pick<Metadata, 'labels' | 'annotations'>;

/** The fleet that an object belongs to, if any. */
export function fleetOf({ labels }: Marked): string | undefined {
  return labels?.[MANAGED_BY] === PRODUCT ? labels[FLEET_LABEL] : undefined;
}

/**
 * Whether an object is the fleet's, or with no name any fleet's. Controllers copy labels and annotations to what
 * they make, as from Endpoints to an EndpointSlice, so the hash names the kind that it was made for.
 * No controller makes Nodes that way, so there the labels are enough.
 */
export function isMember(kind: string, metadata: Marked, fleet: string | undefined): boolean {
  const owner = fleetOf(metadata);
  if (owner === undefined || owner !== (fleet ?? owner)) return false;
  return kind === 'Node' || (metadata.annotations?.[HASH_ANNOTATION]?.startsWith(`${kind}:`) ?? false);
}

export function isFakeNode(metadata: Marked): boolean {
  return fleetOf(metadata) !== undefined || metadata.annotations?.[KWOK_KEY] === 'fake';
}

export function priceOf({ labels }: Marked): number | undefined {
  const text = labels?.[PRICE_LABEL] ?? '';
  return /^\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

/** Whether neither a fleet nor a Stage made an object. A Deployment passes its annotations on to its ReplicaSets. */
export function isForeign(metadata: Marked): boolean {
  const { annotations = {} } = metadata;
  return (
    fleetOf(metadata) === undefined && !(HASH_ANNOTATION in annotations || STAGE_ANNOTATION in annotations)
  );
}

/** Whether a pod is meant for fake nodes: it names their taint, or selects them by a label that only they have. */
export function asksForFakeNodes({
  tolerations = [],
  nodeSelector = {},
}: {
  tolerations?: { key?: string }[];
  nodeSelector?: TextMap;
}): boolean {
  return (
    tolerations.some(({ key }) => key === KWOK_KEY) ||
    nodeSelector.type === 'kwok' ||
    [FLEET_LABEL, GROUP_LABEL, MANAGED_BY].some((key) => key in nodeSelector)
  );
}

/** The label selector for one fleet, or for all. */
export function fleetSelector(fleet?: string): string {
  return `${MANAGED_BY}=${PRODUCT},${FLEET_LABEL}${fleet === undefined ? '' : `=${fleet}`}`;
}

/**
 * The fleet that a command means when it names none: the only one that has nodes, or else the one of the default name.
 * Undefined if there is no fake node yet.
 */
export function defaultFleet(nodes: Metadata[]): string | undefined {
  const fleets = [...new Set(nodes.flatMap((node) => fleetOf(node) ?? []))].sort();
  if (fleets.includes(DEFAULT_FLEET)) return DEFAULT_FLEET;
  if (fleets.length > 1)
    throw new InputError(`the cluster has several fleets: ${fleets.join(', ')}`, {
      fix: message`Choose one with ${option('fleet')}, or pass ${option('allFleets')}`,
    });
  if (fleets.length === 0 && nodes.some(isFakeNode))
    throw new InputError('the fake nodes of this cluster were made by kwok, and belong to no fleet', {
      fix: message`To act on them, pass ${option('allFleets')}`,
    });
  return fleets[0];
}
