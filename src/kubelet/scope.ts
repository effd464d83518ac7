import type { Metadata, LiveNode, LivePod } from '../api/object.js';
import { type Selector, parseSelector } from '../api/selector.js';
import type { KwokOptions } from '../config/kwok/schema.js';
import { asksForFakeNodes, FAKE_TAINT, fleetOf, isFakeNode, KWOK_KEY } from '../fleet/labels.js';
import { inShard, type Shard } from '../fleet/shard.js';

export interface ScopeOptions {
  kwok: KwokOptions;
  /** Act only for the nodes of this fleet. */
  fleet?: string;
  /** With no `fleet`, act for the fleet of the first node that is seen, and not for all fake nodes. */
  takesFirstFleet?: boolean;
  shard?: Shard;
  /** Whether the cluster is one that we started, where no node can be real. */
  isLocal: boolean;
  /** Default: only on the local cluster. */
  runAllPods?: boolean;
}

/** What the kubelet may act for. */
export interface KubeletScope {
  /** The one fleet that it acts for, once that is known. */
  fleet: () => string | undefined;
  manages: (node: Metadata) => boolean;
  /** Whether a node that has not been seen yet could turn out to be ours, by its name alone. */
  mayManage: (name: string) => boolean;
  /** Whether the status of a node or pod is someone else's to write. */
  disregards: (object: Metadata) => boolean;
  /** Whether a pod must not be run although it is on one of our nodes. */
  skips: (pod: LivePod, node: LiveNode) => boolean;
}

export function createScope(options: ScopeOptions): KubeletScope {
  const { kwok, takesFirstFleet, shard, isLocal, runAllPods = isLocal } = options;
  let { fleet } = options;
  const all = isLocal && kwok.manageAllNodes === true;
  const annotationsMatch = parseSelector(kwok.manageNodesWithAnnotationSelector ?? '');
  const labelsMatch = parseSelector(kwok.manageNodesWithLabelSelector ?? '');
  const optional = (text: string | undefined): Selector => (text ? parseSelector(text) : () => false);
  const byAnnotation = optional(kwok.disregardStatusWithAnnotationSelector);
  const byLabel = optional(kwok.disregardStatusWithLabelSelector);
  const isOfFleet = (node: Metadata): boolean => {
    if (!takesFirstFleet) return fleet === undefined || fleetOf(node) === fleet;
    fleet ??= fleetOf(node);
    return fleet !== undefined && fleetOf(node) === fleet;
  };
  return {
    fleet: () => fleet,
    manages: (node) =>
      (all || (isFakeNode(node) && annotationsMatch(node.annotations) && labelsMatch(node.labels))) &&
      isOfFleet(node) &&
      inShard(node.name, shard),
    mayManage: (name) => (fleet === undefined || name.startsWith(`${fleet}-`)) && inShard(name, shard),
    disregards: ({ annotations, labels }) => byAnnotation(annotations) || byLabel(labels),
    skips: (pod, node) => !runAllPods && isStray(pod, node),
  };
}

/**
 * Whether a pod is on a fake node only because it tolerates everything, as a network plugin's does.
 * If it looked Ready, Services would send real traffic to it.
 */
function isStray({ spec }: LivePod, node: LiveNode): boolean {
  const { tolerations = [] } = spec ?? {};
  const hasFakeTaint =
    node.spec?.taints?.some(({ key, effect }) => key === KWOK_KEY && effect === FAKE_TAINT.effect) ?? false;
  const isBlanket = tolerations.some(
    ({ key, effect = FAKE_TAINT.effect }) => !key && effect === FAKE_TAINT.effect,
  );
  return hasFakeTaint && isBlanket && !asksForFakeNodes(spec ?? {});
}
