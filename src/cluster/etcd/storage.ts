// Where and how the API server keeps its objects.
import { posix } from 'node:path';
import { type ClusterSettings, extraArgsOf } from '../state.js';

/** What all its keys start with, such as `/registry/`. */
export function keyPrefixOf(settings: ClusterSettings): string {
  const patched = extraArgsOf(settings, 'kube-apiserver').findLast(({ key }) => key === 'etcd-prefix');
  return posix.join('/', patched?.value ?? settings.kwokctl.etcdPrefix ?? 'registry', '/');
}

/** The flag by which it keeps some or all of them in an etcd that is not the cluster's own, if it has one. */
export function foreignStorageFlag(settings: ClusterSettings): string | undefined {
  return extraArgsOf(settings, 'kube-apiserver').find(({ key }) => key.startsWith('etcd-servers'))?.key;
}
