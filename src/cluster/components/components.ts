import type { ComponentPatch } from '../../config/kwok/schema.js';
import { findProcess } from '../../processes.js';
import type { ClusterState, ClusterSettings } from '../state.js';

/** The components of a local cluster, in the order in which they start. */
export const COMPONENTS = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'run',
  'prometheus',
] as const;

export type Component = (typeof COMPONENTS)[number];

/** The components other than our own `run`. These may run in containers. */
export type Server = Exclude<Component, 'run'>;

export const SERVERS = serversAmong(COMPONENTS);

export function serversAmong(components: readonly Component[]): Server[] {
  return components.filter((component) => component !== 'run');
}

export function enabledComponents({ kwokctl }: ClusterSettings): Component[] {
  const disabled: Partial<Record<Component, boolean>> = {
    'kube-controller-manager': kwokctl.disableKubeControllerManager,
    'kube-scheduler': kwokctl.disableKubeScheduler,
    prometheus: !kwokctl.prometheusPort,
  };
  return COMPONENTS.filter((component) => !disabled[component]);
}

/** The components that a command may pause while it adds or deletes many nodes. */
export const PAUSABLE: Component[] = ['kube-controller-manager', 'kube-scheduler'];

/** Whether a command that is still at work has paused the controllers. */
export function isPaused({ pausedBy = [] }: ClusterState): boolean {
  return pausedBy.some((identity) => findProcess(identity) !== 'ended');
}

/** The components that should be running now. */
export function wantedComponents(state: ClusterState): Component[] {
  const paused = isPaused(state) ? PAUSABLE : [];
  return enabledComponents(state.settings).filter((component) => !paused.includes(component));
}

/** What the user has added to a component's flags. */
export function extraArgsOf(
  { componentsPatches }: ClusterSettings,
  component: Component,
): ComponentPatch['extraArgs'] {
  return componentsPatches.flatMap(({ name, extraArgs }) => (name === component ? extraArgs : []));
}
