import { runtimeOf } from '../runtime/runtime.js';
import type { ClusterState } from '../state.js';
import { type Component, serversAmong } from './components.js';
import { stopDaemon } from './daemon.js';

export const ETCD_GRACE_MS = 10_000;

/** Stops components. Only etcd gets a grace period: the API server would spend a minute waiting for its watchers. */
export async function stopComponents(
  state: ClusterState,
  components: readonly Component[],
  etcdGraceMs: number,
): Promise<void> {
  for (const component of components.toReversed()) {
    await stopDaemon(state.processes[component], component === 'etcd' ? etcdGraceMs : 0);
    state.processes[component] = undefined;
  }
  const servers = serversAmong(components);
  if (servers.length > 0) await (await runtimeOf(state)).clear(state, servers);
}
