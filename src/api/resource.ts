import { objectName } from './names.js';
import { keyOf, type LiveMetadata, type KubeObject, type Metadata } from './object.js';

/** A kind, as the API serves it. */
export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

const core = (kind: string, namespaced: boolean): Resource => ({
  apiVersion: 'v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced,
});

const apps = (kind: string): Resource => ({ ...core(kind, true), apiVersion: 'apps/v1' });

export const NODES = core('Node', false);
export const PODS = core('Pod', true);
export const POD_TEMPLATES = core('PodTemplate', true);
export const NAMESPACES = core('Namespace', false);
export const SERVICE_ACCOUNTS = core('ServiceAccount', true);
export const SECRETS = core('Secret', true);
export const CONFIG_MAPS = core('ConfigMap', true);
export const RESOURCE_QUOTAS = core('ResourceQuota', true);
export const LEASES = { ...core('Lease', true), apiVersion: 'coordination.k8s.io/v1' };
export const DEPLOYMENTS = apps('Deployment');
export const REPLICA_SETS = apps('ReplicaSet');
export const STATEFUL_SETS = apps('StatefulSet');
export const DAEMON_SETS = apps('DaemonSet');
export const JOBS = { ...core('Job', true), apiVersion: 'batch/v1' };
export const CRON_JOBS = { ...core('CronJob', true), apiVersion: 'batch/v1' };
export const CLAIMS = core('PersistentVolumeClaim', true);
export const EVENTS = core('Event', true);
export const SERVICES = core('Service', true);
export const VOLUMES = core('PersistentVolume', false);
export const STORAGE_CLASSES = {
  ...core('StorageClass', false),
  apiVersion: 'storage.k8s.io/v1',
  plural: 'storageclasses',
};
export const CSI_NODES = { ...core('CSINode', false), apiVersion: STORAGE_CLASSES.apiVersion };
export const AUTOSCALERS = { ...core('HorizontalPodAutoscaler', true), apiVersion: 'autoscaling/v2' };
export const API_SERVICES = { ...core('APIService', false), apiVersion: 'apiregistration.k8s.io/v1' };
export const RESOURCE_SLICES = { ...core('ResourceSlice', false), apiVersion: 'resource.k8s.io/v1' };
export const DEVICE_CLAIMS = [
  { ...core('ResourceClaim', true), apiVersion: RESOURCE_SLICES.apiVersion },
  { ...core('ResourceClaimTemplate', true), apiVersion: RESOURCE_SLICES.apiVersion },
];
export const DEVICE_CLASSES = { ...RESOURCE_SLICES, kind: 'DeviceClass', plural: 'deviceclasses' };
export const PRIORITY_CLASSES = {
  ...core('PriorityClass', false),
  apiVersion: 'scheduling.k8s.io/v1',
  plural: 'priorityclasses',
};
export const RUNTIME_CLASSES = {
  ...core('RuntimeClass', false),
  apiVersion: 'node.k8s.io/v1',
  plural: 'runtimeclasses',
};
export const DISRUPTION_BUDGETS = { ...core('PodDisruptionBudget', true), apiVersion: 'policy/v1' };
export const LIMIT_RANGES = core('LimitRange', true);
export const STAGES = { ...core('Stage', false), apiVersion: 'kwok.x-k8s.io/v1alpha1' };
export const CRDS = { ...core('CustomResourceDefinition', false), apiVersion: 'apiextensions.k8s.io/v1' };

/** The kinds that keep pods running. */
export const WORKLOADS = [
  DEPLOYMENTS,
  STATEFUL_SETS,
  REPLICA_SETS,
  DAEMON_SETS,
  core('ReplicationController', true),
  JOBS,
];

export const LEASE_NAMESPACE = 'kube-node-lease';

/** What a resource is, whichever version serves it: `deployments.apps`. */
export function resourceId({ apiVersion, plural }: Resource): string {
  const group = apiGroupOf(apiVersion);
  return group ? `${plural}.${group}` : plural;
}

/** `apps` for `apps/v1`. The core group has no name. */
export function apiGroupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

export function apiPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace?: string): string {
  const scope = namespaced && namespace !== undefined ? `/namespaces/${segment(namespace)}` : '';
  return `${apiPath(apiVersion)}${scope}/${plural}`;
}

export function objectPath(
  resource: Resource,
  { name, namespace }: Pick<Metadata, 'name' | 'namespace'>,
): string {
  return `${collectionPath(resource, namespace)}/${segment(name)}`;
}

function segment(name: string): string {
  return encodeURIComponent(objectName(name));
}

/** The object in the namespace where it will live, or in none. */
export function placed(object: KubeObject, { namespaced }: Resource, defaultNamespace: string): KubeObject {
  if (namespaced) object.metadata.namespace ??= defaultNamespace;
  else if (object.metadata.namespace !== undefined) object.metadata.namespace = undefined;
  return object;
}

/** `Deployment shop/web`. */
export function workloadId(kind: string, key: string): string {
  return `${kind} ${key}`;
}

/** A Deployment names its ReplicaSets after itself and the hash of their template, so they need not be watched. */
export function workloadOf({ ownerReferences, namespace, labels }: LiveMetadata): string | undefined {
  const { kind, name = '' } = ownerReferences?.find(({ controller }) => controller) ?? {};
  if (kind === 'StatefulSet' || kind === 'Job') return workloadId(kind, keyOf({ name, namespace }));
  const suffix = `-${labels?.['pod-template-hash'] ?? ''}`;
  if (kind !== 'ReplicaSet' || !name.endsWith(suffix)) return undefined;
  return workloadId('Deployment', keyOf({ name: name.slice(0, -suffix.length), namespace }));
}
