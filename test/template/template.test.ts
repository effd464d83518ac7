import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileTemplate } from '../../src/template/template.js';
import { AWKWARD } from '../support/fleets.js';

const fill = (source, context = {}, key = '') => compileTemplate(source, 't.hbs')(context, key);

test('any value arrives intact, wherever its slot stands', () => {
  const template = compileTemplate(
    'a: {{x}}\nb: "{{x}}"\nc: <{{{x}}}>\nd: |-\n  {{x}}\ne: [ {{x}} ]\nk{{x}}: 1',
    't.hbs',
  );
  fc.assert(
    fc.property(fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: 'binary' })), (x) => {
      expect(template({ x }, '')).toEqual({ a: x, b: x, c: `<${x}>`, d: x, e: [x], [`k${x}`]: 1 });
    }),
  );
});

test('a bare slot takes the type of its value; one in quotes is text', () => {
  expect(fill('a: {{n}}\nb: "{{n}}"\nc: {{map}}', { n: 3, map: { l: [1] } })).toEqual({
    a: 3,
    b: '3',
    c: { l: [1] },
  });
});

test('labels, annotations and node selectors are text as typed', () => {
  expect(
    fill('metadata:\n  labels:\n    a: 1.10\n    b: no\n    c: {{n}}\nnodeSelector: { d: 010 }', { n: 3 }),
  ).toEqual({
    metadata: { labels: { a: '1.10', b: 'no', c: '3' } },
    nodeSelector: { d: '010' },
  });
});

test('blocks and partials give each object its own shape', () => {
  const template = compileTemplate(
    '{{#*inline "item"}}\n- n{{this}}\n{{/inline}}\nlist:\n{{#each (range n)}}\n  {{> item}}\n{{/each}}\n{{#unless (eq n 1)}}\nmany: true\n{{/unless}}',
    't.hbs',
  );
  for (const n of [1, 2, 1])
    expect(template({ n }, '')).toEqual(n === 1 ? { list: ['n0'] } : { list: ['n0', 'n1'], many: true });
});

test('empty documents and slots in comments change nothing', () => {
  expect(fill('---\n# {{unknown}}\na: |\n  {{x}}\n  y\n---\n', { x: 1 })).toEqual({
    a: '1\ny\n',
  });
});

test.each([
  ['add 1 2 3', 6],
  ['sub 5 2', 3],
  ['mul 2 "3"', 6],
  ['div 7 2', 3],
  ['mod -1 3', 2],
  ['min 2 1', 1],
  ['max 2 1', 2],
  ['eq 1 "1"', true],
  ['ne 1 1', false],
  ['lt 1 2', true],
  ['le 2 2', true],
  ['gt 1 2', false],
  ['ge 2 2', true],
  ['and 1 0', false],
  ['or 1 0', true],
  ['not 0', true],
  ['default missing 0', 0],
  ['pad 7 3', '007'],
  ['concat "a" 1', 'a1'],
  ['pick (list "a" "b") 3', 'b'],
  ['pick "a,b" 2', 'a'],
  ['lookup (list 4 5) 1', 5],
  ['address "10.0.0.0/16" 256', '10.0.1.1'],
  ['subnet "fd00::/48" 64 10', 'fd00:0:0:a::/64'],
])('{{%s}} is %j', (expression, value) => expect(fill(`a: {{${expression}}}`).a).toBe(value));

test('random helpers depend on the key alone', () => {
  const source = 'a: {{uuid}}\nb: {{uuid}}\nc: {{randomInt 1 6}}\nd: {{randomPick "x,y"}}\ne: {{random}}';
  const first = fill(source, {}, 'one');
  expect(fill(source, {}, 'one')).toEqual(first);
  expect(new Set([first.a, first.b, fill(source, {}, 'two').a]).size).toBe(3);
  expect(first.a).toMatch(/^[\da-f]{8}-[\da-f]{4}-4/);
  expect([1, 2, 3, 4, 5, 6]).toContain(first.c);
});

