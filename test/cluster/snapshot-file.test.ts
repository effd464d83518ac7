import { readdirSync, readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSnapshot, writeSnapshot } from '../../src/cluster/snapshot/file.js';
import { command } from '../support/cli.js';
import { inHome, save } from '../support/files.js';

const SETTINGS = { kwok: {}, kwokctl: {} };
const HEADER = { format: 'fake-nodes/cluster', version: 1, settings: SETTINGS };
const packed = (...lines) => gzipSync(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));

test('any keys and bytes come back as they were, and a file that is cut anywhere is refused', async () => {
  const entry = fc.record({ key: fc.string({ unit: 'grapheme' }), value: fc.uint8Array().map(Buffer.from) });
  await fc.assert(
    fc.asyncProperty(fc.array(entry), fc.nat(), async (entries, cut) => {
      const [file, read] = [inHome('any.gz'), []];
      await writeSnapshot(file, SETTINGS, entries);
      await readSnapshot(file, (each) => void read.push({ ...each }));
      expect(read).toEqual(entries.map((each) => ({ ...each })));
      const bytes = readFileSync(file);
      await expect(
        readSnapshot(save('cut.gz', bytes.subarray(0, cut % bytes.length)), () => {}),
      ).rejects.toThrow(/cut short|not a file from/);
    }),
    { numRuns: 40 },
  );
});

test('the file is private, and carries no program or path in either direction', async () => {
  const kwokctl = { kubeVersion: '1.34.3', etcdBinary: '/bin/sh', workdir: '/' };
  const settings = { kwok: { cidr: '10.0.0.0/8' }, kwokctl, componentsPatches: [{ name: 'etcd' }] };
  await writeSnapshot(inHome('own.gz'), settings, []);
  expect(statSync(inHome('own.gz')).mode & 0o077).toBe(0);
  for (const file of [inHome('own.gz'), save('theirs.gz', packed({ ...HEADER, settings }, { count: 0 }))])
    expect((await readSnapshot(file, () => {})).settings).toEqual({
      kwok: { cidr: '10.0.0.0/8' },
      kwokctl: { kubeVersion: '1.34.3' },
    });
});

test('a save that fails leaves the earlier file, and nothing beside it', async () => {
  const file = save('kept/earlier.gz', 'earlier');
  async function* failing() {
    yield { key: 'a', value: Buffer.from('a') };
    throw new Error('etcd is gone');
  }
  await expect(writeSnapshot(file, SETTINGS, failing())).rejects.toThrow('etcd is gone');
  expect(readFileSync(file, 'utf8')).toBe('earlier');
  expect(readdirSync(inHome('kept'))).toEqual(['earlier.gz']);
});

test.each([
  ['not a file from', 'kind: Fleet\n'],
  ['not a file from', packed({ format: 'other' })],
  ['newer fake-nodes', packed({ ...HEADER, version: 2 })],
  ['damaged', packed({ ...HEADER, settings: { ...SETTINGS, kwok: { cidr: 'x' } } }, { count: 0 })],
  ['damaged', packed(HEADER, { key: 'a', value: '' })],
  ['damaged', packed(HEADER, { key: 'a', value: '' }, { count: 2 })],
  ['damaged', packed(HEADER, { count: 1 }, { key: 'a', value: '' })],
  ['damaged', packed(HEADER, { key: 'a', value: 'A'.repeat(4 << 20) }, { count: 1 })],
  [
    'too old',
    packed({ ...HEADER, settings: { kwok: {}, kwokctl: { kubeVersion: '1.20.0' } } }, { count: 0 }),
  ],
])('a file is refused before any cluster is made: %s', async (cause, content) => {
  expect(await command(['cluster', 'restore', save('bad.gz', content)])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(new RegExp(`^error: .*${cause}.*$`)),
  });
  expect((await command('cluster list')).stdout).toBe('There is no local cluster.');
});
