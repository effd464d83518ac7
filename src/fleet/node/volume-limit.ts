import type { TextMap } from '../../api/object.js';
import { quantityAsNumber } from '../../api/quantity.js';
import { presetNamedIn } from '../../config/machines/presets.js';

/** For a machine of no known type: the lowest of Kubernetes' default limits for the clouds' disks. */
const DEFAULT_VOLUME_LIMIT = 16;

/** How many persistent volumes can be attached to a node: the least of what it states and what its type allows. */
export function volumeLimitOf(labels: TextMap | undefined, allocatable: TextMap = {}): number {
  const stated = Object.entries(allocatable).flatMap(([name, amount]) =>
    name.startsWith('attachable-volumes-') ? quantityAsNumber(amount) : [],
  );
  const limits = [...stated, presetNamedIn(labels)?.volumes ?? []].flat();
  return limits.length > 0 ? Math.min(...limits) : DEFAULT_VOLUME_LIMIT;
}
