import { runtimeOf } from '../runtime/runtime.js';
import { type ClusterState, isKind } from '../state.js';
import { type Component, serversAmong } from './components.js';
import { stopDaemon } from './daemon.js';

export const ETCD_GRACE_MS = 10_000;

/** Stops components. Only etcd gets a grace period: the API server would spend a minute waiting for its watchers. */
export async function stopComponents(
  state: ClusterState,
  components: readonly Component[],
  etcdGraceMs: number,
): Promise<void> {
  if (state.kind && components.includes('kube-apiserver'))
    await (await import('../runtime/kind/kind.js')).stopKindNode(state, state.kind, etcdGraceMs);
  for (const component of components.toReversed()) {
    await stopDaemon(state.processes[component], component === 'etcd' ? etcdGraceMs : 0);
    state.processes[component] = undefined;
  }
  const servers = serversAmong(components);
  if (servers.length > 0 && !isKind(state.settings)) await (await runtimeOf(state)).clear(state, servers);
}
