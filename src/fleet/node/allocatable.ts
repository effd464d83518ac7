import type { TextMap } from '../../api/object.js';
import { formatQuantity, parseQuantity, UNIT } from '../../api/quantity.js';
import { countCpus, type KubeletConfiguration } from '../../config/machines/kubelet-schema.js';
import { InputError } from '../../errors.js';
import { mapValues } from '../../maps.js';

export interface Resources {
  capacity: TextMap;
  allocatable: TextMap;
}

const DEFAULT_EVICTION = { 'memory.available': '100Mi', 'nodefs.available': '10%' };
const SIGNALS = new Map([
  ['memory', 'memory.available'],
  ['ephemeral-storage', 'nodefs.available'],
]);

/** What a kubelet with these settings reports for this machine. With no settings, only hugepages come off. */
export function reportResources(machine: TextMap, kubelet: KubeletConfiguration | undefined): Resources {
  const capacity = kubelet ? { ...machine, pods: podCapacity(machine, kubelet) } : machine;
  const hugepages = Object.entries(capacity)
    .filter(([resource]) => resource.startsWith('hugepages-'))
    .reduce((sum, [, amount]) => sum + parseQuantity(amount), 0n);

  const allocatable = mapValues<string, string>(capacity, (text, resource) => {
    const total = parseQuantity(text);
    const held =
      (kubelet ? reservation(resource, total, kubelet) : 0n) + (resource === 'memory' ? hugepages : 0n);
    if (held > total)
      throw new InputError(
        `${formatQuantity(held, text)} of ${resource} is reserved, but the capacity is only ${text}`,
      );
    return held === 0n ? text : formatQuantity(total - held, text);
  });
  return { capacity, allocatable };
}

function podCapacity(
  { cpu = '0', pods = '110' }: TextMap,
  { maxPods, podsPerCore }: KubeletConfiguration,
): string {
  const most = maxPods || Number(parseQuantity(pods) / UNIT);
  const cores = Number((parseQuantity(cpu) + UNIT - 1n) / UNIT);
  return String(podsPerCore ? Math.min(most, cores * podsPerCore) : most);
}

function reservation(resource: string, total: bigint, kubelet: KubeletConfiguration): bigint {
  const { kubeReserved, systemReserved, reservedSystemCPUs, evictionHard, mergeDefaultEvictionSettings } =
    kubelet;
  if (resource === 'cpu' && reservedSystemCPUs) return BigInt(countCpus(reservedSystemCPUs)) * UNIT;
  // An evictionHard that is given drops the default thresholds, even if it is empty.
  const thresholds: TextMap =
    evictionHard && !mergeDefaultEvictionSettings ? evictionHard : { ...DEFAULT_EVICTION, ...evictionHard };
  return (
    parseQuantity(kubeReserved?.[resource] ?? '0') +
    parseQuantity(systemReserved?.[resource] ?? '0') +
    evictionReserve(thresholds[SIGNALS.get(resource) ?? ''] ?? '0', total)
  );
}

function evictionReserve(threshold: string, total: bigint): bigint {
  if (!threshold.endsWith('%')) return parseQuantity(threshold);
  if (threshold === '100%') return 0n;
  // The kubelet computes percentages in float32; doubles are off by some kilobytes.
  const share = Math.fround(Math.fround(parseFloat(threshold)) / 100);
  return BigInt(Math.trunc(Number(total / UNIT) * share)) * UNIT;
}
