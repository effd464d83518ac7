import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sharingEqualParts } from '../../src/kube/watch/sharing.js';

test('no object is changed by sharing, not even in the order of its keys', () => {
  // Few keys and values make neighbours alike.
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('0', 0, 1, null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('0', 'a', 'b', '__proto__', 'length'), tie('value'), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(
      fc.array(
        value.map((each) => JSON.stringify(each)),
        { maxLength: 20 },
      ),
      (texts) => {
        const keep = sharingEqualParts((object) => object);
        const kept = texts.map((text) => keep(JSON.parse(text)));
        expect(kept.map((object) => JSON.stringify(object))).toEqual(texts);
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test('neighbours hold one copy of what they have in common, across an object that is left out', () => {
  const keep = sharingEqualParts((object) => (object.name ? object : undefined));
  const [first, , last] = ['a', '', 'b'].map((name) =>
    keep({ name, status: { conditions: [{ type: 'Ready' }] } }),
  );
  expect(last.status).toBe(first.status);
  expect([first.name, last.name]).toEqual(['a', 'b']);
});
