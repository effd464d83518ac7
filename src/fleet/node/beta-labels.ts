import type { KubeObject } from '../../api/object.js';
import { ARCH_LABEL, OS_LABEL } from '../../api/platform.js';

const STABLE_LABELS = [ARCH_LABEL, OS_LABEL];

/**
 * A new Node with the deprecated twins of its labels, which a kubelet sets too. Without them the controller manager
 * reads and patches every node to add them. They are its to keep, so they are no part of what `apply` compares.
 */
export function withBetaLabels(object: KubeObject): KubeObject {
  if (object.kind !== 'Node' || object.apiVersion !== 'v1') return object;
  const labels = { ...object.metadata.labels };
  for (const key of STABLE_LABELS) if (labels[key] !== undefined) labels[`beta.${key}`] ??= labels[key];
  return { ...object, metadata: { ...object.metadata, labels } };
}
