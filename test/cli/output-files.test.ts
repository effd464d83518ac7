import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { BIN, command, output } from '../support/cli.js';
import { inHome, inProject, save, saveFleet } from '../support/files.js';

const [RECORDING, BENCH] = ['recording-1.json', 'v1/bench.json'].map((name) =>
  inProject('test/fixtures', name),
);
const read = (file) => readFileSync(file, 'utf8');

/** Runs the CLI where no file can grow past one block, as on a disk that fills up. */
const onFullDisk = (...args) =>
  execa('bash', ['-c', 'ulimit -f 1; exec "$@"', '-', process.execPath, BIN, ...args], { reject: false });

test.each([
  ['play -f FILE --out FILE'],
  ['record --out FILE'],
  ['record --html FILE'],
  ['bench -f FILE --out FILE'],
  ['bench -f FILE --html FILE'],
  [`bench report ${BENCH} --out FILE`],
  [`report ${RECORDING} --html FILE`],
  ['cluster save FILE'],
])('%s leaves a config alone', async (args) => {
  const file = saveFleet('mine', { nodes: [{ name: 'n' }] });
  save(
    'mine.json',
    `${read(file)}\n---\n{apiVersion: fake-nodes/v1alpha1, kind: Scenario, spec: {steps: [{wait: 1s}]}}`,
  );
  const before = read(file);
  expect(await command(args.replaceAll('FILE', file))).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('it exists already, and is not'),
  });
  expect(read(file)).toBe(before);
});

test.each(['out', 'html'])(
  '--%s replaces an empty file and a result of the same sort, and no other',
  async (flag) => {
    const file = save(`result.${flag}`, '');
    await output(['report', RECORDING, `--${flag}`, file]);
    await output(['report', RECORDING, save('copy.json', read(RECORDING)), `--${flag}`, file]);
    await output(['report', RECORDING, `--${flag}`, file]);
    const recording = read(file);
    expect((await command(['report', BENCH, `--${flag}`, file])).exitCode).toBe(2);
    expect(read(file)).toBe(recording);
    for (let n = 0; n < 2; n++) await output(['report', BENCH, `--${flag}`, inHome(`bench.${flag}`)]);
  },
);

test('a result that the command reads is not replaced, under any name', async () => {
  const file = save('main.json', read(BENCH));
  symlinkSync(file, inHome('alias.json'));
  for (const args of [
    'report main.json --out alias.json',
    'bench --count 1 --baseline main.json --out main.json',
  ])
    expect((await command(args)).stderr).toContain('this command reads it');
  expect(read(file)).toBe(read(BENCH));
});

test('a replaced file keeps its links and permissions, and a stream is only added to', async () => {
  const file = save('private.json', read(BENCH));
  chmodSync(file, 0o660);
  symlinkSync(file, inHome('link.json'));
  await output(['report', BENCH, '--out', 'link.json', '--html', '/dev/null']);
  expect([lstatSync('link.json').isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o660]);
  symlinkSync('target.json', inHome('dangling.json'));
  await output(['report', BENCH, '--out', 'dangling.json']);
  expect(JSON.parse(read('target.json')).format).toBe('fake-nodes/bench');
  await execa('bash', [
    '-c',
    '"$@" >>log',
    '-',
    process.execPath,
    BIN,
    'report',
    BENCH,
    '--out',
    '/dev/stdout',
  ]);
  expect(read('log')).toMatch(/^\S*bench\.json: .*"format": "fake-nodes\/bench"/s);
});

test('on a full disk the old result stays, and no part of a new file is left', async () => {
  const file = save('full/old.json', read(RECORDING));
  const nodes = save('nodes.json', {
    kind: 'NodeList',
    items: Array.from({ length: 30 }, (_, n) => ({
      metadata: { name: `n${n}` },
      status: { capacity: { cpu: String(n + 1) } },
    })),
  });
  for (const args of [
    ['report', RECORDING, '--out', file],
    ['report', RECORDING, '--html', 'full/new.html'],
    ['config', 'init', 'full/fleet.yaml'],
    ['clone', '--from', nodes, '--out', 'full'],
  ])
    expect(await onFullDisk(...args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('cannot write'),
    });
  expect(readdirSync('full')).toEqual(['old.json']);
  expect(read(file)).toBe(read(RECORDING));
});

test('a folder for a clone that cannot be made is a mistake in the input', async () => {
  const nodes = save('node.json', {
    kind: 'NodeList',
    items: [{ metadata: { name: 'n' }, status: { capacity: { cpu: '1' } } }],
  });
  symlinkSync('absent/folder', 'dangling');
  expect(await command(['clone', '--from', nodes, '--out', 'dangling'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('cannot write to dangling'),
  });
});
