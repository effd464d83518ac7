import { randomInt } from 'node:crypto';
import getPort, { clearLockedPorts } from 'get-port';
import { needEndpoint } from '../../config/addons.js';
import { ClusterError, InputError } from '../../errors.js';
import { settingsInEffect } from '../settings.js';
import type { ClusterState } from '../state.js';
import type { Component } from './components.js';
import { isRunning } from './daemon.js';

const OPTION_NAMES = {
  etcd: 'etcdPort',
  'etcd-peer': 'etcdPeerPort',
  'kube-apiserver': 'kubeApiserverPort',
  'kube-controller-manager': 'kubeControllerManagerPort',
  'kube-scheduler': 'kubeSchedulerPort',
  run: 'kwokControllerPort',
  prometheus: 'prometheusPort',
} as const;

/** Gives each component that is to start the port that it was told, else the one it had, else a free one. */
export async function assignPorts(state: ClusterState, starting: Component[]): Promise<void> {
  const isPartlyUp = Object.values(state.processes).some(isRunning);
  const isScraped = isRunning(state.processes.prometheus);
  const names: (keyof ClusterState['ports'])[] = [...starting];
  if (starting.includes('etcd')) names.push('etcd-peer');
  if (starting.includes('run') && needEndpoint(settingsInEffect(state).with)) names.push('kubelet');
  for (const name of names) {
    const option = name === 'kubelet' ? undefined : OPTION_NAMES[name];
    const [fixed, earlier] = [option && state.settings.kwokctl[option], state.ports[name]];
    // Components that are running know these ports, so they cannot move.
    const isKnown =
      earlier && isPartlyUp && (isScraped || name.startsWith('etcd') || name === 'kube-apiserver');
    const wanted = isKnown ? earlier : (fixed ?? earlier);
    if (wanted && (await isFree(wanted))) state.ports[name] = wanted;
    else if (isKnown)
      throw new ClusterError(
        `another program has taken port ${earlier} of ${name}. End it, or run "fake-nodes cluster stop" so that the ports can move`,
      );
    else if (fixed) throw new InputError(`port ${fixed}, given as ${String(option)}, is in use`);
    else
      state.ports[name] = await getPort({ host: '127.0.0.1', port: Array.from({ length: 50 }, randomPort) });
  }
}

/** A port below the system's ephemeral range, from which an outgoing connection could take it before it is bound. */
function randomPort(): number {
  return randomInt(15_000, 30_000);
}

async function isFree(port: number): Promise<boolean> {
  // get-port would refuse a port that it handed to this process a moment ago.
  clearLockedPorts();
  return (await getPort({ host: '127.0.0.1', port })) === port;
}
