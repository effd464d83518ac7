import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatQuantity, parseQuantity, UNIT } from '../../src/api/quantity.js';

test.each([
  ['500m', UNIT / 2n],
  ['1.5Gi', 1610612736n * UNIT],
  ['500M', 500_000_000n * UNIT],
  ['1e3', 1000n * UNIT],
  ['.5', UNIT / 2n],
  ['0.1n', 1n],
  ['8Ei', 2n ** 63n * UNIT],
])('%s is read exactly', (text, amount) => expect(parseQuantity(text)).toBe(amount));

test.each(['', '16GB', '16 Gi', '1K', '-1', '1,5', 'Gi', '1e999'])('"%s" is refused', (text) =>
  expect(() => parseQuantity(text)).toThrow('expected a quantity'),
);

test('a sum survives being printed and read again, in either notation', () => {
  const quantity = fc
    .tuple(fc.nat(1_000_000), fc.constantFrom('', 'm', 'n', 'k', 'G', 'Ki', 'Mi', 'Ti'))
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(quantity, quantity, (a, b) => {
      const sum = parseQuantity(a) + parseQuantity(b);
      expect(parseQuantity(formatQuantity(sum, a))).toBe(sum);
    }),
  );
});
