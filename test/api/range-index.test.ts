import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlap, parseRange, indexClaims } from '../../src/api/addresses.js';

const ranges = fc
  .tuple(fc.boolean(), fc.nat(255), fc.nat(7))
  .map(([isV6, host, bits]) =>
    parseRange(isV6 ? `::${host.toString(16)}/${128 - bits}` : `0.0.0.${host}/${32 - bits}`),
  );

test('the index finds an overlap exactly when comparing with each does', () =>
  fc.assert(
    fc.property(fc.array(ranges), ranges, (held, range) => {
      const found = indexClaims(held.map((each) => ({ range: each })))(range);
      expect(found !== undefined && overlap(found.range, range)).toBe(
        held.some((each) => overlap(each, range)),
      );
    }),
    { numRuns: 1000 },
  ));
