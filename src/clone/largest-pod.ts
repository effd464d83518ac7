import type { TextMap } from '../api/object.js';
import { formatQuantity, UNIT } from '../api/quantity.js';
import { exceeds, type Amounts, requestsOf, needsEqualLimit } from '../api/requests.js';
import type { LivePod } from '../api/wire.js';
import { itemsOf, fieldsOf } from '../fields.js';
import { withoutEmpty, filterEntries, deepMerge } from '../maps.js';

/** The spec, with whatever any of the others requests beyond it added to its first container. */
export function asLargeAsAll(spec: object, others: object[]): object {
  const requestsIn = (some: object): Amounts =>
    requestsOf({ spec: { containers: [], ...some } } as unknown as LivePod);
  const [main = {}, ...rest] = itemsOf(fieldsOf(spec).containers);
  const [own, ofMain, theirs] = [
    requestsIn(spec),
    requestsIn({ containers: [main] }),
    others.map(requestsIn),
  ];

  // Init containers may be what sets the pod's size, and then the lack of its running containers is larger.
  const running = requestsIn({
    ...spec,
    initContainers: itemsOf(fieldsOf(spec).initContainers).filter(({ restartPolicy }) => restartPolicy),
  });

  const requests: TextMap = {};
  for (const name of new Set(theirs.flatMap((amounts) => Object.keys(amounts)))) {
    const largest = theirs.reduce((most, amounts) => Math.max(most, amounts[name] ?? 0), 0);
    const lack = largest - (running[name] ?? 0);
    if (name !== 'gpu' && exceeds(largest, own[name] ?? 0))
      requests[name] = formatQuantity(
        (BigInt(Math.round(1000 * ((ofMain[name] ?? 0) + lack))) * UNIT) / 1000n,
        name === 'cpu' ? '' : 'Ki',
      );
  }
  if (Object.keys(requests).length === 0) return spec;
  const resources = withoutEmpty({ requests, limits: filterEntries(requests, needsEqualLimit) });
  return { ...spec, containers: [deepMerge(main, { resources }), ...rest] };
}
