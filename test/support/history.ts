import { Timeline } from '../../src/observe/timeline.js';

const NONE = { cpu: 0, memory: 0, gpu: 0, pods: 0 };
const DEFAULTS = {
  node: { isReady: true, isFailed: false, hasFakeTaint: true, allocatable: NONE },
  pod: {
    phase: 'Running',
    isReady: true,
    isTerminating: false,
    isUnschedulable: false,
    toleratesFakeTaint: true,
  },
  workload: { hasFailed: false },
};

export const PENDING = {
  phase: 'Pending',
  isReady: false,
  pendingReason: 'no room',
  obstacle: 'Pending: no room',
};
export const DOWN = { isReady: false, isFailed: true };

/**
 * Tells folds a history, as an observer would. `node(at, key, changes)` and its like lay `changes` over the object's
 * last state; `null` removes it. What happens at time 0 was there from the start.
 */
export function history(folds, seesAllNodes = true) {
  const timeline = new Timeline(folds, seesAllNodes);
  const states = new Map();
  const teller =
    (type, kind) =>
    (at, key, changes = {}) => {
      const before = states.get(`${type} ${key}`);
      const now = changes === null ? undefined : { uid: key, ...DEFAULTS[type], ...before, ...changes };
      states.set(`${type} ${key}`, now);
      timeline.add({ type, kind, key, at, isInitial: at === 0, before, now });
    };
  return {
    node: teller('node', 'Node'),
    pod: teller('pod', 'Pod'),
    workload: teller('workload', 'Deployment'),
    job: teller('workload', 'Job'),
    daemonSet: teller('workload', 'DaemonSet'),
    states,
  };
}
