import { hash } from 'node:crypto';
import { type TextMap, type KubeObject, keyOf } from '../api/object.js';
import {
  PODS,
  WORKLOADS,
  CRON_JOBS,
  JOBS,
  AUTOSCALERS,
  DEPLOYMENTS,
  type Resource,
  workloadId,
} from '../api/resource.js';
import { type Fields, fieldsOf } from '../maps.js';

// The pods that Kubernetes' controllers would make of an object.

export interface WorkloadPods {
  template: Fields;
  /** A DaemonSet counts as one. */
  count: number;
  /** The labels of the template, and those that the controller adds to the pod of this index. */
  labelsAt: (index: number) => TextMap;
}

/** The pods that an object would make, or undefined for an unknown kind. `minReplicas` is that of its autoscaler. */
export function podsOf(object: KubeObject, minReplicas = 0): WorkloadPods | undefined {
  if (isOf(object, [PODS]))
    return { template: object, count: 1, labelsAt: () => object.metadata.labels ?? {} };
  if (!isOf(object, [...WORKLOADS, CRON_JOBS])) return undefined;

  const own = fieldsOf(object.spec);
  const isJob = isOf(object, [JOBS, CRON_JOBS]);
  const spec = isOf(object, [CRON_JOBS]) ? fieldsOf(fieldsOf(own.jobTemplate).spec) : own;
  const { replicas = 1, parallelism = 1, completions = Infinity } = spec;
  const template = fieldsOf(spec.template);
  const labels = fieldsOf(fieldsOf(template.metadata).labels) as TextMap;

  const wanted = isJob
    ? Math.min(Number(parallelism), Number(completions))
    : Math.max(Number(replicas), minReplicas);
  const added = controllerLabels(object, spec);
  // A suspended Job counts, since it mostly waits for a queue to resume it.
  return {
    template,
    count: isOf(object, [CRON_JOBS]) && own.suspend ? 0 : wanted,
    labelsAt: (index) => ({ ...labels, ...added(index) }),
  };
}

function controllerLabels({ kind, metadata }: KubeObject, spec: Fields): (index: number) => TextMap {
  const { name } = metadata;
  const digest = hash('sha256', workloadId(kind, keyOf(metadata))).slice(0, 10);
  return (index): TextMap => {
    switch (kind) {
      case 'Deployment':
        return { 'pod-template-hash': digest };
      case 'DaemonSet':
        return { 'controller-revision-hash': digest, 'pod-template-generation': '1' };
      case 'StatefulSet':
        return {
          'controller-revision-hash': digest,
          'statefulset.kubernetes.io/pod-name': `${name}-${index}`,
          'apps.kubernetes.io/pod-index': String(index),
        };
      case 'Job':
      case 'CronJob':
        return {
          'job-name': name,
          'batch.kubernetes.io/job-name': name,
          'controller-uid': digest,
          'batch.kubernetes.io/controller-uid': digest,
          ...(spec.completionMode === 'Indexed' && {
            'batch.kubernetes.io/job-completion-index': String(index),
          }),
        };
      default:
        return {};
    }
  };
}

/** The fewest replicas that each HorizontalPodAutoscaler, or KEDA's ScaledObject, keeps of its workload, by `workloadId`. */
export function minReplicasIn(objects: KubeObject[]): Map<string, number> {
  const least = new Map<string, number>();
  for (const { kind, metadata, spec } of objects) {
    if (kind !== AUTOSCALERS.kind && kind !== 'ScaledObject') continue;
    const { scaleTargetRef, minReplicaCount = 1, minReplicas = minReplicaCount } = fieldsOf(spec);
    const { kind: target = DEPLOYMENTS.kind, name } = fieldsOf(scaleTargetRef);
    const id = workloadId(
      String(target),
      keyOf({ namespace: metadata.namespace ?? 'default', name: String(name) }),
    );
    least.set(id, Math.max(least.get(id) ?? 0, Number(minReplicas)));
  }
  return least;
}

export function isOf({ apiVersion, kind }: KubeObject, resources: Resource[]): boolean {
  return resources.some((resource) => resource.apiVersion === apiVersion && resource.kind === kind);
}
