// How the servers of a cluster find each other. This machine finds each on loopback, at the same port.
import { hash } from 'node:crypto';
import { ENGINES } from '../../config/kwok/schema.js';
import { type Server, SERVERS } from '../components/components.js';
import { clusterFolder } from '../paths.js';
import type { ClusterSettings, ClusterState } from '../state.js';

export function isInContainers({ kwokctl }: ClusterSettings): boolean {
  return ENGINES.some((engine) => engine === kwokctl.runtime);
}

/** The host and port by which the other servers reach this one. */
export function addressOf(state: ClusterState, server: Server): string {
  const host = isInContainers(state.settings) ? containerName(state.name, server) : '127.0.0.1';
  return `${host}:${String(state.ports[server])}`;
}

/** The host names of a cluster's servers, which they have only in containers. */
export function hostsOf({ name, settings }: Pick<ClusterState, 'name' | 'settings'>): string[] {
  return isInContainers(settings) ? SERVERS.map((server) => containerName(name, server)) : [];
}

export function listenAddressOf({ settings }: ClusterState): string {
  return isInContainers(settings) ? '0.0.0.0' : '127.0.0.1';
}

/** The name of a cluster's container network. It includes a hash of the folder, since users of one engine may choose the same name. */
export function networkName(cluster: string): string {
  return `fake-nodes-${cluster.slice(0, 16)}-${hash('sha256', clusterFolder(cluster)).slice(0, 8)}`;
}

/** The name of a server's container. It is a host name too, and so has at most 63 characters. */
export function containerName(cluster: string, server: Server): string {
  return `${networkName(cluster)}-${server}`;
}
