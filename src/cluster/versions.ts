import { versionHas } from '../api/versions.js';
import { InputError } from '../errors.js';
import type { Server } from './components/components.js';

interface Versions {
  etcdVersion?: string;
  kubeVersion?: string;
}

export function checkKubeVersion(version: string | undefined): void {
  if (version !== undefined && !versionHas(version, 'closedPorts'))
    throw new InputError(
      `Kubernetes ${version} is too old: its components open ports that need no credentials. Use 1.23.0 or later`,
    );
}

/** Whether this etcd is too old for streaming lists, in place of which client-go then makes plain ones. */
function lacksStreamingLists(version: string | undefined): boolean {
  return version !== undefined && isBefore(version, isBefore(version, '3.5.0') ? '3.4.31' : '3.5.13');
}

/**
 * The API server's gate that such an etcd calls for. Left on, it turns any watch that names no version into a streaming
 * list, which then fails or hangs.
 */
export function gateForEtcd({ etcdVersion, kubeVersion }: Versions): string | undefined {
  return lacksStreamingLists(etcdVersion) && versionHas(kubeVersion, 'watchListGate')
    ? 'WatchList=false'
    : undefined;
}

/**
 * The gates that are turned off because their work only costs time here. The API server's read all of etcd every few minutes,
 * and the scheduler's makes a logger for each node that it tries.
 */
export function costlyGatesOf(server: Server, { kubeVersion }: Versions): string | undefined {
  if (server === 'kube-apiserver' && versionHas(kubeVersion, 'etcdScanGates'))
    return 'DetectCacheInconsistency=false,SizeBasedListCostEstimate=false';
  return server === 'kube-scheduler' && versionHas(kubeVersion, 'contextualLoggingGate')
    ? 'ContextualLogging=false'
    : undefined;
}

export function isEarlierMinor(version: string, other: string): boolean {
  return isBefore(version, other.replace(/^(\d+\.\d+).*/, '$1.0'));
}

function isBefore(version: string, other: string): boolean {
  const rank = (text: string): number =>
    text.split(/[.-]/, 3).reduce((sum, part) => sum * 1000 + Number(part), 0);
  return rank(version) < rank(other);
}
