import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { profile } from '../../src/index.js';
import { command, json, output } from '../support/cli.js';
import { KNOWN_CONTROLLER, manifestOf } from '../support/controllers.js';
import { inHome, save, saveAll } from '../support/files.js';

const MiB = 2 ** 20;

test('the memory for each pod comes within 20% of the truth, and a baseline catches more of it', async () => {
  // The program is the child of a shell, whose own memory is next to nothing.
  const run = ['sh', '-c', '"$@"; true', 'sh', ...KNOWN_CONTROLLER];
  const install = saveAll('install.yaml', ...manifestOf());
  const recording = await profile(
    { name: 'known', run, install, env: { BYTES: MiB / 2 } },
    { pods: [100, 250, 500], size: '0' },
  );

  const { bytesPerObject, peakBytesPerObject, limitReachedAt, isEstimate, points } = recording.growth;
  for (const found of [bytesPerObject, peakBytesPerObject])
    expect(Math.abs(found / (MiB / 2) - 1)).toBeLessThan(0.2);
  const ownBytes = recording.metrics.processes.known.memoryBytes.start;
  expect(Math.abs(limitReachedAt / ((200 * MiB - ownBytes) / (MiB / 2)) - 1)).toBeLessThan(0.2);
  // A restart takes two lists and two watches. While the pods come, it only resumes a watch that was cut.
  const resumed = (count) => recording.metrics.steps[`grow/${count}`].processes.known.requests.watch;
  expect([isEstimate, points.map(({ count, requests }) => requests - resumed(count))]).toEqual([
    false,
    [4, 4, 4],
  ]);
  expect(recording.metrics.nodes.end).toBe(5);

  const flags = [
    '--pods=100,250',
    '--size=0',
    '--name=known',
    `--install=${install}`,
    `--env=BYTES=${MiB}`,
    '--html=report.html',
  ];
  const gate = [
    '--baseline',
    save('main.json', recording),
    '--expect',
    'growth.bytesPerObject <= baseline + 20%',
  ];
  const { exitCode, stdout } = await command(['profile', ...flags, ...gate, '--', ...KNOWN_CONTROLLER]);
  expect(exitCode).toBe(3);
  expect(stdout).toMatch(
    /^PODS +MEMORY +PEAK AT RESTART +RESTART +CPU +REQUESTS\n.*\n.*\nMissed 1 of 1 expectation. known needs .* a pod, .* It exceeds 200Mi at about 1\d\d pods/,
  );
  expect(readFileSync(inHome('report.html'), 'utf8')).toContain('"limit":{"at":200,"label":"limit 200Mi"}');
  expect((await json('cluster list')).clusters).toEqual([]);
});

test('what --dry-run prints is a scenario that gives a growth, here of nodes that the controller does not hold', async () => {
  const file = save(
    'profile.yaml',
    await output(['profile', '--count=10,50', '--limit=1Gi', '--dry-run', '--', ...KNOWN_CONTROLLER]),
  );
  const [{ growth }] = await json(['play', '-f', file, '--runs=1']);
  expect(growth).toMatchObject({
    controller: 'known-controller',
    kind: 'Node',
    bytesPerObject: 0,
    limitReachedAt: null,
  });
});
