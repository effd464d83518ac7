import { expect, test } from 'vitest';
import { defineFleet } from '../../src/library/fleet.js';
import { seededFraction } from '../../src/random.js';
import { command } from '../support/cli.js';
import { fleetDocument, save, saveAll, scenarioDocument } from '../support/files.js';

test('the warning comes exactly when a count of the objects shows a node with too much', async () => {
  const template = save(
    'sized.yaml.hbs',
    '{ apiVersion: v1, kind: Pod, spec: { containers: [{ name: c, resources: { requests: { cpu: {{mod index 3}} } } }] } }',
  );
  const outcomes = new Set();
  for (let seed = 0; seed < 150; seed++) {
    const upTo = (most, what) => Math.floor(seededFraction(seed, what) * (most + 1));
    const fleet = await defineFleet({
      nodes: ['a', 'b'].map((name) => ({
        name,
        count: 1 + upTo(3, name),
        capacity: { cpu: 2 + upTo(6, `${name} cpu`), pods: 2 + upTo(6, `${name} pods`) },
      })),
      pods: ['p', 'q'].map((name) => ({
        name,
        count: upTo(9, name),
        placement: 'spread',
        nodeGroups: [undefined, ['b'], ['b', 'a']][upTo(2, `${name} groups`)],
        ...(upTo(1, `${name} shape`) ? { template } : { requests: { cpu: 1 } }),
      })),
    });
    const objects = [...fleet.objects()];
    const isOverfull = objects
      .filter(({ kind }) => kind === 'Node')
      .some(({ metadata, status }) => {
        const pods = objects.filter(({ spec }) => spec?.nodeName === metadata.name);
        const cpu = pods.reduce(
          (sum, { spec }) => sum + Number(spec.containers[0].resources.requests.cpu),
          0,
        );
        return pods.length > status.allocatable.pods || cpu > status.allocatable.cpu;
      });
    expect(fleet.warnings, `seed ${seed}`).toEqual(
      isOverfull ? [expect.stringContaining('fail with OutOf')] : [],
    );
    outcomes.add(isOverfull);
  }
  expect(outcomes.size).toBe(2);
});

test("a scenario's scale is warned about too", async () => {
  const fleet = fleetDocument('grown', {
    nodes: [{ name: 'n' }],
    pods: [{ name: 'p', placement: 'spread' }],
  });
  const file = saveAll('grown.yaml', fleet, scenarioDocument([{ scale: { group: 'p', count: 111 } }]));
  expect((await command(['config', 'validate', '-f', file])).stderr).toContain('fail with OutOfpods');
});
