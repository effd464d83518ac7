import { symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { completeWords, formatCompletions } from '../../src/cli/completion.js';
import { COMMANDS, commandName } from '../../src/cli/registry.js';
import { BIN } from '../support/cli.js';
import { inHome } from '../support/files.js';

const offered = async (line) => (await completeWords(line.split(' '))).map(({ word }) => word);

async function* commandsOf(entries, parent = '') {
  for (const entry of entries) {
    if (entry.load) yield [parent + commandName(entry), await entry.load()];
    yield* commandsOf(entry.children ?? [], `${commandName(entry)} `);
  }
}

test('every command and flag is offered, and every value that is offered is accepted', async () => {
  for await (const [path, { flags }] of commandsOf(COMMANDS)) {
    expect(await offered(path.replace(/\w+$/, ''))).toContain(path.split(' ').at(-1));
    for (const [name, flag] of Object.entries(flags)) {
      expect((await offered(`${path} --`)).includes(`--${name}`), `${path} --${name}`).toBe(!flag.hidden);
      if (!flag.isSwitch) for (const value of await offered(`${path} --${name} `)) flag.read([value]);
    }
  }
});

test.each([
  ['cluster up --runtime ', 'podman'],
  ['cluster up --runtime = ', 'podman'],
  ['create --with events,', 'events,storage'],
  ['fit --preset ', 'm7g.2xlarge'],
  ['render -o ', 'jsonl'],
  ['cluster logs ', 'audit'],
  ['deploy ', 'bench'],
  ['create --wait --', '--count'],
])('"%s" is offered %s', async (line, word) => {
  expect(await offered(line)).toContain(word);
});

test.each(['create -f ', 'report ', 'record -- make --'])('"%s" is left to the shell', async (line) => {
  expect(await offered(line)).toEqual([]);
});

test('zsh gets a description too', async () => {
  expect(formatCompletions(await completeWords(['']), { SHELL: '/bin/zsh' })).toMatch(/^create:Create /);
});

test('the script completes in bash, whatever the login shell', async () => {
  symlinkSync(BIN, inHome('fake-nodes'));
  const script = `source <(fake-nodes completion bash)
    COMP_WORDS=(fake-nodes fit --provider g) COMP_CWORD=3
    _fake_nodes
    echo "\${COMPREPLY[@]}"`;
  const env = { PATH: `${inHome()}:${process.env.PATH}`, SHELL: '/bin/zsh' };
  expect((await execa('bash', ['-c', script], { env })).stdout).toBe('gke');
});
