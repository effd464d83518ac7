import { keyOf, type LiveMetadata } from './object.js';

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
