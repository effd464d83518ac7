// What a cloud would provide for the fleet, and bill.
import type { V1StorageClass } from '@kubernetes/client-node';
import { keyOf, type KubeObject, type Metadata, type LiveOf } from '../../api/object.js';
import { CLAIMS, STATEFUL_SETS, STORAGE_CLASSES, VOLUMES } from '../../api/resource.js';
import { PRODUCT, PROVISIONER } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { withoutManagedFields, list } from '../../kube/list.js';
import { get } from '../../kube/operations.js';
import { type Fields, fieldsOf } from '../../maps.js';
import { isNamedFor, isOlder } from '../removal/claims.js';
import { ForeignObjects } from './foreign.js';
import { type Finding, nameOfObject, mapsIn, PlannedObjects, type PlannedPod } from './planned.js';

export async function findLoadBalancers(
  planned: PlannedObjects,
  foreign: ForeignObjects,
): Promise<Finding[]> {
  const balanced = planned
    .ofKind('Service', 'Ingress', 'Gateway')
    .filter(({ kind, spec }) => kind !== 'Service' || fieldsOf(spec).type === 'LoadBalancer');
  if (balanced.length === 0 || !(await foreign.isShared())) return [];
  const problem = 'these would get a real load balancer, or a route in one';
  return [{ problem, objects: balanced.map(nameOfObject) }];
}

export async function findVolumes(planned: PlannedObjects, foreign: ForeignObjects): Promise<Finding[]> {
  if (planned.namespaces.length === 0 || !(await foreign.isShared())) return [];
  const claims = [...planned.objects((kind) => kind !== 'Node')].flatMap((source) =>
    claimSpecsIn(source).map((spec) => ({ source, spec })),
  );
  const fakeClasses = claims.length > 0 ? await findFakeClasses(foreign.client) : [];
  const own = new Set(planned.ofKind(CLAIMS.kind).map(({ metadata }) => keyOf(metadata)));
  const isReal = ({ volumeName, storageClassName }: Fields): boolean =>
    Boolean(volumeName) || !fakeClasses.includes(storageClassName ?? undefined);
  const mountsForeignClaim = ({ source, spec }: PlannedPod): boolean =>
    (spec.volumes ?? []).some(
      ({ persistentVolumeClaim: claim }) =>
        claim !== undefined && !own.has(keyOf({ ...source.metadata, name: claim.claimName })),
    );
  return [
    {
      problem: `these would claim real volumes, since their storage class is not "${PRODUCT}"`,
      objects: claims.filter(({ spec }) => isReal(spec)).map(({ source }) => nameOfObject(source)),
    },
    {
      problem: "these would mount claims that are not the fleet's, and could keep them from real pods",
      objects: [
        ...[...planned.pods()].filter(mountsForeignClaim).map(({ source }) => source),
        ...(await takingOverClaims(planned.ofKind(STATEFUL_SETS.kind), foreign)),
      ].map(nameOfObject),
    },
    {
      problem: "these volumes are not reserved for a claim of the fleet, and could be bound to anyone's",
      objects: planned
        .ofKind(VOLUMES.kind)
        .filter(({ spec }) => !own.has(keyOf({ name: '', ...fieldsOf(fieldsOf(spec).claimRef) })))
        .map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    },
  ];
}

/** A StatefulSet uses any claim that has the name which it would give, and its retention policy may then delete that. */
async function takingOverClaims(sets: KubeObject[], foreign: ForeignObjects): Promise<KubeObject[]> {
  const clashing: KubeObject[] = [];
  for (const set of sets.filter(({ spec }) => fieldsOf(spec).volumeClaimTemplates)) {
    const named = (await foreign.of(CLAIMS)).filter(({ metadata }) => isNamedFor(set, metadata));
    const live = named.length > 0 ? await get(foreign.client, STATEFUL_SETS, set.metadata) : undefined;
    if (named.some(({ metadata }) => !live || isOlder(metadata, live.metadata))) clashing.push(set);
  }
  return clashing;
}

/** The specs of the claims in an object: its own, a StatefulSet's templates, and those of ephemeral volumes. */
function claimSpecsIn(object: KubeObject): Fields[] {
  const isClaimSpec = ({ resources }: Fields): boolean => 'storage' in fieldsOf(fieldsOf(resources).requests);
  return [...mapsIn(object.spec, isClaimSpec)];
}

/** The names of the classes that `run` provides for, with `undefined` if every default class is one. */
async function findFakeClasses(client: Client): Promise<unknown[]> {
  const pick = withoutManagedFields<LiveOf<V1StorageClass>>;
  const classes = (await unless([403], list(client, STORAGE_CLASSES, {}, pick))) ?? [];
  const isFake = ({ provisioner }: LiveOf<V1StorageClass>): boolean => provisioner === PROVISIONER;
  const defaults = classes.filter(({ metadata }) => isDefaultClass(metadata));
  return [
    PRODUCT,
    ...classes.filter(isFake).map(({ metadata }) => metadata.name),
    ...(defaults.length > 0 && defaults.every(isFake) ? [undefined] : []),
  ];
}

/** Whether a StorageClass or an IngressClass is the cluster's default. */
export function isDefaultClass({ annotations = {} }: Metadata): boolean {
  return Object.entries(annotations).some(
    ([key, value]) => key.endsWith('/is-default-class') && value === 'true',
  );
}
