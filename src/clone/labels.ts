import type { TextMap } from '../api/object.js';
import type { Taint } from '../api/placement.js';
import {
  EXCLUSION_LABELS,
  FLEET_LABEL,
  GROUP_LABEL,
  HOSTNAME_LABEL,
  isFakeNode,
  MANAGED_BY,
  REGION_LABEL,
  ZONE_LABEL,
} from '../fleet/labels.js';
import { filterEntries, mapValues } from '../maps.js';
import type { SourceNode } from './node-source.js';

/** The labels by which the usual installers name a pool. */
const POOL_LABELS = [
  GROUP_LABEL,
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'karpenter.sh/nodepool',
  'cloud.google.com/gke-nodepool',
  'kubernetes.azure.com/agentpool',
  'agentpool',
  'kops.k8s.io/instancegroup',
];

/** Labels that always set nodes apart, however few nodes have them. */
const DEFINING =
  /^node-role\.kubernetes\.io\/|^kubernetes\.io\/(arch|os)$|instance-type$|capacity-?type$|spot$|preemptible$/i;

const OURS = [MANAGED_BY, FLEET_LABEL, GROUP_LABEL, ...Object.keys(EXCLUSION_LABELS)];
const IDENTIFYING =
  /^minikube\.k8s\.io\/|^k8s\.io\/cloud-provider-aws$|[/.-](hostname|instance-?id|machine-?id|node-?id|uu?id|cluster|cluster-?(name|id)|client-id|resourcegroup|subscription)$/i;

/** Labels under these domains are an installer's. Any other is the user's own, and may be what a workload selects. */
const INSTALLERS =
  /^([^/]*\.)?(k8s\.io|kubernetes\.io|eksctl\.io|amazonaws\.com|k8s\.aws|google\.com|gke\.io|azure\.com|x-k8s\.io)\//;

/** The taints by which Kubernetes, autoscalers, clouds and maintenance tools mark a node that is starting, sick or about to go. */
const TRANSIENT_TAINTS = [
  /^node(\.cloudprovider)?\.kubernetes\.io\/|^kwok\.x-k8s\.io\/node$/,
  /ClusterAutoscaler$|^karpenter\.sh\/|cluster-autoscaler\.kubernetes\.io\/|^node\.cluster\.x-k8s\.io\//,
  /^aws-node-termination-handler\/|^remediator\.kubernetes\.azure\.com\/|^medik8s\.io\/|^weave\.works\/kured/,
  /(not-?ready|uninitiali[sz]ed|unschedulable|UpdateInProgress)$|impending-node-(termination|maintenance)/i,
];

export function poolOf({ metadata: { labels = {} } }: SourceNode): string | undefined {
  return POOL_LABELS.map((key) => labels[key]).find(Boolean);
}

export function definingLabels(labels: TextMap): TextMap {
  return filterEntries(labels, (key) => DEFINING.test(key));
}

/** The keys of the labels whose values name this very node. */
export function namingKeys(node: SourceNode): string[] {
  const { name, labels = {} } = node.metadata;
  const addresses = node.status.addresses.map(({ address }) => address);
  const identifiers = [name, labels[HOSTNAME_LABEL], node.spec.providerID?.split('/').at(-1), ...addresses];
  const namesNode = (value = ''): boolean =>
    identifiers.some((id) => id && (value === id || (id.length >= 8 && value.includes(id))));
  return Object.keys(labels).filter((key) => namesNode(labels[key]));
}

/**
 * A node's labels without those that name it or its cluster, unless workloads have `selected` them. A copy of the zone,
 * as storage drivers make, follows the zone.
 */
export function portableLabels(node: SourceNode, selected: ReadonlySet<string>): TextMap {
  const { labels = {} } = node.metadata;
  const naming = namingKeys(node);
  const identifies = (key: string): boolean =>
    naming.includes(key) || (IDENTIFYING.test(key) && (INSTALLERS.test(key) || !/cluster$/i.test(key)));
  const isOurs = (key: string, value: string): boolean =>
    isFakeNode(node.metadata) && (OURS.includes(key) || (key === 'type' && value === 'kwok'));
  const kept = filterEntries(
    labels,
    (key, value) =>
      ![ZONE_LABEL, REGION_LABEL, HOSTNAME_LABEL].includes(key) &&
      (selected.has(key) || !identifies(key)) &&
      !isOurs(key, value),
  );
  return mapValues(kept, (value, key) =>
    naming.includes(key)
      ? '{{name}}'
      : key.endsWith('zone') && value === labels[ZONE_LABEL]
        ? '{{zone}}'
        : value,
  );
}

/** The user's own labels that `portableLabels` left out, because they identify a machine or an account. */
export function lostLabels(node: SourceNode, portable: TextMap): string[] {
  const isUsers = (key: string): boolean => !INSTALLERS.test(key) && !OURS.includes(key) && key !== 'type';
  return Object.keys(node.metadata.labels ?? {}).filter((key) => isUsers(key) && !(key in portable));
}

/** The taints that are the pool's, and not the state of one node at one moment. */
export function lastingTaints({ spec }: SourceNode): Taint[] {
  return spec.taints
    .filter(
      ({ key, value }) => value !== 'unschedulable' && !TRANSIENT_TAINTS.some((pattern) => pattern.test(key)),
    )
    .sort((a, b) => (a.key + a.effect < b.key + b.effect ? -1 : 1));
}

export function isControlPlane({ metadata: { labels = {} } }: SourceNode): boolean {
  return ['control-plane', 'master', 'controlplane'].some(
    (role) => `node-role.kubernetes.io/${role}` in labels,
  );
}

/** A name for a group that is close to the wanted one, and is not yet taken. It is taken from then on. */
export function uniqueName(wanted: string, taken: Set<string>): string {
  const base =
    wanted
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 24)
      .replace(/^-|-$/g, '') || 'node';
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${base}-${number}`;
  taken.add(name);
  return name;
}
