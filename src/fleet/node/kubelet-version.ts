/** What the default Node reports until it is in a cluster. */
export const UNKNOWN_KUBELET_VERSION = 'fake';

/** `v1.34.3+fake` for a server of `v1.34.3-eks-1234`. Operators parse it, and compare it with the server's. */
export function fakeKubeletVersion(serverVersion: string): string {
  return `${serverVersion.replace(/[-+].*/, '')}+fake`;
}
