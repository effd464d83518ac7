import { pluralOf } from '../message.js';
import { objectName } from './names.js';
import { controllerOf, keyOf, type KubeObject, type LiveMetadata, type Metadata } from './object.js';

/** A kind, as the API serves it. */
export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

const clusterScoped = (kind: string, apiVersion = 'v1'): Resource => ({
  apiVersion,
  kind,
  plural: pluralOf(kind).toLowerCase(),
  namespaced: false,
});
const namespaced = (kind: string, apiVersion?: string): Resource => ({
  ...clusterScoped(kind, apiVersion),
  namespaced: true,
});
const DRA = 'resource.k8s.io/v1';

export const NODES = clusterScoped('Node');
export const PODS = namespaced('Pod');
export const POD_TEMPLATES = namespaced('PodTemplate');
export const NAMESPACES = clusterScoped('Namespace');
export const SERVICE_ACCOUNTS = namespaced('ServiceAccount');
export const SECRETS = namespaced('Secret');
export const CONFIG_MAPS = namespaced('ConfigMap');
export const RESOURCE_QUOTAS = namespaced('ResourceQuota');
export const LIMIT_RANGES = namespaced('LimitRange');
export const EVENTS = namespaced('Event');
export const SERVICES = namespaced('Service');
export const CLAIMS = namespaced('PersistentVolumeClaim');
export const VOLUMES = clusterScoped('PersistentVolume');
export const LEASES = namespaced('Lease', 'coordination.k8s.io/v1');
export const DEPLOYMENTS = namespaced('Deployment', 'apps/v1');
export const REPLICA_SETS = namespaced('ReplicaSet', 'apps/v1');
export const STATEFUL_SETS = namespaced('StatefulSet', 'apps/v1');
export const DAEMON_SETS = namespaced('DaemonSet', 'apps/v1');
export const JOBS = namespaced('Job', 'batch/v1');
export const CRON_JOBS = namespaced('CronJob', 'batch/v1');
export const STORAGE_CLASSES = clusterScoped('StorageClass', 'storage.k8s.io/v1');
export const CSI_NODES = clusterScoped('CSINode', 'storage.k8s.io/v1');
export const AUTOSCALERS = namespaced('HorizontalPodAutoscaler', 'autoscaling/v2');
export const API_SERVICES = clusterScoped('APIService', 'apiregistration.k8s.io/v1');
export const RESOURCE_SLICES = clusterScoped('ResourceSlice', DRA);
export const DEVICE_CLAIMS = [namespaced('ResourceClaim', DRA), namespaced('ResourceClaimTemplate', DRA)];
export const DEVICE_CLASSES = clusterScoped('DeviceClass', DRA);
export const PRIORITY_CLASSES = clusterScoped('PriorityClass', 'scheduling.k8s.io/v1');
export const RUNTIME_CLASSES = clusterScoped('RuntimeClass', 'node.k8s.io/v1');
export const DISRUPTION_BUDGETS = namespaced('PodDisruptionBudget', 'policy/v1');
export const STAGES = clusterScoped('Stage', 'kwok.x-k8s.io/v1alpha1');
export const CRDS = clusterScoped('CustomResourceDefinition', 'apiextensions.k8s.io/v1');
const REPLICATION_CONTROLLERS = namespaced('ReplicationController');

/** The kinds that keep pods running. */
export const WORKLOADS = [
  DEPLOYMENTS,
  STATEFUL_SETS,
  REPLICA_SETS,
  DAEMON_SETS,
  REPLICATION_CONTROLLERS,
  JOBS,
];

/** The `apiVersion` and `kind` of an object of this resource. */
export function typeMeta({ apiVersion, kind }: Resource): { apiVersion: string; kind: string } {
  return { apiVersion, kind };
}

export const LEASE_NAMESPACE = 'kube-node-lease';

/** Identifies a resource in any version of its API group, as in `deployments.apps`. */
export function resourceId({ apiVersion, plural }: Resource): string {
  const group = apiGroupOf(apiVersion);
  return group ? `${plural}.${group}` : plural;
}

/** `apps` for `apps/v1`. The core group has no name. */
export function apiGroupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|ClusterRole(Binding)?|CustomResourceDefinition|APIService|(Priority|Storage|Runtime|Ingress|Device|VolumeAttributes)Class|CSI(Driver|Node)|VolumeAttachment|ResourceSlice|(Mutating|Validating)(WebhookConfiguration|AdmissionPolicy(Binding)?)|CertificateSigningRequest|ClusterTrustBundle|FlowSchema|PriorityLevelConfiguration|IPAddress|ServiceCIDR)$/;

/** Whether an object is of a built-in kind that has no namespace. Of any other kind, only the cluster can tell. */
export function isClusterScoped({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return CLUSTER_SCOPED.test(kind) && isBuiltIn(apiVersion);
}

/** Whether the API server itself defines this API version, so that no webhook or other server stands behind it. */
export function isBuiltIn(apiVersion: string): boolean {
  return /^([a-z]*|((?!metrics\.)[a-z]+|rbac\.authorization|[a-z]+\.apiserver)\.k8s\.io)$/.test(
    apiGroupOf(apiVersion),
  );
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

/** The `workloadId` of a pod's Deployment, StatefulSet or Job. A ReplicaSet's name tells its Deployment, so none is watched. */
export function workloadOf(metadata: LiveMetadata): string | undefined {
  const { namespace, labels } = metadata;
  const { kind, name = '' } = controllerOf(metadata) ?? {};
  if (kind === 'StatefulSet' || kind === 'Job') return workloadId(kind, keyOf({ name, namespace }));
  const suffix = `-${labels?.['pod-template-hash'] ?? ''}`;
  if (kind !== 'ReplicaSet' || !name.endsWith(suffix)) return undefined;
  return workloadId('Deployment', keyOf({ name: name.slice(0, -suffix.length), namespace }));
}
