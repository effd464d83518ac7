import { typeId } from '../../api/object.js';
import { WORKLOADS, CRON_JOBS, SERVICES, REPLICA_SETS, DEPLOYMENTS, JOBS } from '../../api/resource.js';
import { fieldsOf, itemsOf, type Fields, omit, filterEntries } from '../../maps.js';
import type { Manifest } from '../../yaml/manifests.js';
import type { Draft } from '../ownership.js';

// What a cluster has added to the objects that kubectl prints, and would refuse or misread in a new one.

const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];
const BINDING_ANNOTATION =
  /^(pv|volume(\.beta)?)\.kubernetes\.io\/(bind-completed|bound-by-controller|selected-node|storage-provisioner)$/;

/** The object without what its old cluster allocated for it. `isSaved` is whether it is known to come from one. */
export function withoutAllocations(draft: Draft, isSaved: boolean): Draft {
  const { apiVersion, kind, metadata } = draft;
  const spec = fieldsOf(draft.spec);
  if (typeId(draft) === typeId(JOBS) && !spec.manualSelector && spec.selector) {
    const template = fieldsOf(spec.template);
    const podMetadata = fieldsOf(template.metadata);
    // These labels name the old Job, and the server sets them anew.
    const generated = [...JOB_UID_LABELS, 'job-name', 'batch.kubernetes.io/job-name'];
    return {
      ...draft,
      metadata: { ...metadata, labels: omit(metadata.labels, generated) },
      spec: {
        ...omit(spec, ['selector']),
        template: {
          ...template,
          metadata: { ...podMetadata, labels: omit(fieldsOf(podMetadata.labels), generated) },
        },
      },
    };
  }
  if (!isSaved || apiVersion !== 'v1') return draft;

  switch (kind) {
    case 'Service': {
      const allocated = [
        'healthCheckNodePort',
        'ipFamilies',
        ...(spec.clusterIP === 'None' ? [] : ['clusterIP', 'clusterIPs']),
      ];
      const ports = spec.ports && itemsOf(spec.ports).map((port) => omit(port, ['nodePort']));
      return { ...draft, spec: { ...omit(spec, allocated), ports } };
    }
    case 'PersistentVolumeClaim':
      return {
        ...draft,
        metadata: {
          ...metadata,
          annotations: filterEntries(metadata.annotations, (key) => !BINDING_ANNOTATION.test(key)),
        },
        spec: omit(
          spec,
          'pv.kubernetes.io/bound-by-controller' in metadata.annotations ? ['volumeName'] : [],
        ),
      };
    case 'PersistentVolume':
      return {
        ...draft,
        spec: {
          ...spec,
          claimRef: spec.claimRef && omit(fieldsOf(spec.claimRef), ['uid', 'resourceVersion']),
        },
      };
    case 'Pod':
      return { ...draft, spec: omit(spec, ['ephemeralContainers']) };
    default:
      return draft;
  }
}

/** The manifests without those that a cluster makes by itself: its built-in objects, and those whose controller is given too. */
export function withoutGenerated(manifests: Manifest[]): Manifest[] {
  const idOf = (kind: unknown, name: unknown, { namespace }: Fields): string =>
    JSON.stringify([kind, name, namespace]);
  // Only built-in controllers count. No operator runs here, so what an operator made would not be made again.
  const controllers = new Set(
    manifests.flatMap(({ fields: { kind, metadata, spec } }) =>
      [...WORKLOADS, CRON_JOBS].some((resource) => resource.kind === kind) ||
      (kind === SERVICES.kind && fieldsOf(spec).selector)
        ? idOf(kind, fieldsOf(metadata).name, fieldsOf(metadata))
        : [],
    ),
  );
  return manifests.filter(({ fields }) => {
    const metadata = fieldsOf(fields.metadata);
    const { kind, name } = itemsOf(metadata.ownerReferences).find(({ controller }) => controller) ?? {};
    const owners = [
      idOf(kind, name, metadata),
      // A file may have a Deployment and its pods, and not the ReplicaSet between them.
      ...(kind === REPLICA_SETS.kind
        ? [idOf(DEPLOYMENTS.kind, String(name).replace(/-\w+$/, ''), metadata)]
        : []),
      ...(fields.kind === 'Endpoints' ? [idOf(SERVICES.kind, metadata.name, metadata)] : []),
    ];
    return !owners.some((id) => controllers.has(id)) && !isBuiltInObject(fields.kind, metadata);
  });
}

function isBuiltInObject(kind: unknown, { name, namespace, uid }: Fields): boolean {
  if (kind === 'PriorityClass') return name === 'system-node-critical' || name === 'system-cluster-critical';
  if (kind === 'ConfigMap') return name === 'kube-root-ca.crt';
  return (
    uid !== undefined &&
    name === 'kubernetes' &&
    namespace === 'default' &&
    /^(Service|Endpoints|EndpointSlice)$/.test(String(kind))
  );
}
