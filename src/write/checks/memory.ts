import { totalmem } from 'node:os';
import type { BuiltFleet } from '../../fleet/fleet.js';
import { MiB } from '../../limits.js';

/**
 * Fitted to the resident memory of all processes of a local cluster, with built-in Nodes and Pods. Five of them hold each
 * object, and their garbage collectors want as much room again.
 */
const COST = { cluster: 600 * MiB, object: 44 * 1024, perByte: 10 };

/** A warning, if a local cluster with this fleet would need more memory than there is. */
export function describeMemoryShortage(
  { groups }: BuiltFleet,
  available = machineMemory(),
): string | undefined {
  const needed = groups.reduce((sum, { count, objectAt }) => {
    const bytes = count > 0 ? JSON.stringify(objectAt(0)).length : 0;
    return sum + count * (COST.object + COST.perByte * bytes);
  }, COST.cluster);
  if (needed <= available) return undefined;
  const gibibytes = (bytes: number): string => `${(bytes / MiB / 1024).toFixed(1)} GiB`;
  return `with this fleet the local cluster needs about ${gibibytes(needed)} of memory, and this machine has ${gibibytes(available)}. The system may kill its processes`;
}

/** The memory of this machine or, in a container, the container's limit. */
function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}
