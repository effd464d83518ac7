import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readRows } from '../../src/config/fleet/rows.js';
import { loadConfig } from '../../src/config/load.js';
import { buildFleet } from '../../src/fleet/fleet.js';
import { plannedName, PlannedState } from '../../src/scenario/planned-state.js';
import { labelsOf } from '../../src/scenario/repeats.js';
import { chooseNodes } from '../../src/scenario/steps/choose-nodes.js';
import { draw } from '../../src/scenario/steps/rounds.js';
import { scheduleOf } from '../../src/scenario/steps/replay.js';
import { command, json, output } from '../support/cli.js';
import { fleetDocument, save, saveAll, saveFleet, scenarioDocument } from '../support/files.js';

const ANY_NODE = { noun: 'node', test: () => true };
const NODES = [
  { name: 'spot', count: 6, zones: ['a', 'b', 'c'], podCIDR: '10.0.0.0/21' },
  { name: 'steady', count: 4, labels: { tier: 'gold' } },
];
const FLEET = fleetDocument('shop', { nodes: NODES, pods: [{ name: 'web', count: 10 }] });
const validate = (steps, more) =>
  command(['config', 'validate', '-f', saveAll('play.yaml', FLEET, scenarioDocument(steps, more))]);

test('each step is planned on what the steps before will have left', async () => {
  saveFleet('extra', { nodes: [{ name: 'gpu', count: 5 }] });
  const { stdout, stderr } = await validate([
    { reclaim: { group: 'spot', percent: 50 } },
    { fail: { group: 'spot' } },
    { scale: { group: 'steady', count: 7 } },
    { drain: { selector: 'tier=gold', count: 2 } },
    { drain: { selector: 'tier=gold' } },
    { recover: {} },
    { apply: 'extra.json' },
    { roll: { selector: 'fake-nodes/group!=spot' } },
    { churn: { group: 'web', percent: '30%', every: '1s', for: '1m' } },
  ]);
  expect(stdout.split('scenario is valid.\n  ')[1]?.split('\n  '), stderr).toEqual([
    'reclaim 3 nodes',
    'fail 3 nodes',
    'scale steady to 7',
    'drain 2 nodes',
    'drain 5 nodes',
    'recover 3 nodes',
    'apply extra.json',
    'roll 12 nodes',
    'churn 3 of web every 1s',
  ]);
});

