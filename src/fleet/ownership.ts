import { hash } from 'node:crypto';
import type { KubeObject, TextMap } from '../api/object.js';
import { type Taint, taintId } from '../api/placement.js';
import type { FleetSpec } from '../config/fleet/spec.js';
import { InputError } from '../errors.js';
import { LIMITS, MiB } from '../limits.js';
import { deepMerge, type Fields, fieldsOf, itemsOf } from '../maps.js';
import {
  EXCLUSION_LABELS,
  FAKE_TAINT,
  FLEET_LABEL,
  GROUP_LABEL,
  HASH_ANNOTATION,
  HOSTNAME_LABEL,
  KWOK_KEY,
  MANAGED_BY,
  OWNED_ANNOTATION,
  PRODUCT,
} from './labels.js';
import { recordOwned } from './owned.js';

/** An object under construction. Its top level, metadata, labels and annotations are its own to change. */
export type Draft = KubeObject & { metadata: { labels: TextMap; annotations: TextMap } };

/** Marks an object as this fleet's. It is the last step, whatever the template, so no template can leave it out. */
export function markAsOurs(draft: Draft, fleet: string, group: string): KubeObject {
  const { labels, annotations } = draft.metadata;
  const { hash, owned, bytes } = digestOf(draft);
  if (Object.values(annotations).reduce((sum, value) => sum + value.length, bytes) > LIMITS.objectBytes)
    throw new InputError(`larger than the limit of ${LIMITS.objectBytes / MiB} MiB`);
  labels[MANAGED_BY] = PRODUCT;
  labels[FLEET_LABEL] = fleet;
  labels[GROUP_LABEL] = group;
  annotations[HASH_ANNOTATION] = hash;
  annotations[OWNED_ANNOTATION] = owned;
  return draft;
}

export function markNode(node: Draft, fleet: string, group: string, fakeTaint: boolean): KubeObject {
  const spec = fieldsOf(node.spec);
  const own = (itemsOf(spec.taints) as unknown as Taint[]).filter(
    (taint) => taintId(taint) !== taintId(FAKE_TAINT),
  );
  const taints = fakeTaint ? [...own, FAKE_TAINT] : own;
  node.spec = { ...spec, taints: taints.length > 0 ? taints : undefined };
  markAsOurs(node, fleet, group);

  const { labels, annotations, name } = node.metadata;
  labels[HOSTNAME_LABEL] = name;
  if (!('type' in labels)) labels.type = 'kwok';
  Object.assign(labels, EXCLUSION_LABELS);
  annotations[KWOK_KEY] = 'fake';
  return node;
}

const TOLERATION = Object.freeze({ key: KWOK_KEY, operator: 'Exists', effect: 'NoSchedule' });

export function markPod(pod: Draft, fleet: FleetSpec, group: string): KubeObject {
  pod.spec = ontoFakeNodes(fieldsOf(pod.spec), fleet);
  return markAsOurs(pod, fleet.name, group);
}

/** A pod's spec that fits fake nodes alone. The node selector keeps it off real ones, where it would really run. */
export function ontoFakeNodes(spec: Fields, { name, nodes, openPlacement }: FleetSpec): Fields {
  const tolerations = [...itemsOf(spec.tolerations).filter(({ key }) => key !== KWOK_KEY), TOLERATION];
  if (!openPlacement) {
    const own = nodes.length > 0 ? { [FLEET_LABEL]: name } : { [MANAGED_BY]: PRODUCT };
    return { ...spec, nodeSelector: { ...fieldsOf(spec.nodeSelector), ...own }, tolerations };
  }
  const values = openPlacement.avoidedFleets;
  const affinity =
    values.length > 0
      ? requireOfNodes(spec.affinity, { key: FLEET_LABEL, operator: 'NotIn', values })
      : undefined;
  return deepMerge(spec, { tolerations, affinity });
}

/** What to lay over an affinity for it to require this of nodes too. Terms are alternatives, so each gains the requirement. */
export function requireOfNodes(affinity: unknown, requirement: Fields): Fields {
  const field = 'requiredDuringSchedulingIgnoredDuringExecution';
  const terms = itemsOf(fieldsOf(fieldsOf(fieldsOf(affinity).nodeAffinity)[field]).nodeSelectorTerms);
  const nodeSelectorTerms = (terms.length > 0 ? terms : [{} as Fields]).map((term) => ({
    ...term,
    matchExpressions: [...itemsOf(term.matchExpressions), requirement],
  }));
  return { nodeAffinity: { [field]: { nodeSelectorTerms } } };
}

/** What lets `apply` compare an object with the config from a metadata-only list. */
export interface Digest {
  /** A hash of all but the name, labels and annotations, which such a list shows anyway. */
  hash: string;
  owned: string;
  /** The size of what was hashed. */
  bytes: number;
}

/** The last digest. Neighbours in a group mostly differ in name alone, and comparing them is far cheaper than hashing. */
let last: { inputs: unknown; digest: Digest } | undefined;

function digestOf(object: KubeObject): Digest {
  const { labels = {}, annotations = {}, name: _name, namespace: _namespace, ...rest } = object.metadata;
  const body = { ...object, metadata: rest };
  const inputs = [body, Object.keys(labels), Object.keys(annotations)];
  if (!last || !isSame(inputs, last.inputs)) {
    const json = JSON.stringify(body);
    const digest = {
      hash: `${object.kind}:${hash('sha256', json).slice(0, 16)}`,
      owned: recordOwned(object),
      bytes: json.length,
    };
    last = { inputs, digest };
  }
  return last.digest;
}

/** Deep equality that also compares the order of keys, as the hash does. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) || Array.isArray(b))
    return (
      Array.isArray(a) &&
      Array.isArray(b) &&
      a.length === b.length &&
      a.every((item, n) => isSame(item, b[n]))
    );
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return (
    keys.length === others.length &&
    keys.every((key, n) => key === others[n] && isSame((a as Fields)[key], (b as Fields)[key]))
  );
}
