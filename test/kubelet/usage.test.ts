import { expect, test } from 'vitest';
import { compileUsage, countReadyReplicas, formatUsage } from '../../src/kubelet/addons/usage.js';
import { configOf } from '../../src/library/config.js';

const containers = [{ name: 'app', resources: { requests: { cpu: '2' } } }, { name: 'proxy' }];
const podOf = (uid, annotations = {}, { hash = 'a', ready = 'True', owner = 'web' } = {}) => ({
  metadata: {
    ...{ uid, name: uid, annotations },
    labels: { 'pod-template-hash': hash },
    ownerReferences: [{ controller: true, kind: 'ReplicaSet', name: `${owner}-${hash}` }],
  },
  spec: { containers },
  status: {
    conditions: [{ type: 'Ready', status: ready }],
    containerStatuses: containers.map(({ name }) => ({ name, state: { running: {} } })),
  },
});

function cpuOf(pods, rules = [], onProblem = undefined) {
  const [usageOf, readyReplicasOf] = [compileUsage(rules, onProblem), countReadyReplicas(pods)];
  return pods.map((pod) =>
    usageOf(pod, readyReplicasOf(pod))
      .map(({ usage }) => formatUsage(usage).cpu)
      .join(' '),
  );
}

test('a load is shared by the Ready pods of one Deployment, old and new', () => {
  const load = { 'fake-nodes/load-cpu': '2' };
  const pods = [{}, {}, { hash: 'b' }, { ready: 'False' }, { owner: 'other' }].map((how, n) =>
    podOf(`p${n}`, load, how),
  );
  expect(cpuOf(pods)).toEqual(['666m 0m', '666m 0m', '666m 0m', '1m 1m', '2000m 0m']);
});

test("kwok's annotation beats a rule, and a broken one is told of", () => {
  const problems = [];
  const pods = [{}, { 'kwok.x-k8s.io/usage-cpu': '300m' }, { 'fake-nodes/load-cpu': 'much' }].map((notes) =>
    podOf('p', notes),
  );
  expect(cpuOf(pods, [{ usage: { cpu: '150%' } }], (problem) => problems.push(problem))).toEqual([
    '3000m 1m',
    '300m 300m',
    '3000m 1m',
  ]);
  expect(problems).toEqual([expect.stringContaining('load-cpu is ignored')]);
});

test.each([
  [{ usage: { memory: '512m' } }, 'Did you mean 512Mi?'],
  [{ usage: { cpu: 'half%' } }, 'a share of the request'],
  [{ readyDelay: '1s', probes: true }, 'not both'],
  [{ readyDelay: 'probe' }, 'readyDelay'],
])('the rule %j is refused', (rule, message) =>
  expect(configOf({ lifecycle: { rules: [rule] } })).rejects.toThrow(message),
);
