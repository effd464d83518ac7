import { type Component, enabledComponents, wantedComponents } from './components/components.js';
import { pidOf } from './components/daemon.js';
import { kubeconfigOf } from './paths.js';
import { clusterNames, type ClusterState, serverOf, tryReadState } from './state.js';

export interface ClusterOutline {
  name: string;
  state: 'running' | 'partly running' | 'stopped' | 'unreadable';
  kubeVersion?: string;
  server?: string;
  kubeconfig?: string;
}

export interface ComponentStatus {
  name: Component;
  running: boolean;
  /** Present while a command that adds or deletes many nodes has stopped it. */
  paused?: true;
  pid?: number;
  port?: number;
}

export function listClusters(): ClusterOutline[] {
  return clusterNames().toSorted().map(outlineOf);
}

export function componentsOf(state: ClusterState): ComponentStatus[] {
  const { settings, processes, ports } = state;
  const wanted = wantedComponents(state);
  return enabledComponents(settings).map((name) => {
    const pid = pidOf(processes[name]);
    return {
      name,
      running: pid !== undefined,
      ...(!wanted.includes(name) && { paused: true }),
      pid,
      port: ports[name],
    };
  });
}

function outlineOf(name: string): ClusterOutline {
  const state = tryReadState(name);
  if (!state) return { name, state: 'unreadable' };
  const running = componentsOf(state).map((component) => component.running);
  return {
    name,
    state: running.every(Boolean) ? 'running' : running.some(Boolean) ? 'partly running' : 'stopped',
    kubeVersion: state.kind?.version ?? state.settings.kwokctl.kubeVersion,
    server: state.ports['kube-apiserver'] === undefined ? undefined : serverOf(state),
    kubeconfig: kubeconfigOf(state),
  };
}
