import type { KubeObject, Metadata, TextMap } from '../../api/object.js';
import { type Taint, taintId } from '../../api/placement.js';
import { HASH_ANNOTATION } from '../../fleet/labels.js';
import { readOwned, withRemovals } from '../../fleet/owned.js';
import { type Fields, fieldsOf, omit } from '../../maps.js';

/** Whether the live object already is what the config wants, judged by metadata alone. */
export function isCurrent(live: Metadata, desired: Metadata): boolean {
  const holds = (has: TextMap = {}, wanted: TextMap = {}): boolean =>
    Object.entries(wanted).every(([key, value]) => has[key] === value);
  return holds(live.annotations, desired.annotations) && holds(live.labels, desired.labels);
}

/** Whether anything differs beyond labels and annotations. */
export function bodyChanged(live: Metadata, desired: Metadata): boolean {
  return live.annotations?.[HASH_ANNOTATION] !== desired.annotations?.[HASH_ANNOTATION];
}

export interface Patches {
  main: Fields & { metadata: Fields };
  /** A Node's status is written apart, and first: the hash in `main` then says that both were done. */
  status?: Fields;
}

/** The merge patches that update the live object and keep what others added, or undefined if it must be replaced. */
export function planUpdate(live: KubeObject, desired: KubeObject, isDrifted = false): Patches | undefined {
  const owned = readOwned(live.metadata);
  const { status, metadata, ...body } = withRemovals(desired, owned.keys);
  const main = { ...body, metadata: fieldsOf(metadata) };
  if (!isDrifted && !bodyChanged(live.metadata, desired.metadata))
    return { main: { metadata: main.metadata } };
  if (desired.apiVersion !== 'v1' || (desired.kind !== 'Node' && desired.kind !== 'Pod')) return { main };
  if (desired.kind === 'Pod') return undefined;

  const [has, wanted] = [fieldsOf(live.spec), fieldsOf(body.spec)];
  const isChanged = (field: string): boolean => JSON.stringify(has[field]) !== JSON.stringify(wanted[field]);
  // These fields can be set only once. A range that the cluster itself allocated is not in `wanted`.
  if (
    ['podCIDR', 'podCIDRs', 'providerID'].some(
      (field) => has[field] && wanted[field] !== undefined && isChanged(field),
    )
  )
    return undefined;

  // A patch replaces the whole list of taints.
  const ours = (wanted.taints ?? []) as Taint[];
  const ourIds = [...(owned.taints ?? []), ...ours.map(taintId)];
  const theirs = ((has.taints ?? []) as Taint[]).filter((taint) => !ourIds.includes(taintId(taint)));
  return {
    main: { ...main, spec: { ...wanted, taints: [...theirs, ...ours] } },
    // Conditions belong to whatever acts as the kubelet.
    status: omit(fieldsOf(status), ['conditions']),
  };
}
