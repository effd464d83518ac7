import type { TextMap } from '../../api/object.js';
import { formatQuantity, parseQuantity, quantityAsNumber } from '../../api/quantity.js';
import { at, InputError } from '../../errors.js';
import { filterEntries, omit } from '../../maps.js';
import { option } from '../../message.js';
import { findPreset } from '../machines/presets.js';
import { type NodeGroupSpec, placeOf } from './spec.js';

export interface Size {
  cpu?: string;
  memory?: string;
  preset?: string;
}

/** The labels by which Kubernetes and the clouds describe a type of machine. */
const MACHINE_LABELS = [
  /^(beta\.)?kubernetes\.io\/arch$/,
  /^eks-node-viewer\/instance-price$/,
  /^(beta|node)\.kubernetes\.io\/instance-type$/,
  /^(karpenter\.k8s\.aws|eks\.amazonaws\.com)\/instance-/,
  /^cloud\.google\.com\/(machine-family|gke-accelerator)$/,
  /^(karpenter|kubernetes)\.azure\.com\/sku-/,
  /^nvidia\.com\/|^k8s\.amazonaws\.com\/accelerator$|^cloud\.google\.com\/gke-gpu|^kubernetes\.azure\.com\/accelerator$/,
];

/** The resources that come with a type of machine, beside those that a preset states. */
const MACHINE_RESOURCES =
  /\/gpu$|^nvidia\.com\/|^vpc\.amazonaws\.com\/|^aws\.amazon\.com\/neuron|^google\.com\/tpu$|^attachable-volumes-/;

/** The groups whose machine a preset replaces: those that have GPUs if it has, and the others if not. All, if there are none such. */
export function groupsToReplace(groups: NodeGroupSpec[], preset: string): NodeGroupSpec[] {
  const hasGpus = (capacity: TextMap | undefined = {}): boolean =>
    Object.entries(capacity).some(([name, amount]) => name.endsWith('/gpu') && quantityAsNumber(amount) > 0);
  const wantsGpus = hasGpus(at(option('preset'), () => findPreset(preset)).capacity);
  const alike = groups.filter(
    (group) => hasGpus({ ...presetCapacity(group), ...group.capacity }) === wantsGpus,
  );
  return alike.length > 0 ? alike : groups;
}

/** The group on another type of machine. Its stated capacity is dropped, but the amounts that it reserves are kept. */
export function resize(group: NodeGroupSpec, { cpu, memory, preset }: Size): NodeGroupSpec {
  const given = filterEntries({ cpu, memory }, (_, amount) => amount !== undefined) as TextMap;
  if (preset === undefined && Object.keys(given).length === 0) return group;
  const wanted = {
    ...(preset !== undefined && at(option('preset'), () => findPreset(preset)).capacity),
    ...given,
  };
  const ofOldType =
    preset === undefined
      ? []
      : Object.keys(group.capacity ?? {}).filter((name) => MACHINE_RESOURCES.test(name));
  const replaced = [...Object.keys(wanted), ...ofOldType];

  const allocatable = omit(group.allocatable ?? {}, replaced);
  for (const resource of ['cpu', 'memory']) {
    const [amount, left] = [wanted[resource], group.allocatable?.[resource]];
    const total = amount && left && (group.capacity?.[resource] ?? presetCapacity(group)?.[resource]);
    if (!total) continue;
    allocatable[resource] = at(placeOf(group, 'allocatable'), () =>
      withReservation(resource, amount, { total, left }),
    );
  }
  return {
    ...group,
    preset: preset ?? group.preset,
    // A price is that of the old type.
    price: preset === group.preset && Object.keys(given).length === 0 ? group.price : undefined,
    capacity:
      (group.capacity ?? cpu ?? memory) ? { ...omit(group.capacity ?? {}, replaced), ...given } : undefined,
    allocatable: group.allocatable && allocatable,
    labels:
      group.labels &&
      filterEntries(
        group.labels,
        (key) => preset === undefined || !MACHINE_LABELS.some((label) => label.test(key)),
      ),
  };
}

/** What is allocatable of `amount` on a node that reserves as much as one which has `left` of its `total`. */
export function withReservation(
  resource: string,
  amount: string,
  { total, left }: { total: string; left: string },
): string {
  const reserved = parseQuantity(total) - parseQuantity(left);
  if (reserved <= 0n) return amount;
  if (reserved < parseQuantity(amount)) return formatQuantity(parseQuantity(amount) - reserved, amount);
  throw new InputError(
    `the reservation of ${formatQuantity(reserved, left)} would leave nothing of ${amount} of ${resource}. Give more, or state another allocatable`,
  );
}

function presetCapacity(group: NodeGroupSpec): TextMap | undefined {
  const { preset } = group;
  return preset === undefined ? undefined : at(placeOf(group, 'preset'), () => findPreset(preset)).capacity;
}
