// Pods that would cross over: those of others to the fleet's nodes, and the fleet's to real ones.
import type { KubeObject } from '../../api/object.js';
import { mayRunOn } from '../../api/placement.js';
import { CRON_JOBS, DAEMON_SETS, PODS, WORKLOADS } from '../../api/resource.js';
import type { Taint } from '../../api/taint.js';
import { fieldsOf } from '../../fields.js';
import { asksForFakeNodes, FLEET_LABEL } from '../../fleet/marks.js';
import { groupBy } from '../../maps.js';
import { type Finding, nameOfObject } from './finding.js';
import { type ForeignObject, ForeignObjects } from './foreign.js';
import { PlannedObjects } from './planned.js';

export async function findForeignPods(planned: PlannedObjects, foreign: ForeignObjects): Promise<Finding[]> {
  if (!planned.has('Node') || !(await foreign.isShared())) return [];
  // The question before fake nodes join real ones names the DaemonSets.
  const workloads = [...WORKLOADS.filter((resource) => resource !== DAEMON_SETS), CRON_JOBS];
  const listed = ['Node', DAEMON_SETS.kind, ...workloads.map(({ kind }) => kind)];
  const candidates = (await foreign.of(...workloads, PODS)).filter(
    ({ demands, ownerKind = '' }) => demands && !listed.includes(ownerKind),
  );
  const nodes = groupBy(
    planned.objects((kind) => kind === 'Node'),
    (node) => JSON.stringify(taintsOf(node)),
  );
  const mayLand = ({ demands = {} }: ForeignObject): boolean =>
    [...nodes.values()].some(
      (alike) =>
        mayRunOn({ tolerations: demands.tolerations }, alike[0].metadata, taintsOf(alike[0])) &&
        alike.some((node) => mayRunOn(demands, node.metadata, [])),
    );
  return [
    {
      problem: 'the pods of these workloads could be scheduled on the fake nodes, where they would not run',
      objects: candidates.filter(mayLand).map(nameOfObject),
    },
  ];
}

export async function findRealPods(planned: PlannedObjects, foreign: ForeignObjects): Promise<Finding[]> {
  if (planned.namespaces.length === 0 || !(await foreign.isShared())) return [];
  const objects: string[] = [];
  for (const { source, spec } of planned.pods()) {
    const { nodeSelector = {}, affinity } = spec;
    const terms =
      affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
    const isConfined =
      asksForFakeNodes({ nodeSelector }) ||
      (terms.length > 0 &&
        terms.every(({ matchExpressions = [] }) =>
          matchExpressions.some(
            ({ key, operator, values = [''] }) =>
              ['In', 'Exists'].includes(operator) &&
              values.every((value) => asksForFakeNodes({ nodeSelector: { [key]: value } })),
          ),
        ));
    if (!isConfined) objects.push(nameOfObject(source));
  }
  return [
    {
      problem: `the pods of these have no node selector for ${FLEET_LABEL}, and would run on real nodes`,
      objects,
    },
  ];
}

export function taintsOf(node: KubeObject): Taint[] {
  return (fieldsOf(node.spec).taints ?? []) as Taint[];
}
