import { execa } from 'execa';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { API_VERSION } from '../src/config/fleet/schema.js';
import { packageFile } from '../src/package-files.js';
import { formatTable } from '../src/results/presentation.js';
import type { Recording } from '../src/results/recording/format.js';
import { median } from '../src/stats/numbers.js';
import type { Summary } from '../src/write/engine/tally.js';
import type { Settings } from './lineup.js';
import { inTurns } from './measure.js';
import { cell } from './race/race.js';
import { CLI, onFreshCluster, run, save, type Testbed } from './testbed.js';

const OPERATOR = [process.execPath, packageFile('examples', 'operator', 'operator.js')];

/** What it costs to measure a controller: the time until its objects are Ready, with no recording and in a play that measures all. */
export async function measuring({ rounds, count }: Settings): Promise<void> {
  const databases = Math.ceil(count / 2);
  const fleetOf = (size: number): string =>
    JSON.stringify({
      apiVersion: API_VERSION,
      kind: 'Fleet',
      spec: {
        nodes: [{ name: 'node', count: Math.ceil(databases / 50), fakeTaint: false }],
        objects: [
          { name: 'crd', template: packageFile('examples', 'operator', 'manifests', 'crd.yaml') },
          {
            ...{ name: 'database', count: size, readyWhen: 'condition=Ready', values: { version: 1 } },
            template: packageFile('examples', 'operator', 'database.yaml.hbs'),
          },
        ],
      },
    });
  const [empty, full] = [await save('empty.json', fleetOf(0)), await save('full.json', fleetOf(databases))];
  const steps = [
    { name: 'load', together: [{ scale: { group: 'database', count: databases } }, { wait: 'ready' }] },
  ];
  const controllers = [
    { name: 'operator', run: OPERATOR, install: packageFile('examples', 'operator', 'manifests') },
  ];
  const scenario = await save(
    'scenario.json',
    JSON.stringify({ apiVersion: API_VERSION, kind: 'Scenario', spec: { controllers, steps } }),
  );

  const unmeasured = async ({ fakeNodes, kubeconfig }: Testbed): Promise<number> => {
    await run(fakeNodes('create', '--wait', '-f', empty));
    const operator = execa(process.execPath, OPERATOR.slice(1), {
      env: { KUBECONFIG: kubeconfig },
      reject: false,
    });
    try {
      await once(operator.stdout, 'data');
      const { readySeconds } = JSON.parse(
        await run(fakeNodes('create', '--wait', '-f', full, '-o', 'json')),
      ) as Summary;
      return readySeconds ?? NaN;
    } finally {
      operator.kill();
    }
  };
  const measured = async ({ fakeNodes }: Testbed): Promise<number> => {
    const { metrics } = JSON.parse(
      await run(fakeNodes('play', '--keep', '-f', empty, '-f', scenario, '-o', 'json')),
    ) as Recording;
    assert.equal(metrics.objects?.['databases.example.com']?.ready, databases);
    return metrics.steps.load?.seconds ?? NaN;
  };

  const sides = [
    { name: 'create --wait, beside the operator', job: unmeasured, seconds: [] as number[] },
    { name: 'play, which measures the operator', job: measured, seconds: [] as number[] },
  ];
  for (const [side] of inTurns(sides, rounds)) side.seconds.push(await onFreshCluster(CLI, true, side.job));
  const rows = sides.map(({ name, seconds }) => [
    name,
    cell(seconds),
    (median(seconds) / median(sides[0]?.seconds ?? [])).toFixed(2),
  ]);
  console.log(
    `\n${databases} Databases until Ready\n${formatTable({ head: ['', 'WALL s', 'WALL ×'], rows })}`,
  );
}
