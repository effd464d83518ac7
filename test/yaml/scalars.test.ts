import { expect, test } from 'vitest';
import { parseSelector } from '../../src/api/selector.js';
import { parseAssignment } from '../../src/config/fleet/overrides.js';
import { parseSpan } from '../../src/config/lifecycle-schema.js';
import { seededFraction } from '../../src/random.js';
import { duration } from '../../src/yaml/scalars.js';

test.each([
  ['a=3', { a: 3 }],
  ['a=true', { a: true }],
  ['a=010', { a: '010' }],
  ['a=1.10', { a: '1.10' }],
  ['a.b=x=y,z', { a: { b: 'x=y,z' } }],
  ['a=', { a: '' }],
])('--set %s', (text, values) => expect(parseAssignment(text)).toEqual(values));

test.each(['a', '=1', 'a..b=1', '__proto__.x=1'])('--set %s is refused', (text) =>
  expect(() => parseAssignment(text)).toThrow(/expected key=value|not a valid key/),
);

test('durations need a unit, and fit a timer', () => {
  expect(['0', '500ms', '1h30m'].map(duration)).toEqual([0, 500, 5_400_000]);
  expect(() => duration('30')).toThrow('expected a duration');
  expect(() => duration('25d')).toThrow('limit');
});

test('a span is fixed, a range, or forever', () => {
  const [fixed, range, forever] = ['5s', '1s..10s', 'forever'].map(parseSpan);
  expect([fixed('a'), range('a'), forever('a')]).toEqual([5000, 1000 + 9000 * seededFraction('a'), Infinity]);
  expect(() => parseSpan('10s..1s')).toThrow('expected a range');
});

test.each([
  ['', true],
  ['app=web,tier!=db', true],
  ['app == web, !gone', true],
  ['app in (db, web),n>2', true],
  ['app notin (web)', false],
  ['constructor', false],
  ['n<3', false],
])('the selector "%s" gives %s', (text, matches) =>
  expect(parseSelector(text)({ app: 'web', n: '3' })).toBe(matches),
);

test.each(['a=b,', 'a in b', '!a=b'])('the selector "%s" is refused', (text) =>
  expect(() => parseSelector(text)).toThrow('not a selector'),
);

test('< and > compare whole numbers only', () => {
  for (const text of ['a>x', 'a<1.5', 'a>']) expect(() => parseSelector(text)).toThrow('whole number');
  expect(['', '0.5', '0'].map((a) => parseSelector('a<1')({ a }))).toEqual([false, false, true]);
});
