// Finds how the fleet would change the scheduling of other people's pods, and whether its own could reach real nodes.
import type { V1PodAffinityTerm, V1PodSpec } from '@kubernetes/client-node';
import type { KubeObject, TextMap, Wire } from '../../api/object.js';
import { mayRunOn, selects, type Taint } from '../../api/placement.js';
import { CRON_JOBS, DAEMON_SETS, NODES, WORKLOADS } from '../../api/resource.js';
import { HOSTNAME_LABEL } from '../../fleet/labels.js';
import { fieldsOf, groupBy } from '../../maps.js';
import { type ForeignObject, ForeignObjects } from './foreign.js';
import { type Finding, nameOfObject, PlannedObjects, type PlannedPod } from './planned.js';

/** The kinds whose pods are judged by their template. DaemonSets are left to `announceRealNodes`. */
const TEMPLATED = [...WORKLOADS, CRON_JOBS].map(({ kind }) => kind);

export async function findSchedulingEffects(
  planned: PlannedObjects,
  foreign: ForeignObjects,
): Promise<Finding[]> {
  if (planned.groups(() => true).length === 0 || !(await foreign.isShared())) return [];
  const [nodes, pods] = [planned.ofKind('Node'), [...planned.pods()]];
  if (nodes.length + pods.length === 0) return [];
  const workloads = (await foreign.podsAndWorkloads()).filter(
    ({ kind, demands, ownerKind = '' }) =>
      demands && kind !== DAEMON_SETS.kind && ![...TEMPLATED, 'Node'].includes(ownerKind),
  );
  const byTaints = [...groupBy(nodes, (node) => JSON.stringify(taintsOf(node))).values()];
  const mayLand = ({ demands = {} }: ForeignObject): boolean =>
    byTaints.some(
      (alike) =>
        mayRunOn({ tolerations: demands.tolerations }, alike[0].metadata, taintsOf(alike[0])) &&
        alike.some((node) => mayRunOn(demands, node.metadata, [])),
    );
  const real = nodes.length > 0 ? await foreign.of(NODES) : [];
  return [
    {
      problem: 'the pods of these workloads could be scheduled on the fake nodes, where they would not run',
      objects: workloads.filter(mayLand).map(nameOfObject),
    },
    {
      problem: 'these workloads must spread evenly, and could not grow beside fake nodes that count as empty',
      objects: workloads.filter((workload) => gainsEmptyDomain(workload, nodes, real)).map(nameOfObject),
    },
    {
      problem:
        "an anti-affinity between the fleet's pods and those of these workloads would keep theirs off real nodes",
      objects: workloads.filter(repelledBy(pods)).map(nameOfObject),
    },
  ];
}

/** Whether fake nodes would add an empty domain to a strict spread constraint, which by default counts tainted nodes too. */
function gainsEmptyDomain(
  { demands = {} }: ForeignObject,
  nodes: KubeObject[],
  real: ForeignObject[],
): boolean {
  return (demands.topologySpreadConstraints ?? []).some(
    ({ whenUnsatisfiable, topologyKey, nodeTaintsPolicy, nodeAffinityPolicy }) => {
      if (whenUnsatisfiable !== 'DoNotSchedule' || nodeTaintsPolicy === 'Honor') return false;
      const domains = new Set([undefined, ...real.map(({ metadata }) => metadata.labels?.[topologyKey])]);
      return nodes.some(
        ({ metadata }) =>
          !domains.has(metadata.labels?.[topologyKey]) &&
          (nodeAffinityPolicy === 'Ignore' || mayRunOn(demands, metadata, [])),
      );
    },
  );
}

/** Returns a test for an anti-affinity between a workload and these pods. Hostname terms do not count, but zones may be shared. */
function repelledBy(pods: PlannedPod[]): (workload: ForeignObject) => boolean {
  const termsOf = ({ affinity }: Pick<Wire<V1PodSpec>, 'affinity'>): Wire<V1PodAffinityTerm>[] =>
    (affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).filter(
      ({ topologyKey }) => topologyKey !== HOSTNAME_LABEL,
    );
  const repelling = pods.filter(({ spec }) => termsOf(spec).length > 0);
  return ({ metadata: { namespace }, podLabels, demands = {} }) => {
    const theirs = termsOf(demands);
    return (theirs.length > 0 ? pods : repelling).some(
      ({ source, labels, spec }) =>
        termsOf(spec).some((term) => reaches(term, source.metadata.namespace, namespace, podLabels)) ||
        theirs.some((term) => reaches(term, namespace, source.metadata.namespace, labels)),
    );
  };
}

/** Whether a term of a pod in namespace `from` matches a pod with these labels in `to`. Any namespaceSelector counts as a match. */
function reaches(
  { labelSelector, namespaces = [], namespaceSelector }: Wire<V1PodAffinityTerm>,
  from = '',
  to = '',
  labels: TextMap = {},
): boolean {
  const isInScope =
    namespaceSelector !== undefined || (namespaces.length > 0 ? namespaces : [from]).includes(to);
  return isInScope && labelSelector !== undefined && selects(labelSelector, labels);
}

export function taintsOf(node: KubeObject): Taint[] {
  return (fieldsOf(node.spec).taints ?? []) as Taint[];
}
