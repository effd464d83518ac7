import type { TextMap } from '../../api/object.js';
import { InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { type Fields, deepMerge, omit } from '../../maps.js';
import { type Message, message, option, quote } from '../../message.js';
import { keyAndValue, typedValue } from '../../yaml/scalars.js';
import { readKubeletFile } from '../machines/kubelet-file.js';
import { groupsToReplace, resize } from './resize.js';
import type { ProviderName } from './schema.js';
import type { FleetSpec, GroupSpec, NodeGroupSpec } from './spec.js';

/** The settings that flags and variables give. They beat the config, for every group that they apply to. */
export interface Overrides {
  name?: string;
  seed?: number;
  count?: number;
  pods?: number;
  values?: Fields;
  template?: string;
  labels?: TextMap;
  cpu?: string;
  memory?: string;
  preset?: string;
  provider?: ProviderName;
  zones?: string[];
  fakeTaint?: boolean;
  kubeletConfig?: string;
  /** What messages call one of these settings. Default: its name here. */
  spell?: (name: string) => string;
}

export async function applyOverrides(fleet: FleetSpec, overrides: Overrides): Promise<FleetSpec> {
  const { name = fleet.name, seed = fleet.seed, values, kubeletConfig } = overrides;
  const kubelet = kubeletConfig === undefined ? {} : await readKubeletFile(kubeletConfig);
  const withValues = <T extends GroupSpec>(group: T): T => deepMerge(group, { values });
  const scaled = scale(fleet.nodes, overrides.count, 'node', countWarnings(fleet));
  const replaced = overrides.preset === undefined ? [] : groupsToReplace(scaled, overrides.preset);
  const nodes = scaled.map((group) => {
    const own = { ...overrides, preset: replaced.includes(group) ? overrides.preset : undefined };
    return reshape(resize(withoutReservation(deepMerge(group, kubelet), own), own), own);
  });
  return {
    name,
    seed,
    nodes: nodes.map(withValues),
    pods: scale(fleet.pods, overrides.pods, 'pod').map(withValues),
    objects: fleet.objects.map(withValues),
    manifests: fleet.manifests,
  };
}

/** `a.b=x` as `{ a: { b: 'x' } }`. */
export function parseAssignment(text: string): Fields {
  const [path, value] = keyAndValue(text);
  const keys = path.split('.');
  if (keys.length > LIMITS.nesting || keys.includes('') || keys.includes('__proto__'))
    throw new InputError(`${quote(path)} is not a valid key`);
  return keys.reduceRight<unknown>((inner, key) => ({ [key]: inner }), typedValue(value)) as Fields;
}

/** Warns if a count adds nodes to a fleet of only other objects, since the user most likely wanted more of those. */
function countWarnings({ pods, objects }: FleetSpec): Message[] | undefined {
  return pods.length === 0 && objects.length > 0
    ? [
        message`${option('count')} is the number of nodes, so it adds nodes to this fleet. For more of its objects, change the count of their group`,
      ]
    : undefined;
}

/** Scales groups to a total. If there is no group, one is made and given `warnings`. */
function scale<T extends GroupSpec>(
  groups: T[],
  total: number | undefined,
  defaultName: string,
  warnings?: Message[],
): T[] {
  if (total === undefined) return groups;
  if (groups.length === 0) return [{ name: defaultName, count: total, places: {}, warnings } as T];
  const counts = apportion(
    groups.map(({ count }) => count),
    total,
  );
  return groups.map((group, index) => ({ ...group, count: counts[index] ?? 0 }));
}

/** The group without its stated allocatable, which would hide the reservation of a provider that the flags choose. */
function withoutReservation(group: NodeGroupSpec, { provider, preset }: Overrides): NodeGroupSpec {
  const isReplaced = (provider ?? preset) !== undefined && (provider ?? group.provider) !== 'none';
  if (!isReplaced || !group.allocatable) return group;
  return { ...group, allocatable: omit(group.allocatable, ['cpu', 'memory', 'ephemeral-storage', 'pods']) };
}

function reshape(group: NodeGroupSpec, overrides: Overrides): NodeGroupSpec {
  const { template, labels, cpu, memory, preset, provider, zones, fakeTaint, spell = String } = overrides;
  return deepMerge(group, {
    provider,
    template,
    labels,
    zones,
    fakeTaint,
    places: {
      template: template && spell('template'),
      preset: preset && spell('preset'),
      provider: provider && spell('provider'),
      'capacity.cpu': cpu && spell('cpu'),
      'capacity.memory': memory && spell('memory'),
      kubeletConfiguration: overrides.kubeletConfig,
    },
  });
}

/**
 * Shares `total` out in proportion to `weights` by Sainte-Laguë, with ties to the earlier weight.
 * Unlike rounding, it never takes from a share when the total grows.
 */
export function apportion(weights: number[], total: number): number[] {
  const sum = weights.reduce((a, b) => a + b, 0);
  if (sum === 0)
    return weights.length > 0
      ? apportion(
          weights.map(() => 1),
          total,
        )
      : [];

  // Rounding a slightly smaller total gives a state that dealing one by one passes through, and saves the dealing.
  const head = BigInt(Math.max(0, total - weights.length));
  const shares = weights.map((weight) => ({
    weight,
    count: Number((2n * BigInt(weight) * head + BigInt(sum)) / (2n * BigInt(sum))),
  }));
  for (let dealt = shares.reduce((a, { count }) => a + count, 0); dealt < total; dealt++) {
    shares.reduce((best, share) =>
      share.weight * (2 * best.count + 1) > best.weight * (2 * share.count + 1) ? share : best,
    ).count++;
  }
  return shares.map(({ count }) => count);
}
