import { expect, test } from 'vitest';
import { Replicas } from '../../src/record/metrics/replicas.js';
import { WaitConditions } from '../../src/scenario/wait-conditions.js';
import { DOWN, history, PENDING } from '../support/history.js';

function watching() {
  const [conditions, replicas] = [new WaitConditions(['ours']), new Replicas()];
  const told = history([conditions, { add: (transition) => replicas.follow(transition) }]);
  told.node(0, 'fake', { fleet: 'ours' });
  const waitsFor = (goal, now = 10_000) =>
    conditions.obstaclesTo(goal, replicas.workloads, { since: 0, now }).map(({ key }) => key);
  return { ...told, waitsFor };
}

test('what was broken before, and is not ours, is not waited for', () => {
  const { workload, pod, job, waitsFor } = watching();
  workload(0, 'prod/broken', { wanted: 1 });
  pod(0, 'prod/stuck', PENDING);
  job(0, 'prod/endless', { wanted: 1 });
  expect(['ready', 'finished', 'settled'].flatMap((goal) => waitsFor(goal))).toEqual([]);
  workload(0, 'x/ours', { wanted: 1, fleet: 'ours' });
  job(5, 'x/new', { wanted: 1 });
  pod(5, 'x/bare', PENDING);
  expect([waitsFor('ready'), waitsFor('finished')]).toEqual([['x/ours', 'x/bare'], ['x/new']]);
});

test('a workload is not whole while its pods are on a dead node, whatever its controller says', () => {
  const { workload, pod, node, waitsFor } = watching();
  workload(0, 'x/web', { wanted: 1, ready: 1 });
  pod(0, 'x/web-1', { nodeName: 'fake', workload: 'Deployment x/web' });
  expect(waitsFor('ready')).toEqual([]);
  node(5, 'fake', DOWN);
  pod(6, 'x/agent', { ...PENDING, nodeName: 'fake' });
  expect(waitsFor('ready')).toEqual(['x/web']);
});

test('it is settled once every pod has been tried, and nothing has stirred for a while', () => {
  const { pod, waitsFor } = watching();
  pod(1000, 'x/big', PENDING);
  expect(waitsFor('settled')).toEqual(['x/big']);
  pod(1100, 'x/big', { isUnschedulable: true });
  expect([waitsFor('settled', 3900).length, waitsFor('settled', 4000).length]).toEqual([1, 0]);
});
