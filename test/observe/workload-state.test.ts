import { expect, test } from 'vitest';
import { workloadState } from '../../src/observe/workload-state.js';

const WHOLE = { observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 3 };
const rolling = (partition) => ({
  replicas: 3,
  updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition } },
});
const DAEMONS = {
  observedGeneration: 2,
  desiredNumberScheduled: 4,
  numberReady: 4,
  updatedNumberScheduled: 4,
};
const condition = (type, reason) => ({ conditions: [{ type, status: 'True', reason }] });

test.each([
  ['Deployment', { replicas: 3 }, WHOLE, undefined],
  ['Deployment', { replicas: 0 }, { observedGeneration: 2 }, undefined],
  ['Deployment', { replicas: 3 }, { ...WHOLE, observedGeneration: 1 }, 'not yet seen by its controller'],
  ['Deployment', { replicas: 3 }, { ...WHOLE, readyReplicas: undefined }, '0 of 3 pods are ready'],
  ['Deployment', { replicas: 3 }, { ...WHOLE, replicas: 4 }, 'its rollout is under way'],
  ['Deployment', { replicas: 3, paused: true }, { ...WHOLE, updatedReplicas: 0 }, undefined],
  ['StatefulSet', rolling(0), { ...WHOLE, updatedReplicas: 1 }, 'its rollout is under way'],
  ['StatefulSet', rolling(2), { ...WHOLE, updatedReplicas: 1 }, undefined],
  ['ReplicaSet', { replicas: 3 }, { ...WHOLE, updatedReplicas: undefined }, undefined],
  ['DaemonSet', {}, DAEMONS, undefined],
  ['DaemonSet', {}, { ...DAEMONS, numberReady: 1 }, '1 of 4 pods are ready'],
  ['DaemonSet', {}, { desiredNumberScheduled: 0, numberReady: 0 }, 'not yet seen by its controller'],
  ['Job', {}, { active: 1, ready: 0 }, 'none of its pods is running'],
  ['Job', { parallelism: 8 }, { ready: 1 }, undefined],
  ['Job', {}, { succeeded: 1, ...condition('Complete') }, undefined],
  ['Job', { suspend: true }, {}, undefined],
  [
    'Job',
    {},
    { succeeded: 1, ...condition('Failed', 'DeadlineExceeded') },
    'it has failed: DeadlineExceeded',
  ],
])('%s %j %j', (kind, spec, status, obstacle) =>
  expect(workloadState(kind, { metadata: { generation: 2 }, spec, status }).obstacle).toBe(obstacle),
);
