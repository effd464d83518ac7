// What can be checked of the manual's examples with no cluster. test/long/manual.test.ts runs them.
import { execa } from 'execa';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { parseArguments } from '../../src/cli/parse.js';
import { loadConfig } from '../../src/config/load.js';
import { compileTemplate } from '../../src/template/template.js';
import { fleetDocument, inProject, save } from '../support/files.js';
import { blocksOf, exchangesIn, PAGES } from '../support/manual.js';

const blocks = PAGES.flatMap((page) => blocksOf(page).map((block) => ({ page, ...block })));
const blocksIn = (wanted) => blocks.filter(({ language }) => language === wanted);

test('no block is of a language that is not checked', () => {
  const checked = ['sh', 'console', 'yaml', 'handlebars', 'ts', ''];
  expect(new Set(blocks.map(({ language }) => language))).toEqual(new Set(checked));
});

test('every command has only flags that exist, with values that they take', async () => {
  const lines = [
    ...blocksIn('sh').flatMap(({ text }) => text.split('\n')),
    ...blocksIn('console').flatMap(({ text }) => exchangesIn(text).map(({ command }) => command)),
  ].filter((line) => line.startsWith('fake-nodes '));
  expect(lines.length).toBeGreaterThan(50);
  // The shell takes the quotes and comments away. What follows a pipe is some other program's.
  const script = lines.map((line) => `printf '%s\\t' ${line.replace(/ [|>]+ .*/, '')}\necho`).join('\n');
  for (const line of (await execa('bash', ['-c', script])).stdout.split('\n'))
    expect(await parseArguments(line.split('\t').slice(1, -1), {}, 'fake-nodes'), line).toBeDefined();
});

// Kubernetes' own manifests are for the server to judge, when the guide is run.
const configs = blocksIn('yaml').filter(({ file, text }) => !(file && text.startsWith('apiVersion: apps/')));

test.each(configs)('a config in $page loads', async ({ text }) => {
  const [first] = parseAllDocuments(text).map((document) => document.toJS());
  // Some show only a part of a fleet, or of one of its groups.
  const part = first.nodes ? first : { pods: [{ name: 'pod', ...first }] };
  save('machines.csv', 'cpu_milli\n4000\n');
  const config = await loadConfig([save('example.yaml', first.kind ? text : fleetDocument('example', part))]);
  expect(config.warnings).toEqual([]);
});

test.each(blocksIn('handlebars'))('a template in $page gives an object', ({ text }) => {
  expect(compileTemplate(text, 'example')({ name: 'a', index: 0, values: {} }, '')).toHaveProperty('kind');
});

test('every program compiles against the exported types', () => {
  const files = blocksIn('ts').map(({ text }, index) => save(`program-${index}.mts`, text));
  const program = ts.createProgram(files, {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    types: [],
    skipLibCheck: true,
    paths: {
      'fake-nodes': [inProject('dist/index.d.ts')],
      '@kubernetes/client-node': [inProject('node_modules/@kubernetes/client-node/dist/index.d.ts')],
    },
  });
  expect(ts.getPreEmitDiagnostics(program).map(({ messageText }) => messageText)).toEqual([]);
});
