import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { inFlags } from '../src/cli/output/terminal.js';
import { COMMANDS } from '../src/cli/registry.js';
import { ClusterError, defineFleet, failNodes, fleetStatus, InputError, record } from '../src/index.js';
import { command } from './support/cli.js';
import { commandsOf } from './support/commands.js';
import { inProject } from './support/files.js';

const FLAGS = new Set((await commandsOf(COMMANDS)).flatMap(({ flags }) => Object.keys(flags)));
const SOURCES = readdirSync(inProject('src'), { recursive: true })
  .filter((file) => file.endsWith('.ts') && !file.startsWith('cli/'))
  .map((file) => [file, readFileSync(inProject('src', file), 'utf8')]);

test('no message below the CLI spells a flag, unless it is part of a whole command', () => {
  const spelt = [];
  for (const [file, source] of SOURCES) {
    const visit = (node) => {
      // What `describe` gets is for the editor of a config.
      if (ts.isCallExpression(node) && node.expression.name?.text === 'describe') return;
      if (!ts.isStringLiteralLike(node) && !ts.isTemplateExpression(node))
        return void ts.forEachChild(node, visit);
      const prose = node.getText().replace(/fake-nodes [a-z]+[^".]*/g, '');
      for (const [flag] of prose.matchAll(/(?<=\w --)[a-z-]+|(?<=--)[a-z-]+(?=:? \w+ \w)/g))
        if (FLAGS.has(flag)) spelt.push(`${file}: --${flag}`);
    };
    visit(ts.createSourceFile(file, source, ts.ScriptTarget.Latest, true));
  }
  expect(spelt).toEqual([]);
});

test('every option that a message names is a flag of the CLI', () => {
  const named = SOURCES.flatMap(([, source]) =>
    [...source.matchAll(/\boption\('(\w+)'/g)].map(([, name]) => name),
  );
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((option) => !FLAGS.has(inFlags([{ option }]).slice(2)))).toEqual([]);
});

test('each face words an error in its own terms', async () => {
  const message = (...names) => `give ${names.join(' or ')}, not both`;
  await expect(failNodes({ count: 1, percent: 1 })).rejects.toMatchObject({
    option: 'count',
    message: message('count', 'percent'),
  });
  expect((await command('fail --count 1 --percent 1')).stderr).toBe(
    `error: ${message('--count', '--percent')}`,
  );
});

test.each([
  [() => failNodes({ count: 1, percent: 1 }), { code: 'invalid-option', option: 'count' }],
  [() => fleetStatus({ kubeconfig: 'absent' }), { code: 'no-cluster', option: 'kubeconfig' }],
  [() => fleetStatus({ context: 'absent' }), { code: 'no-cluster', option: 'context', value: 'absent' }],
  [() => record({ forMs: 1, expect: 'pods.pendng == 0' }), { code: 'invalid-option', option: 'expect' }],

  [() => failNodes({ percent: 101 }), { code: 'invalid-option', option: 'percent', value: 101 }],
  [
    () => defineFleet({ nodes: [{ name: 'n', cont: 1 }] }),
    { code: 'invalid-input', field: 'spec.nodes[0].cont' },
  ],
  [
    () => fleetStatus(),
    { code: 'no-cluster', option: 'kubeconfig', fix: expect.stringContaining('startCluster()') },
  ],
])('an error of the library is data: %#', (attempt, fields) =>
  expect(attempt()).rejects.toMatchObject(fields),
);

test.each([
  [new ClusterError('interrupted'), 'interrupted'],
  [new ClusterError('interrupted while the local cluster was being saved'), 'interrupted'],
  [new ClusterError('the watch was interrupted'), 'cluster-error'],
  [new InputError('interrupted.yaml: no such file'), 'invalid-input'],
])('%s has the code %s', (error, code) => expect(error.code).toBe(code));

test.each([
  ['create --count lots -o json', 2, 'invalid-option', '--count: expected a whole number'],
  ['create --cuont 1 --output=json', 2, 'invalid-option', 'unknown flag --cuont'],
  ['status -o json', 2, 'no-cluster', 'pass --local'],
  ['render -f absent.yaml -o json', 2, 'invalid-input', 'no such file'],
])('with JSON, "%s" prints its error', async (args, exitCode, code, message) => {
  const result = await command(args);
  expect([result.exitCode, JSON.parse(result.stdout)]).toEqual([
    exitCode,
    { error: { code, message: expect.stringContaining(message) } },
  ]);
});

test("without JSON it prints nothing, even if the user's own command asks for that", async () =>
  expect(await command('record -- true -o json')).toMatchObject({ exitCode: 2, stdout: '' }));
