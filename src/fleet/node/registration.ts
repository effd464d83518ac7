import type { KubeObject } from '../../api/object.js';
import { ARCH_LABEL, OS_LABEL } from '../../api/platform.js';

/** What the default Node reports until it is in a cluster. */
export const UNKNOWN_KUBELET_VERSION = 'fake';

/** `v1.34.3+fake` for a server of `v1.34.3-eks-1234`. Operators parse it, and compare it with the server's. */
export function fakeKubeletVersion(serverVersion: string): string {
  return `${serverVersion.replace(/[-+].*/, '')}+fake`;
}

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
