import { readFileSync, writeFileSync } from 'node:fs';
import { beforeAll } from 'vitest';
import { stopDaemon } from '../../src/cluster/components/daemon.js';
import { startComponents } from '../../src/cluster/components/start.js';
import { readState, writeState } from '../../src/cluster/state.js';
import { inCluster } from './api.js';
import { output } from './cli.js';
import { save } from './files.js';
import { takeHome } from './pool.js';
import { everything, wipe } from './wipe.js';

const PARTS = { controllers: 'kube-controller-manager', scheduler: 'kube-scheduler', run: 'run' };

export const kill = (component) => stopDaemon(readState('default').processes[component], 0);

/**
 * Gives this test file a real, empty control plane, and makes it the current context.
 * `parts` lists what runs beside etcd and the API server; `args` holds more flags for each component.
 * It comes from the pool, unless the API server needs flags of its own.
 */
export function useCluster(parts = [], args = {}) {
  beforeAll(async () => {
    const taken = args['kube-apiserver'] ? undefined : takeHome();
    if (taken) process.env.FAKE_NODES_HOME = taken.home;
    const componentsPatches = Object.entries({ etcd: { 'unsafe-no-fsync': true }, ...args }).map(
      ([name, flags]) => ({
        name,
        extraArgs: Object.entries(flags).map(([key, value]) => ({ key, value: String(value) })),
        extraEnvs: [],
      }),
    );
    if (readState('default')) await wipe(JSON.parse(readFileSync(inCluster('pristine.json'), 'utf8')));
    else await startServers(componentsPatches);

    const state = readState('default');
    const kwokctl = {
      ...state.settings.kwokctl,
      disableKubeControllerManager: !parts.includes('controllers'),
      disableKubeScheduler: !parts.includes('scheduler'),
    };
    state.settings = { kwok: {}, kwokctl, componentsPatches };
    writeState(state);
    await startComponents(
      state,
      parts.map((part) => PARTS[part]),
      {},
    );
    process.env.KUBECONFIG = inCluster('kubeconfig');

    if (!taken) return undefined;
    return async () => {
      for (const component of Object.values(PARTS)) await kill(component);
      taken.release();
    };
  });
}

async function startServers(componentsPatches) {
  const options = {
    kubeVersion: process.env.TEST_KUBE_VERSION,
    disableKubeControllerManager: true,
    disableKubeScheduler: true,
  };
  await output([
    'cluster',
    'up',
    '-f',
    save('cluster.json', { kind: 'KwokctlConfiguration', options, componentsPatches }),
  ]);
  await kill('run');
  writeFileSync(inCluster('pristine.json'), JSON.stringify((await everything()).map(({ path }) => path)));
}

export async function restartApiServer() {
  await kill('kube-apiserver');
  await startComponents(readState('default'), ['kube-apiserver'], {});
}
