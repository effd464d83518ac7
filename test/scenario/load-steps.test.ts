// What the steps for changing load do with no cluster. test/e2e/load.test.ts plays them.
import { expect, test } from 'vitest';
import { compareSchedulers, defineFleet, play } from '../../src/index.js';
import { command } from '../support/cli.js';
import { fleetDocument, saveAll, scenarioDocument } from '../support/files.js';
import { configMapText, deploymentText, tenants } from '../support/tenants.js';

const group = 'tenant';
const sometimes = `{{#if values.extra}}\n${configMapText('extra')}\n{{/if}}`;
const documents = [
  deploymentText('{{div 6 (default values.divisor 1)}}'),
  configMapText('{{default values.name "c"}}'),
  sometimes,
];
function validate(steps, more) {
  const fleet = fleetDocument('shop', {
    nodes: [{ name: 'node', count: 6 }],
    objects: [tenants(10, documents)],
  });
  return command(['config', 'validate', '-f', saveAll('play.yaml', fleet, scenarioDocument(steps, more))]);
}
const set = { revision: '{{revision}}' };
const pause = { wait: '1s' };

test('each step says what it will do', async () => {
  const { stdout, stderr } = await validate(
    [
      { scale: { group, count: 20, rate: 2.5, arrivals: 'poisson' } },
      { update: { group, percent: 25, set, every: '1s', for: '1m' } },
      { update: { group, set: { divisor: 2 } } },
      { repeat: { times: 3, steps: [{ name: 'out', drain: { count: 4 } }, { uncordon: {} }] } },
      { roll: { surge: 0, unavailable: 2 } },
      { fail: { fleet: 'backdrop', zone: 'a' } },
      { fail: { fleet: 'shop', count: 2 } },
      { wait: { ready: ['a/b', 'c/d'] } },
    ],
    { expect: ['steps.out.seconds < 9', 'steps.out/3.pods.evicted == 0'] },
  );
  expect(stdout.split('scenario is valid.\n  ')[1]?.split('\n  '), stderr).toEqual([
    'scale tenant to 20 at 2.5 a second',
    'update 5 of tenant every 1s',
    'update 20 of tenant',
    'repeat 2 steps 3 times',
    'roll 6 nodes',
    'fail nodes of the fleet backdrop',
    'fail 2 nodes',
    'wait for a/b, c/d',
  ]);
  expect(stderr).toBe('');
});

test('an update that is the same in every round gets a warning', async () => {
  const { stderr } = await validate([{ update: { group, set: { divisor: 2 }, every: '1s', for: '2s' } }]);
  expect(stderr).toContain('each copy changes only once');
});

test.each([
  [{ update: { group, set, every: '1s' } }, 'would never end'],
  [{ update: { group, set, for: '1s' } }, 'for needs every'],
  [{ update: { group, set, every: '0s', for: '1s' } }, 'above 0s'],
  [{ update: { group, set, percent: 1 } }, 'is none'],
  [{ update: { group, set: {} } }, 'set is empty'],
  [
    { update: { group, set: { revison: 1 } } },
    'set.revison: no template reads {{values.revison}}. Did you mean "revision"?',
  ],
  [{ update: { group, set: { revision: '{{round}}' } } }, 'unknown variable "round"'],
  [{ update: { group, set: { divisor: 1 } } }, 'this changes no object'],
  [
    { update: { group, set: { divisor: '{{sub 50 revision}}' }, every: '1s', for: '1m' } },
    'division by zero',
  ],
  [{ update: { group, set: { name: 'other' } } }, 'would add the ConfigMap "other"'],
  [{ update: { group, set: { extra: true } } }, 'would add the ConfigMap "extra"'],
  [{ update: { group, set, every: '1ms', for: '2m' } }, 'limit of 1,000,000 updates'],
  [{ scale: { group, count: 20, arrivals: 'even' } }, 'arrivals needs a rate'],
  [{ scale: { group, count: 20, rate: 0 } }, 'above 0'],
  [{ scale: { group, count: 20, rate: 1, arrivals: 'poison' } }, 'Did you mean "poisson"?'],
  [{ scale: { group, count: 9000, rate: 0.001 } }, 'would take 105 days'],
  [{ repeat: { steps: [pause] } }, 'times: missing'],
  [{ repeat: { times: 'forever', steps: [pause] } }, 'a whole number from 1 to 1,000'],
  [{ repeat: { times: 2, steps: [] } }, 'the list is empty'],
  [
    { repeat: { times: 999, steps: [{ repeat: { times: 999, steps: [pause] } }] } },
    'with each round counted',
  ],
  [
    { repeat: { times: 9, steps: [{ reclaim: { count: 4 } }] } },
    /^[^\n]*round 2: this step asks for 4 .* leave 2 nodes[^\n]*$/,
  ],
  [
    {
      repeat: {
        times: 2,
        steps: [
          { name: 'a', ...pause },
          { name: 'a', ...pause },
        ],
      },
    },
    'already named "a"',
  ],
  [{ uncordon: {} }, 'leave no drained node'],
  [{ roll: { surge: 0, unavailable: 0 } }, 'both 0'],
  [{ roll: { fleet: 'backdrop' } }, "only for a fleet of the play's own"],
  [{ drain: { fleet: 'backdrop' } }, 'say which nodes'],
  [{ wait: { ready: ['web'] } }, 'expected NAMESPACE/NAME'],
  [{ wait: { ready: [] } }, 'the list is empty'],
  [{ wait: { redy: ['a/b'] } }, 'Did you mean "ready"?'],
])('%j is refused', async (step, problem) => {
  const { exitCode, stderr } = await validate([step]);
  expect([exitCode, stderr]).toEqual([
    2,
    problem instanceof RegExp ? expect.stringMatching(problem) : expect.stringContaining(problem),
  ]);
});

test("an update cannot move objects by the group's namespace", async () => {
  const fleet = { pods: [{ name: 'pod', namespace: 'n-{{values.a}}', values: { a: 1 } }] };
  await expect(play({ fleet, steps: [{ update: { group: 'pod', set: { a: 2 } } }] })).rejects.toThrow(
    'would add the Pod',
  );
});

test('a round that there will not be has no metrics to expect', async () => {
  const steps = [{ repeat: { times: 2, steps: [{ name: 'a', ...pause }] } }];
  expect((await validate(steps, { expect: ['steps.a/3.seconds < 1'] })).stderr).toContain(
    'no step is named "a/3"',
  );
});

test('a definition is checked as a file is, and a fleet that exists needs a cluster that does', async () => {
  await expect(play({ steps: [{ drian: {} }] })).rejects.toMatchObject({ field: 'spec.steps[0].drian' });
  await expect(play(scenarioDocument([pause]))).rejects.toThrow('no apiVersion and kind around it');
  await expect(play(undefined)).rejects.toThrow('expected a scenario');
  const shard = await defineFleet({ nodes: [{ name: 'n' }] }, { shard: '0/2' });
  await expect(play({ fleet: shard, steps: [] })).rejects.toThrow('one shard');
  await expect(compareSchedulers({ steps: [{ fail: { fleet: 'backdrop', count: 1 } }] }, {})).rejects.toThrow(
    'each run has a new cluster',
  );
});
