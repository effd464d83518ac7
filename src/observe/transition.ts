import type { NodeState } from './node-state.js';
import type { PodState } from './pod-state.js';
import type { TrackedState } from './tracked.js';
import type { WorkloadState } from './workload-state.js';

interface Step<Type, State> {
  type: Type;
  kind: string;
  /** `namespace/name`, or a node's name. */
  key: string;
  /** When it arrived, on the monotonic clock. Kubernetes' own times are whole seconds. */
  at: number;
  /** The object was there before the observation began. */
  isInitial: boolean;
  /** Absent when the object is new. An object that is replaced under the same name gives a removal and then an addition. */
  before?: State;
  /** Absent when it is gone. */
  now?: State;
}

export type NodeTransition = Step<'node', NodeState>;
export type PodTransition = Step<'pod', PodState>;
export type WorkloadTransition = Step<'workload', WorkloadState>;
export type TrackedTransition = Step<'tracked', TrackedState>;
export type ObjectTransition = NodeTransition | PodTransition | WorkloadTransition | TrackedTransition;

/** A kind could not be watched from `since` until `at`. What happened meanwhile is dated late, or skipped. */
export interface Gap {
  type: 'gap';
  kind: string;
  since: number;
  at: number;
}

export type Transition = ObjectTransition | Gap;

/** Works an answer out from transitions alone: it reads no clock and asks no server. */
export interface Fold {
  add(transition: Transition): void;
}