test.each([
  [{ drian: { count: 1 } }, 'steps[1].drian: unknown field. Did you mean "drain"?'],
  [{ name: 'idle' }, 'this step does nothing'],
  [{ wait: 'ready', drain: { count: 1 } }, 'a step does one thing'],
  [{ wait: 30 }, 'expected a duration'],
  [{ wait: 'redy' }, 'Did you mean "ready"?'],
  [{ wait: '1s', name: 'first' }, 'already named "first"'],
  [{ wait: '1s', name: 'a.b' }, 'cannot stand in a path'],
  [{ wait: '1s', background: true }, 'only run'],
  [{ fail: {} }, 'say which nodes'],
  [{ fail: { group: 'spott' } }, 'Did you mean "spot"?'],
  [{ fail: { group: 'web' } }, 'no node group is named "web"'],
  [{ fail: { zone: 'd' } }, 'none of these nodes is in zone "d"'],
  [{ fail: { percent: 0.5 } }, 'asks for none of the matching nodes, and the earlier steps leave 10'],
  [{ drain: { count: 11 } }, 'asks for 11 of the matching nodes, and the earlier steps leave 10'],
  [{ drain: { count: 1, percent: 5 } }, 'not both'],
  [{ recover: {} }, 'leave no failed node'],
  [{ scale: { group: 'spot', count: 9 } }, 'holds 8 nodes'],
  [{ churn: { group: 'web', percent: 1, every: '1s', for: '1s' } }, 'is none'],
  [{ churn: { group: 'web', percent: 100, every: '1ms', for: '20d' } }, 'limit'],
  [{ apply: 'absent.yaml' }, 'absent.yaml: no such file'],
  [{ delete: 'theirs.json' }, 'a play deletes only what it made'],
  [{ run: ['no-such-program'] }, 'found no program'],
  [{ run: ['kubectl get pods'] }, 'No shell reads it'],
  [{ run: 'true' }, 'expected a list'],
  [
    { together: [{ wait: '1s' }, { together: [{ scale: { group: 'wev', count: 1 } }] }] },
    'steps[1].together[1].together[0]: no group',
  ],
])('%j is refused', async (step, message) => {
  saveFleet('theirs', { nodes: NODES });
  expect(await validate([{ name: 'first', wait: '1s' }, step])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

test('every mistake is told at once, before a cluster is looked for', async () => {
  const file = saveAll(
    'play.yaml',
    FLEET,
    scenarioDocument([{ fail: {} }, { apply: 'absent' }], { expect: ['steps.x.seconds < 1'] }),
  );
  const { exitCode, stderr } = await command(['play', '-f', file]);
  expect([exitCode, stderr.match(/spec\.\w+\[\d]/g)]).toEqual([
    2,
    ['spec.steps[0]', 'spec.steps[1]', 'spec.expect[0]'],
  ]);
});

test('the schema and the view know a Scenario', async () => {
  const scenario = scenarioDocument([{ together: [{ wait: 'ready' }] }]);
  expect(await json(['config', 'view', '-f', saveAll('play.yaml', scenario)])).toContainEqual(scenario);
  expect(await output('config schema')).toMatch(/"const": "Scenario".*"reclaim".*"together".*"\$ref"/s);
  expect((await command(['config', 'view', '-f', saveAll('two.yaml', scenario, scenario)])).stderr).toContain(
    'holds one Scenario',
  );
});

describe('the roster', () => {
  async function rosterOf(seed = 0) {
    const { fleet } = await loadConfig([
      saveFleet('shop', { seed, nodes: [{ name: 'node', count: 30, zones: ['a', 'b', 'c'] }] }),
    ]);
    const planned = new PlannedState();
    planned.adopt(fleet, await buildFleet(fleet));
    return planned;
  }

  test('draws by the seed', async () => {
    const drawn = async (seed) => chooseNodes(await rosterOf(seed), { count: 5 }, ANY_NODE).map(plannedName);
    expect(await drawn(1)).toEqual(await drawn(1));
    expect(await drawn(1)).not.toEqual(await drawn(2));
  });

  test("gives a successor its predecessor's zone, and a name that no node has had", async () => {
    const planned = await rosterOf();
    const plannedGroup = planned.find('node');
    const zoneOf = ({ group, index }) =>
      group.objectsAt(index)[0].metadata.labels['topology.kubernetes.io/zone'];
    const names = plannedGroup.members.map(plannedName);
    for (const count of [1, 7, 30]) {
      const old = chooseNodes(planned, { count }, ANY_NODE);
      const fresh = await plannedGroup.replace(old);
      expect(fresh.map(zoneOf)).toEqual(old.map(zoneOf));
      plannedGroup.remove(plannedGroup.members.slice(-1));
      names.push(...[...fresh, ...(await plannedGroup.grow(1))].map(plannedName));
    }
    expect([new Set(names).size, plannedGroup.members.length]).toEqual([30 + 38 + 3, 30]);
  });
});

test('a draw has no item twice', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 40 }), fc.nat(40), fc.string(), (size, count, key) => {
      const items = [...Array(size).keys()];
      const drawn = [...draw(items, Math.min(count, size), key)];
      expect(items.filter((item) => drawn.includes(item))).toHaveLength(Math.min(count, size));
    }),
  );
});

describe('a timetable', () => {
  const of = async (csv, speed) =>
    scheduleOf(await readRows(save('rows.csv', `from,to\n${csv}`)), { at: 'from', until: 'to', speed });

  test('counts from the earliest row, at its speed', async () => {
    expect(
      (await of('1010,1030\n1000,\n1020,1020\n', 10)).map(
        ({ action, index, dueMs }) => `${dueMs} ${action} ${index}`,
      ),
    ).toEqual(['0 apply 1', '1000 apply 0', '2000 apply 2', '2000 delete 2', '3000 delete 0']);
  });

  test.each([
    ['5,4', 'rows.csv:2  this row ends at 4, before it starts at 5'],
    ['"1,000",4', 'expected seconds'],
    ['0,12902960', '149 days'],
  ])('refuses %j', async (csv, message) => {
    await expect(of(csv)).rejects.toThrow(message);
  });
});

test('labels tell all configs apart', () => {
  expect(labelsOf(['x/a.yaml', 'y/a.yaml', 'z/b.yaml', 'z/b.yaml'])).toEqual([
    'x/a.yaml',
    'y/a.yaml',
    'b.yaml',
    'b.yaml (2)',
  ]);
});
