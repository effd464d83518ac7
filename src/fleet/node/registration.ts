import type { KubeObject } from '../../api/object.js';
import { ARCH_LABEL, OS_LABEL } from '../../api/platform.js';
import { versionHas } from '../../api/versions.js';
import { type Fields, fieldsOf } from '../../maps.js';

/** What the default Node reports until it is in a cluster. */
export const UNKNOWN_KUBELET_VERSION = 'fake';

/** `v1.34.3+fake` for a server of `v1.34.3-eks-1234`. Operators parse it, and compare it with the server's. */
export function fakeKubeletVersion(serverVersion: string): string {
  return `${serverVersion.replace(/[-+].*/, '')}+fake`;
}

/** What a Linux kubelet of 1.36 or 1.37 declares by default. The API server wants the list sorted. */
const DECLARED_FEATURES = [
  'ExtendWebSocketsToKubelet',
  'InPlacePodLevelResourcesVerticalScaling',
  'InPlacePodVerticalScalingInitContainers',
  'RestartAllContainersOnContainerExits',
];

/** What to add to a node's status, so that it gets the pods and the resizes that a real node of its version would. */
export function declaredFeaturesFor(
  status: Fields,
  serverVersion: string | undefined,
): { declaredFeatures?: string[] } {
  const own = fieldsOf(status.nodeInfo).kubeletVersion;
  const versions = [serverVersion, typeof own === 'string' && /^v?\d/.test(own) ? own : serverVersion];
  const declares =
    !status.declaredFeatures && versions.every((version) => versionHas(version, 'declaredFeatures'));
  return declares ? { declaredFeatures: DECLARED_FEATURES } : {};
}

const STABLE_LABELS = [ARCH_LABEL, OS_LABEL];

/**
 * A new Node with the deprecated twins of its labels, which a kubelet sets too. Without them the controller manager
 * reads and patches every node to add them. They are its to keep, so they are no part of what `apply` compares.
 */
export function withBetaLabels(object: KubeObject): KubeObject {
  if (object.kind !== 'Node' || object.apiVersion !== 'v1') return object;
  // V8 is several times slower at adding keys to a copy that a spread made.
  const labels: Record<string, string> = Object.assign({}, object.metadata.labels);
  for (const key of STABLE_LABELS) if (labels[key] !== undefined) labels[`beta.${key}`] ??= labels[key];
  return { ...object, metadata: { ...object.metadata, labels } };
}
