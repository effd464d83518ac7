import type { NodeState } from './node-state.js';
import type { PodState } from './pod-state.js';
import type { Fold, Transition } from './transition.js';

/** The latest state of each node and pod, by its key. */
export class Census implements Fold {
  readonly nodes = new Map<string, NodeState>();
  readonly pods = new Map<string, PodState>();

  add(transition: Transition): void {
    if (transition.type === 'node') note(this.nodes, transition);
    if (transition.type === 'pod') note(this.pods, transition);
  }
}

function note<State>(states: Map<string, State>, { key, now }: { key: string; now?: State }): void {
  if (now) states.set(key, now);
  else states.delete(key);
}
