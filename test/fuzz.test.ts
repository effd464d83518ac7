// Whatever is given to a parser of ours, it answers with a value or an InputError. One that hangs runs into the time-out.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRange } from '../src/api/addresses.js';
import { labelKey } from '../src/api/names.js';
import { formatQuantity, parseQuantity } from '../src/api/quantity.js';
import { parseSelector } from '../src/api/selector.js';
import { parseAssignment } from '../src/config/fleet/overrides.js';
import { parseTaint } from '../src/config/fleet/taint.js';
import { parseShare, parseSpan } from '../src/config/lifecycle-schema.js';
import { readRegistration } from '../src/config/machines/kubelet-flags.js';
import { InputError } from '../src/errors.js';
import { FUNCTIONS } from '../src/template/functions.js';
import { compileTemplate } from '../src/template/template.js';
import { inlineDocument, parseDocuments } from '../src/yaml/document.js';
import { duration, percentage, positiveNumber, wholeNumber } from '../src/yaml/scalars.js';

/** Text of the parser's own words, with a little of anything between them. */
const soupOf = (words) =>
  fc
    .array(
      fc.oneof(
        { arbitrary: fc.constantFrom(...words), weight: 12 },
        { arbitrary: fc.string({ unit: 'binary', maxLength: 2 }), weight: 1 },
      ),
      { maxLength: 12 },
    )
    .map((parts) => parts.join(''));

function outcomeOf(parse, input) {
  try {
    parse(input);
    return 'value';
  } catch (error) {
    if (error instanceof InputError) return 'refusal';
    throw error;
  }
}

/** Both outcomes must occur, or the inputs would be testing only the first check. */
function fuzz(parse, inputs, numRuns) {
  const outcomes = new Set();
  fc.assert(
    fc.property(inputs, (input) => void outcomes.add(outcomeOf(parse, input))),
    { numRuns },
  );
  expect([...outcomes].sort()).toEqual(['refusal', 'value']);
}

const NUMBERS = ['0', '1', '9', '.', '-', '+', ',', ' ', '%'];
const flag = (name) => (value) =>
  readRegistration(inlineDocument({ kubeletExtraArgs: { [name]: value } }, 'f'), []);
const PAIRS = ['cpu', 'memory', 'memory.available', 'a/b', '=', '<', '1', 'Gi', '%', ',', ' ', '__proto__'];
const TAINTS = ['a', 'b.io/', '=', ':', ':NoSchedule', ',', '-'];

test.each([
  [
    'a quantity',
    (text) => formatQuantity(parseQuantity(text), text),
    [...NUMBERS, 'e', 'E', 'm', 'Ki', 'Ei', 'n'],
  ],
  [
    'a selector',
    (text) => parseSelector(text)({ a: '1' }),
    ['a', '1', '!', '=', '<', ' in ', ' notin', '(', ')', ',', ' ', '/'],
  ],
  ['a duration', duration, [...NUMBERS, 'ms', 's', 'h', 'd', '1s']],
  ['a span', parseSpan, [...NUMBERS, '1s', '..', 'forever']],
  ['a share', parseShare, NUMBERS],
  ['a percentage', percentage, NUMBERS],
  ['a rate', positiveNumber, NUMBERS],
  ['a count', wholeNumber(0, 1000), NUMBERS],
  ['a range', parseRange, ['10.0.0.0', 'fd00::', '::', '/', '/8', '1', '.', ':', '%', 'f']],
  ['a key', labelKey, ['a', '.', '-', '/', '_']],
  ['an assignment', parseAssignment, ['a', '.', 'a.', '=', '1', '__proto__', 'constructor']],
  ['a taint', parseTaint, TAINTS],
  ['register-with-taints', flag('register-with-taints'), TAINTS],
  ['reserved-cpus', flag('reserved-cpus'), [...NUMBERS, '0-9999,']],
  ...['kube-reserved', 'eviction-hard', 'node-labels', 'max-pods'].map((name) => [name, flag(name), PAIRS]),
])('%s', { timeout: 30_000 }, (_, parse, words) => {
  fuzz(parse, soupOf(words), 1000);
  for (const word of words)
    for (const end of ['', '\0']) outcomeOf(parse, `${words[0]}${word.repeat(100_000 / word.length)}${end}`);
});

const YAML = [
  'a',
  'b: ',
  ': ',
  '\n',
  '\n  ',
  '- ',
  '[',
  ']',
  '{',
  '}',
  ',',
  '"',
  "'",
  '&a ',
  '*a',
  '<<: ',
  '|\n',
  '!!set ',
  '? ',
  '---\n',
  '#',
  '1',
];

test('a config file', () => fuzz((text) => parseDocuments(text, 'f'), soupOf(YAML), 1500));

test('a template', { timeout: 60_000 }, () => {
  const { expression, body } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        '0',
        '-1',
        '3',
        '1.5',
        '100000',
        '"a,b"',
        '"10.0.0.0/8"',
        '""',
        'null',
        'undefined',
        'true',
      ),
      fc.constantFrom(
        'this',
        '..',
        '@index',
        '@root',
        '@key',
        'index',
        'values',
        'values.list',
        'absent',
        'constructor',
      ),
      fc
        .tuple(
          fc.constantFrom(...FUNCTIONS.keys(), 'if', 'helperMissing'),
          fc.array(tie('expression'), { maxLength: 3 }),
        )
        .map(([name, args]) => `(${[name, ...args].join(' ')})`),
    ),
    body: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        'x',
        '',
        '{{> p}}',
        '{{> @partial-block}}',
        '{{else}}',
        '{{!c}}',
        '{{* inline}}',
        '{{{{raw}}}}x{{{{/raw}}}}',
      ),
      tie('expression').map((text) => `{{${text.replace(/^\((.*)\)$/, '$1')}}}`),
      tie('expression').map((text) => `{{> ${text}}}`),
      fc
        .tuple(fc.constantFrom('if', 'unless', 'each', 'with'), tie('expression'), tie('body'))
        .map(([block, on, inner]) => `{{#${block} ${on}}}${inner}{{/${block}}}`),
      tie('body').map((inner) => `{{#*inline "p"}}${inner}{{/inline}}`),
      tie('body').map((inner) => `{{#> p}}${inner}{{/p}}`),
      fc.tuple(tie('body'), tie('body')).map((parts) => parts.join('')),
    ),
  }));
  const render = (source) =>
    JSON.stringify(compileTemplate(source, 't')({ index: 1, values: { list: [1, [2]] } }, ''));
  fuzz(
    render,
    expression.map((text) => `a: {{default ${text} 0}}`),
    500,
  );
  fuzz(
    render,
    body.map((text) => `a: ${text}`),
    1000,
  );
  fuzz(
    render,
    soupOf([...YAML, '{{', '}}', '{{index}}', '{{values}}', '{{#if index}}', '{{/if}}', '(', ')', '~', '\\']),
    1000,
  );
});
