import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { parseArguments } from '../../src/cli/parse.js';
import { COMMANDS, commandName } from '../../src/cli/registry.js';
import { BIN, command, fakeNodes, json, output } from '../support/cli.js';
import { fleetDocument, inProject, save, saveFleet } from '../support/files.js';

describe('bad usage gets one line and exit code 2', () => {
  test.each([
    ['render --count -1', '--count: expected a whole number'],
    ['render --count 5k', 'but got "5k"'],
    ['render --count', '--count needs a value'],
    ['config view -f', '-f needs a value'],
    ['render --cuont 1', 'unknown flag --cuont. Did you mean "--count"?'],
    ['create --nodes 3', 'Did you mean "--count"?'],
    ['render --count 1.000', 'Write 1 or 1000'],
    ['cluster up --kube-version 1.22.4', 'too old'],
    ['render -f a.yaml b.yaml', 'unexpected word "b.yaml". Put -f before each file.'],
    ['craete', 'Did you mean "create"?'],
    ['render', 'say what to make'],
    ['render --count 1 --label a=b/c', 'not a valid label value'],
    ['render --count 1 --name My_Fleet', 'not a valid name'],
    ['render --count 1 --shard 4/4', 'expected i/n'],
    ['render --count 1 --template absent.yaml', 'absent.yaml: no such file'],
    ['create --count 1', 'found no kubeconfig'],
    ['create --count 1 --kubeconfig=', 'the value is empty'],
    ['create --count 1 --local --context prod', 'cannot be combined'],
    ['fail', 'say which nodes'],
    ['bench --count 1 --out absent/result.json', 'cannot write'],
    ['record --out same --html ./same', 'the same file'],
  ])('%s', async (args, message) => {
    const { exitCode, stdout, stderr } = await command(args);
    expect({ exitCode, stdout, lines: stderr.split('\n') }).toEqual({
      exitCode: 2,
      stdout: '',
      lines: [expect.stringContaining(message)],
    });
  });
});

test('render prints the same objects in each format, and the same bytes each time', async () => {
  const args = 'render --count 3 --pods 1 --label id={{uuid}}';
  const [yaml, again, list, lines] = await Promise.all([
    output(args),
    fakeNodes(args).then(({ stdout }) => stdout),
    json(args),
    output(`${args} -o jsonl`),
  ]);
  expect(again).toBe(yaml);
  expect(list.items).toHaveLength(4);
  expect(parseAllDocuments(yaml).map((document) => document.toJS())).toEqual(list.items);
  expect(lines.split('\n').map((line) => JSON.parse(line))).toEqual(list.items);
});

test('render ends quietly when its reader goes away', async () => {
  const result = await execa('bash', [
    '-o',
    'pipefail',
    '-c',
    '"$0" "$1" render --count 10000000 | head -1',
    process.execPath,
    BIN,
  ]);
  expect(result).toMatchObject({ stdout: 'apiVersion: v1', stderr: '' });
});

test('flags beat variables, which beat the config, which may come from standard input', async () => {
  const input = JSON.stringify(
    fleetDocument('file', {
      nodes: [{ name: 'a', count: 3, capacity: { cpu: 1, memory: '1Gi' } }, { name: 'b' }],
    }),
  );
  const { items } = await json('render -f - --cpu 3', {
    input,
    env: { FAKE_NODES_CPU: '2', FAKE_NODES_COUNT: '8' },
  });
  expect(items.map(({ metadata }) => metadata.labels['fake-nodes/group']).join('')).toBe('aaaaaabb');
  expect(items[0]).toMatchObject({
    metadata: { name: 'file-a-000000' },
    status: { capacity: { cpu: '3', memory: '1Gi' } },
  });
});

test('config init writes a valid start, and never over a file', async () => {
  await output('config init start.yaml');
  expect(await output('config validate -f start.yaml')).toContain('general: 90 Nodes');
  expect(await fakeNodes('config init start.yaml')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('exists already'),
  });
});

