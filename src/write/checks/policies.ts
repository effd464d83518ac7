// Objects of the fleet that would govern the objects of others.
import type { KubeObject } from '../../api/object.js';
import { AUTOSCALERS } from '../../api/resource.js';
import { fieldsOf } from '../../maps.js';
import { isDefaultClass } from './cloud.js';
import { ForeignObjects } from './foreign.js';
import { type Finding, nameOfObject, PlannedObjects } from './planned.js';
import { selectingForeignPods } from './selectors.js';

/** Kinds that affect every namespace. A webhook or an API server among the fleet's pods would not even answer. */
const CLUSTER_WIDE = [
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
  'MutatingAdmissionPolicyBinding',
  'ValidatingAdmissionPolicyBinding',
  'APIService',
  'FlowSchema',
];
const CLASSES = ['StorageClass', 'IngressClass', 'PriorityClass'];
const NAMESPACE_WIDE = ['ResourceQuota', 'LimitRange'];
const SELECTING = ['NetworkPolicy', 'PodDisruptionBudget'];

export async function findPolicies(planned: PlannedObjects, foreign: ForeignObjects): Promise<Finding[]> {
  const kinds = [CLUSTER_WIDE, CLASSES, NAMESPACE_WIDE, SELECTING, AUTOSCALERS.kind, 'ClusterRole'].flat();
  if (!planned.has(...kinds) || !(await foreign.isShared())) return [];
  const defaults = planned
    .ofKind(...CLASSES)
    .filter(({ metadata, globalDefault }) => globalDefault === true || isDefaultClass(metadata));
  const aggregates = (label: string): boolean => label.startsWith('rbac.authorization.k8s.io/aggregate-to-');
  const aggregated = planned
    .ofKind('ClusterRole')
    .filter(({ metadata }) => Object.keys(metadata.labels ?? {}).some(aggregates));
  const workloads = planned.has(AUTOSCALERS.kind, ...NAMESPACE_WIDE) ? await foreign.podsAndWorkloads() : [];
  const names = new Set(workloads.map(nameOfObject));
  const namespaces = new Set(workloads.map(({ metadata }) => metadata.namespace));
  const scalesOthers = ({ metadata, spec }: KubeObject): boolean => {
    const { kind, name } = fieldsOf(fieldsOf(spec).scaleTargetRef);
    return names.has(nameOfObject({ kind: String(kind), metadata: { ...metadata, name: String(name) } }));
  };
  const objects = [
    ...[...planned.ofKind(...CLUSTER_WIDE), ...defaults, ...aggregated].map(
      ({ kind, metadata }) => `${kind} ${metadata.name}`,
    ),
    ...planned
      .ofKind(...NAMESPACE_WIDE)
      .filter(({ metadata }) => namespaces.has(metadata.namespace))
      .map(nameOfObject),
    ...planned.ofKind(AUTOSCALERS.kind).filter(scalesOthers).map(nameOfObject),
    ...(await selectingForeignPods(planned.ofKind(...SELECTING), foreign)),
  ];
  return [{ problem: "these would affect objects that are not the fleet's", objects }];
}
