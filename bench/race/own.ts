import { clusterDown } from '../../src/cluster/cluster.js';
import { inWorkdir } from '../../src/cluster/paths.js';
import { requireState } from '../../src/cluster/state.js';
import { CLI, CLUSTER, run } from '../testbed.js';
import type { Entrant, Load } from './entrant.js';

export function fakeNodes({ configs }: Load, isDirect: boolean): Entrant {
  const local = (...args: string[]): Promise<string> => run([...CLI, ...args, '--cluster', CLUSTER]);
  const how = isDirect ? ['--direct'] : [];
  return {
    name: ['fake-nodes', ...how].join(' '),
    isDirect,
    ownsCluster: !isDirect,
    async up() {
      await local('cluster', 'up');
      const state = requireState(CLUSTER);
      const { run: kubelet, ...others } = state.processes;
      return {
        kubeconfig: inWorkdir(state, 'kubeconfig'),
        pids: () => [kubelet, ...Object.values(others)].flatMap((daemon) => daemon?.pid ?? []),
        down: () => clusterDown(CLUSTER),
      };
    },
    createNodes: () => local('create', '-f', configs.bound, '--pods=0', ...how),
    createPods: (_, placement) => local('create', '-f', configs[placement], ...how),
    deleteAll: () => local('delete', ...how),
  };
}
