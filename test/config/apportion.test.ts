import fc from 'fast-check';
import { expect, test } from 'vitest';
import { apportion } from '../../src/config/fleet/overrides.js';

const weights = fc.array(fc.nat(1000), { minLength: 1, maxLength: 8 });

test('the shares add up exactly, and none shrinks when the total grows', () => {
  fc.assert(
    fc.property(weights, fc.nat(10_000_000), fc.nat(50), (given, total, more) => {
      const [before, after] = [apportion(given, total), apportion(given, total + more)];
      expect(before.reduce((a, b) => a + b)).toBe(total);
      before.forEach((share, index) => expect(after[index]).toBeGreaterThanOrEqual(share));
    }),
  );
});

test('it equals dealing one by one, with ties to the earlier group', () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 6 }),
      fc.nat(200),
      (given, total) => {
        const dealt = given.map(() => 0);
        for (let n = 0; n < total; n++) {
          const quotients = given.map((weight, index) => weight / (2 * dealt[index] + 1));
          dealt[quotients.indexOf(Math.max(...quotients))]++;
        }
        expect(apportion(given, total)).toEqual(dealt);
      },
    ),
  );
});

test('a group of none stays empty, unless all are', () => {
  expect(apportion([80, 0, 20], 5000)).toEqual([4000, 0, 1000]);
  expect(apportion([0, 0], 3)).toEqual([2, 1]);
});
