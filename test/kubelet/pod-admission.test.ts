import { expect, test } from 'vitest';
import { PodAdmission } from '../../src/kubelet/pod/pod-admission.js';

const NODE = { metadata: { name: 'n' }, status: { allocatable: { cpu: '2', pods: '30' } } };
const podOf = (name, requests, status = undefined) => ({
  metadata: { name, uid: name, generation: 1 },
  spec: { nodeName: 'n', containers: [{ name: 'c', resources: { requests } }] },
  status,
});

function admissionOf() {
  const handlers = [];
  const retried = [];
  const admission = new PodAdmission({ subscribe: (handler) => handlers.push(handler) }, (key) =>
    retried.push(key),
  );
  return { admission, retried, change: (change) => handlers[0].onChange(change) };
}

test('tenths of a core fill a node exactly, and a resource that it does not list is not counted', () => {
  const { admission } = admissionOf();
  const reviews = Array.from({ length: 21 }, (_, n) =>
    admission.review(podOf(`p${n}`, { cpu: '100m', 'example.com/licence': '1' }), NODE),
  );
  expect(reviews.slice(0, 20)).toEqual(Array(20).fill({}));
  expect(reviews[20].rejection).toEqual({
    reason: 'OutOfcpu',
    message:
      "Pod was rejected: Node didn't have enough resource: cpu, requested: 100, used: 2000, capacity: 2000",
  });
});

test('pods that ran before keep their room, even past the limit, until they end', () => {
  const { admission, change } = admissionOf();
  const old = podOf('old', { cpu: '3' }, { startTime: 'then' });
  change({ now: old });
  expect(admission.review(old, NODE)).toEqual({});
  expect(admission.review(podOf('modest', {}), NODE)).toEqual({});
  expect(admission.review(podOf('new', { cpu: '1' }), NODE).rejection.reason).toBe('OutOfcpu');
  change({ before: old, now: { ...old, status: { phase: 'Succeeded' } } });
  expect(admission.review(podOf('new', { cpu: '1' }), NODE)).toEqual({});
});

test('a resize is infeasible, or deferred until there is room', () => {
  const { admission, change, retried } = admissionOf();
  const [a, b] = ['a', 'b'].map((name) => podOf(name, { cpu: '1' }));
  for (const pod of [a, b]) admission.review(pod, NODE);
  const grown = (cpu, generation) => ({ ...podOf('a', { cpu }), metadata: { ...a.metadata, generation } });
  expect(admission.review(grown('3', 2), NODE).resizeRefusal).toEqual({
    reason: 'Infeasible',
    message: "Node didn't have enough capacity: cpu, requested: 3000, capacity: 2000",
  });
  expect(admission.review(grown('2', 3), NODE).resizeRefusal.reason).toBe('Deferred');
  change({ before: b });
  expect([retried, admission.review(grown('2', 3), NODE)]).toEqual([['a'], {}]);
  expect(admission.review(b, NODE).rejection.reason).toBe('OutOfcpu');
});
