import { join } from 'node:path';
import { stateFolder } from '../state-folder.js';
import type { Component } from './components/components.js';
import type { ClusterState } from './state.js';

/** All that we put in a workdir, and so all that we ever take out of one. */
export const WORKDIR_ENTRIES = [
  'kubeconfig',
  'pki',
  'etcd',
  'etcd-backup',
  'etcd-socket',
  'logs',
  'run.yaml',
  'prometheus.yaml',
  'prometheus',
] as const;

export function inWorkdir(
  { workdir }: ClusterState,
  entry: (typeof WORKDIR_ENTRIES)[number],
  ...path: string[]
): string {
  return join(workdir, entry, ...path);
}

export function logFileOf(state: ClusterState, component: Component | 'audit' | 'requests' | 'kind'): string {
  return inWorkdir(state, 'logs', `${component}.log`);
}

export function clusterFolder(name: string): string {
  return stateFolder('clusters', name);
}

export function kubeconfigOf(state: ClusterState): string {
  return inWorkdir(state, 'kubeconfig');
}
