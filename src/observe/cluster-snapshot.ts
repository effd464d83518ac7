import { type Amounts, sum } from '../api/requests.js';
import { unlessError, ClusterError } from '../errors.js';
import type { Client } from '../kube/http/client.js';
import { groupBy } from '../maps.js';
import type { NodeState } from './node-state.js';
import { observeOnce, type View } from './observe.js';
import type { PodState } from './pod-state.js';
import type { Fold, Transition } from './transition.js';

/** The latest state of each node and pod, by its key. */
export class ClusterSnapshot implements Fold {
  readonly nodes = new Map<string, NodeState>();
  readonly pods = new Map<string, PodState>();

  add(transition: Transition): void {
    if (transition.type === 'node') note(this.nodes, transition);
    if (transition.type === 'pod') note(this.pods, transition);
  }

  /** Each node with the pods that take room on it, and the sum of their requests. */
  loads(): (NodeState & { name: string; boundPods: PodState[]; requested: Amounts })[] {
    const byNode = groupBy(this.pods.values(), ({ nodeName = '' }) => nodeName);
    return [...this.nodes].map(([name, node]) => {
      const boundPods = byNode.get(name)?.filter(({ requests }) => requests) ?? [];
      return {
        ...node,
        name,
        boundPods,
        requested: sum(boundPods.flatMap(({ requests }) => requests ?? [])),
      };
    });
  }
}

/** Lists the view once, for a hint. Returns undefined if the cluster refuses, so that the main result is not lost. */
export function takeSnapshot(client: Client, view: View): Promise<ClusterSnapshot | undefined> {
  const snapshot = new ClusterSnapshot();
  return unlessError(
    ClusterError,
    observeOnce(client, view, [snapshot]).then(() => snapshot),
  );
}

function note<State>(states: Map<string, State>, { key, now }: { key: string; now?: State }): void {
  if (now) states.set(key, now);
  else states.delete(key);
}