describe('a mistake is named, with its line', () => {
  test.each([
    ['a: 1\nb: {{indx}}', 't.hbs:2  unknown variable "indx". Did you mean "index"?'],
    ['a: {{add indx 1}}', 'unknown variable "indx"'],
    ['a: {{values.size}}', 'values.size='],
    ['a: {{ad 1 2}}', 't.hbs:1  unknown helper "ad". Did you mean "add"?'],
    ['a: {{div 1 0}}', 'division by zero'],
    ['a: x{{values}}', 'a map cannot stand in text'],
    ['k0: 1\nk{{index}}: 2', 't.hbs:2  the key "k0" appears twice'],
    ['a: 1\n{{values}}\nb: 2', 't.hbs:2  an expression gives a value'],
    ['a: 1\n---\nb: 2', 'holds one document'],
    ['{{#if index}}\na: 1', 'missing?'],
    ['{{#if values}}\na: 1\n{{/if}}\nb: [', 't.hbs:4'],
    ['a: {{> absent}}', 'absent'],
    ['a: {{constructor}}', 'unknown variable'],
    ['a: {{values.__proto__}}', 'unknown variable'],
    ['a: {{lookup values "constructor"}}', 'gave no value'],
    ['a: {{process.env.HOME}}', 'unknown variable'],
    ['{{#*inline "p"}}{{> p}}{{/inline}}{{> p}}', 'deeper than the limit of 32'],
    ['{{#each (range 9999)}}{{#each (range 9999)}} {{/each}}{{/each}}', 'limit of 100,000'],
    [`a: ${'{{#if index}}'.repeat(200)}${'{{/if}}'.repeat(200)}`, 'limit of 100 levels'],
  ])('%#: %j', (source, message) => expect(() => fill(source, { index: 0, values: {} })).toThrow(message));
});

describe('a template that would take minutes or all memory is refused', () => {
  const nest = (open, inner, close, times) => open.repeat(times) + inner + close.repeat(times);
  const loop = (times, body) => `{{#each (range ${times})}}${body}{{/each}}`;
  test.each([
    ['empty loops', loop(100_000, loop(100_000, '')), 'limit of 100,000'],
    ['blocks', nest('{{#if 1}}', '', '{{/if}}', 60_000), 'limit of 100 levels'],
    ['a chain of else', `{{#if 0}}${'{{else if 0}}'.repeat(60_000)}{{/if}}`, 'limit of 100 levels'],
    ['subexpressions', `{{not ${nest('(not ', '1', ')', 150_000)}}}`, 'limit of 100 levels'],
    [
      'subexpressions behind a quoted end',
      `{{concat "}}" ${nest('(not ', '1', ')', 20_000)}}}`,
      'limit of 100 levels',
    ],
    ['blocks behind backslashes', nest('\\\\{{#if 1}}', '', '{{/if}}', 15_000), 'limit of 100 levels'],
    ['a path', `{{${'a.'.repeat(200_000)}a}}`, 'limit of 20,000 expressions'],
    ['slots', '{{index}}'.repeat(100_000), 'limit of 20,000 expressions'],
    ['arguments', `{{concat ${'1 '.repeat(400_000)}}}`, 'limit of 20,000 expressions'],
    ['blanks', `${' '.repeat(900_000)}x{{#if 1}}{{/if}}`, 'limit of 2,000 spaces'],
    ['range in a loop', loop(99_999, '{{#if (range 100000)}}{{/if}}'), 'limit of 10,000,000'],
    [
      'text that doubles',
      nest('{{#with (concat this this)}}', '', '{{/with}}', 40).replaceAll(/^(.*?)this this/g, '$1"a"'),
      'limit of 10,000,000',
    ],
    [
      'a list that doubles',
      nest('{{#with (list this this)}}', '{{this}}', '{{/with}}', 60),
      'limit of 1.5 MiB',
    ],
    [
      'a large value in a loop',
      `{{#with (pad 1 100000)}}${loop(90_000, '{{../this}}')}{{/with}}`,
      'limit of 1.5 MiB',
    ],
  ])('%s', (_, source, message) => expect(() => fill(`a: ${source}`, { index: 0 })).toThrow(message));
});
