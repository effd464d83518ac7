import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ClusterSnapshot } from '../../src/observe/cluster-snapshot.js';
import { history } from '../support/history.js';

function recorder() {
  const transitions = [];
  return { transitions, add: (transition) => transitions.push(transition) };
}

test('a pod is ready only while its node is, and each change has the time of its cause', () => {
  const seen = recorder();
  const { node, pod } = history([seen]);
  pod(1, 'p', { nodeName: 'n' });
  node(2, 'n');
  node(3, 'n', { isReady: false });
  pod(4, 'p', { isReady: false });
  pod(5, 'p', { isReady: true });
  node(6, 'n', { isReady: true });
  node(7, 'n', null);
  const ofPod = seen.transitions
    .filter(({ type }) => type === 'pod')
    .map(({ at, now }) => `${now.isReady}@${at}`);
  expect(ofPod).toEqual(['false@1', 'true@2', 'false@3', 'true@6', 'false@7']);
});

test('where only some nodes are observed, a pod is taken at its word', () => {
  const snapshot = new ClusterSnapshot();
  history([snapshot], false).pod(1, 'p', { nodeName: 'unseen' });
  expect(snapshot.pods.get('p').isReady).toBe(true);
});

test('whatever happens, the transitions of an object chain up, each changes something, and they end in the truth', () => {
  const names = fc.constantFrom('a', 'b', 'c');
  const changes = fc.record({ uid: fc.constantFrom('1', '2'), isReady: fc.boolean(), nodeName: names });
  const step = fc.tuple(fc.constantFrom('node', 'pod'), names, fc.option(changes));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const [seen, snapshot] = [recorder(), new ClusterSnapshot()];
      const told = history([seen, snapshot]);
      steps.forEach(([type, key, change], at) => told[type](at + 1, key, change));

      const last = new Map();
      for (const { type, key, before, now } of seen.transitions) {
        expect(before).toEqual(last.get(type + key));
        expect(now).not.toEqual(before);
        if (before && now) expect(now.uid).toBe(before.uid);
        last.set(type + key, now);
      }
      for (const key of ['a', 'b', 'c']) {
        const pod = told.states.get(`pod ${key}`);
        const isReady = pod && pod.isReady && told.states.get(`node ${pod.nodeName}`)?.isReady === true;
        expect(snapshot.pods.get(key)?.isReady).toBe(isReady);
      }
    }),
  );
});