test("config view prints a config that gives the same objects, with kwok's kinds", async () => {
  const args = `-f ${saveFleet('v', { nodes: [{ name: 'n', labels: { a: 'no', b: '1.10' } }] })} --count 2 --zones 010`;
  const viewed = await output(`config view ${args}`);
  expect(viewed).toMatch(/KwokConfiguration.*KwokctlConfiguration/s);
  expect(await output(['render', '-f', save('viewed.yaml', viewed)])).toBe(await output(`render ${args}`));
});

test('config schema prints the schema that the package ships', async () => {
  const schema = JSON.parse(await output('config schema'));
  expect(schema).toEqual(JSON.parse(readFileSync(inProject('dist/schema.json'), 'utf8')));
  expect(schema.definitions.NodeGroupDefinition.properties).toHaveProperty('capacity');
  for (const field of [
    'provider',
    'devices',
    'reclaim',
    'requireMounts',
    'weightFrom',
    'runtime',
    'etcdImage',
  ])
    expect(JSON.stringify(schema)).toContain(`"${field}":{`);
});

test('it knows its version, and how to complete words', async () => {
  expect((await fakeNodes('--version')).stdout).toBe(
    JSON.parse(readFileSync(inProject('package.json'), 'utf8')).version,
  );
  const env = { SHELL: '/bin/bash' };
  expect(await output('completion', { env })).toContain('--get-yargs-completions');
  expect(await output('--get-yargs-completions fake-nodes cl', { env })).toContain('cluster');
  expect(await output('--get-yargs-completions fake-nodes create --co', { env })).toContain('--count');
});

test.each(['render --count 5000', 'config schema'])('%s on a full disk says so, and fails', async (args) => {
  const script = `"$0" "$1" ${args} >/dev/full`;
  expect(await execa('bash', ['-c', script, process.execPath, BIN], { reject: false })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^error: cannot write to standard output: ENOSPC.*$/),
  });
});

test("the variable for a fleet's count does not choose nodes to fail", async () =>
  expect((await command('fail', { env: { FAKE_NODES_COUNT: '5' } })).stderr).toContain('say which nodes'));

test('the help has every command under one job, and each job and command has an example', async () => {
  const jobs = (await output('--help')).split('\n\n').filter((section) => /:\n {2}/.test(section));
  const listed = jobs.flatMap((job) => [...job.matchAll(/^ {2}([a-z]+) +\S/gm)].map(([, name]) => name));
  expect(listed.toSorted()).toEqual(COMMANDS.map(commandName).sort());
  for (const job of jobs) {
    const words = /Example: +fake-nodes (.*)/.exec(job)[1].split(' ');
    expect(job).toContain(`\n  ${words[0]} `);
    expect(await parseArguments(words, {}, 'fake-nodes')).toBeDefined();
  }
});

test.each([
  ['creat --count 5', 'unknown command "creat". Did you mean "create"?'],
  ['up', 'Did you mean "cluster up"?'],
  ['get nodes', 'Did you mean "status"?'],
  ['delete --all', '"status" lists the fleets'],
])('%s is led to the right command', async (line, message) =>
  expect(await command(line)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) }),
);

test.each([
  ['version', '--version'],
  ['help create', 'create --help'],
])('%s is %s', async (word, flag) =>
  expect((await fakeNodes(word)).stdout).toBe((await fakeNodes(flag)).stdout),
);

test('an error of the library that nobody catches is printed without a page of our code', async () => {
  const script = `import { defineFleet } from '${inProject('dist/index.js')}'; await defineFleet({ nodes: [{ name: 'n', preset: 'none' }] });`;
  const { stderr } = await execa(process.execPath, [save('uncaught.mjs', script)], { reject: false });
  expect(stderr.indexOf('unknown preset')).toBeGreaterThan(0);
  expect(stderr.indexOf('InputError: ')).toBeLessThan(600);
});
