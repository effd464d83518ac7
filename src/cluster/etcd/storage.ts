// Where and how the API server keeps its objects.
import { posix } from 'node:path';
import { extraArgsOf } from '../components/components.js';
import { inWorkdir } from '../paths.js';
import { isInContainers } from '../runtime/addresses.js';
import type { ClusterState, ClusterSettings } from '../state.js';

/** etcd still stores Nodes under their early name. */
export const NODES_FOLDER = 'minions';

/** The prefix of all the API server's keys, such as `/registry/`. */
export function keyPrefixOf(settings: ClusterSettings): string {
  const patched = extraArgsOf(settings, 'kube-apiserver').findLast(({ key }) => key === 'etcd-prefix');
  return posix.join('/', patched?.value ?? settings.kwokctl.etcdPrefix ?? 'registry', '/');
}

/** The flag by which the API server stores objects in an etcd other than the cluster's own, if it has one. */
export function foreignStorageFlag(settings: ClusterSettings): string | undefined {
  return extraArgsOf(settings, 'kube-apiserver').find(({ key }) => key.startsWith('etcd-servers'))?.key;
}

// Over a Unix socket, with no TLS, a write costs etcd about half as much. The mode of its folder keeps others out.

/** The name of the socket file in etcd's working folder. etcd requires the form host:port even for a socket. */
const NAME = 'etcd:0';
export const SOCKET_URL = `unix://${NAME}`;

/** Whether etcd is to be started with a socket. Without one, its clients use its TLS port. */
export function maySocketServe(state: ClusterState): boolean {
  if (isInContainers(state.settings)) return false;
  // A socket's path has some 100 bytes, and the API server reads it from a URL in a list.
  const isPlain = /^[\w./:-]{1,100}$/.test(inWorkdir(state, 'etcd-socket', NAME));
  // Another working folder would change what a relative path in the user's flags means.
  return isPlain && !extraArgsOf(state.settings, 'etcd').some(({ key }) => /dir|file|outputs|urls/.test(key));
}

/** The socket of the etcd that was last started, if it was given one. */
export function etcdSocketOf(state: ClusterState): string | undefined {
  const hasSocket = state.processes.etcd?.args.some((arg) => arg.endsWith(`,${SOCKET_URL}`));
  return hasSocket ? inWorkdir(state, 'etcd-socket', NAME) : undefined;
}
