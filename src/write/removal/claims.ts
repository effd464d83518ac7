// Kubernetes keeps the claims that it made for a StatefulSet, and they hold disks. Once the set is gone, nothing shows whose they are.
import type { V1StatefulSet } from '@kubernetes/client-node';
import type { LiveMetadata, Metadata, LiveOf } from '../../api/object.js';
import { CLAIMS, STATEFUL_SETS } from '../../api/resource.js';
import { FLEET_LABEL, GROUP_LABEL, HASH_ANNOTATION, MANAGED_BY, PRODUCT } from '../../fleet/labels.js';
import { unless } from '../../kube/http/api-error.js';
import type { Client } from '../../kube/http/client.js';
import { listMetadata } from '../../kube/list.js';
import { get, patch } from '../../kube/operations.js';
import { fieldsOf, itemsOf } from '../../maps.js';

/** The group label of a StatefulSet's claims. No config has this group, since a group's name has no dot. */
export const CLAIM_GROUP = 'statefulset.claims';

/** Labels the claims that a StatefulSet of the fleet made as the fleet's. A claim that is older than the set is left alone. */
export async function markClaimsOf(client: Client, set: LiveMetadata, fleet: string): Promise<void> {
  const live = await get<LiveOf<V1StatefulSet>>(client, STATEFUL_SETS, set);
  if (live?.metadata.uid !== set.uid || !live.spec?.volumeClaimTemplates?.length) return;
  // The controller gives its claims the labels that the set selects by.
  const labelSelector = Object.entries(live.spec.selector.matchLabels ?? {})
    .map((pair) => pair.join('='))
    .join();
  const claims = await listMetadata(client, CLAIMS, { namespace: set.namespace, labelSelector });
  const labels = { [MANAGED_BY]: PRODUCT, [FLEET_LABEL]: fleet, [GROUP_LABEL]: CLAIM_GROUP };
  for (const { name, namespace, uid } of claims.filter(
    (claim) => isNamedFor(live, claim) && !isOlder(claim, live.metadata),
  )) {
    const body = { metadata: { uid, labels, annotations: { [HASH_ANNOTATION]: `${CLAIMS.kind}:` } } };
    await unless([404, 409, 422], patch(client, CLAIMS, { name, namespace }, { type: 'merge', body }));
  }
}

/** Whether a claim has the name that this StatefulSet gives to one: `TEMPLATE-SET-ORDINAL`. */
export function isNamedFor(
  set: { metadata: Metadata; spec?: unknown },
  { name, namespace }: Metadata,
): boolean {
  const stem = /^(.*)-\d+$/.exec(name)?.[1];
  return (
    namespace === set.metadata.namespace &&
    itemsOf(fieldsOf(set.spec).volumeClaimTemplates).some(
      ({ metadata }) => stem === `${String(fieldsOf(metadata).name)}-${set.metadata.name}`,
    )
  );
}

export function isOlder(
  { creationTimestamp = '' }: Pick<LiveMetadata, 'creationTimestamp'>,
  than: LiveMetadata,
): boolean {
  return creationTimestamp < (than.creationTimestamp ?? '');
}
