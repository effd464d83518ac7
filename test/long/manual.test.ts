// Follows each page as a reader would: in a new folder with the examples, and with no cluster to start from.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { findBinary } from '../../src/cluster/binaries/binaries.js';
import { BIN } from '../support/cli.js';
import { inHome, inProject } from '../support/files.js';
import { blocksOf, exchangesIn, PAGES } from '../support/manual.js';

const NEXT = '--- next command';
const env = { PATH: `${inHome('bin')}:${process.env.PATH}` };

beforeAll(async () => {
  mkdirSync(inHome('bin'));
  for (const name of ['fake-nodes', 'kubectl-fake_nodes']) symlinkSync(BIN, inHome('bin', name));
  symlinkSync((await findBinary('kube-scheduler', {}, {})).path, inHome('bin', 'kube-scheduler'));
});

/** Times, rates and what `profile` measures differ from run to run, and `...` stands for anything. */
function patternOf(lines) {
  const patterns = lines.map((line) =>
    line
      .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
      .replaceAll('\\.\\.\\.', '.*')
      .replace(/^([\d,]+) +\d+ Mi .*/, '$1 +\\d+ Mi .*')
      .replace(/\b\d+(?= KiB)|(?<=at about )[\d,]+/g, '[\\d,]+')
      .replace(/(?<=[A-Z]) {2,}(?=[A-Z]{2})/g, ' +')
      .replace(/\b\d[\d,]*(\\\.\d+)?(?=( m?|\/)s\b)/g, '[\\d,.]+'),
  );
  // The other test files keep the machine busy, which a verdict may note.
  return new RegExp(patterns.map((line) => `^${line}( .* fell behind, .*)?$`).join('[^]*'), 'm');
}

const toFollow = PAGES.filter((page) => blocksOf(page).some(({ language }) => language === 'console'));

test.each(toFollow)('%s does what it shows', { timeout: 400_000 }, async (page) => {
  const folder = inHome(page.replaceAll('/', '-'));
  mkdirSync(folder);
  symlinkSync(inProject('examples'), `${folder}/examples`);
  const blocks = blocksOf(page);
  for (const { file, text } of blocks) if (file) writeFileSync(`${folder}/${file}`, text);
  const exchanges = blocks.flatMap(({ language, text }) => (language === 'console' ? exchangesIn(text) : []));

  const script = ['exec 2>&1', exchanges.map(({ command }) => command).join(`\necho ${NEXT}\n`)].join('\n');
  const { stdout, exitCode } = await execa('bash', ['-e', '-c', script], { cwd: folder, env, reject: false });
  const { stdout: left } = await execa('fake-nodes', ['cluster', 'list'], { env });
  await execa('fake-nodes', ['cluster', 'down'], { env });

  expect(exitCode, stdout).toBe(0);
  for (const [index, printed] of stdout.split(NEXT).entries())
    expect(printed, exchanges[index].command).toMatch(patternOf(exchanges[index].shown));
  expect(left).toBe('There is no local cluster.');
});

test('it runs as a plugin of kubectl, and knows it', async () => {
  const { stdout } = await execa('kubectl', ['fake-nodes', 'create', '--help'], { env });
  expect(stdout).toContain('kubectl fake-nodes create --local');
});
