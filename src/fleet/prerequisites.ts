import { keyOf, type KubeObject } from '../api/object.js';

/** What a fleet needs but does not own: it is created if absent, and never updated. */
export function isPrerequisite({ apiVersion, kind, metadata }: KubeObject): boolean {
  if (apiVersion === 'v1')
    return kind === 'Namespace' || (kind === 'ServiceAccount' && metadata.name === 'default');
  return kind === 'CustomResourceDefinition' && apiVersion.startsWith('apiextensions.k8s.io/');
}

const BUILT_IN = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
const ORDER = ['DeviceClass', 'CustomResourceDefinition', 'Namespace', 'ServiceAccount'];

/** The prerequisites that templates give and that the namespaces in use imply, in the order in which to create them. */
export function listPrerequisites(
  given: KubeObject[],
  namespaces: Iterable<string>,
  podNamespaces: Iterable<string>,
): KubeObject[] {
  const implied: KubeObject[] = [
    ...[...namespaces]
      .filter((name) => !BUILT_IN.includes(name))
      .map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
    // A namespace refuses pods until it has this account, and only a controller manager would add it.
    ...[...podNamespaces].map((namespace) => ({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'default', namespace },
    })),
  ];
  const unique = new Map(
    [...implied, ...given].map((object) => [`${object.kind} ${keyOf(object.metadata)}`, object]),
  );
  return [...unique.values()].sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
}
