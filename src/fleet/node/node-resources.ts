import type { TextMap } from '../../api/object.js';
import { quantityAsNumber, parseQuantity } from '../../api/quantity.js';
import { withReservation } from '../../config/fleet/resize.js';
import { type NodeGroupSpec, placeOf } from '../../config/fleet/spec.js';
import { presetNamedIn, DEFAULT_DISK, DEFAULT_CAPACITY } from '../../config/machines/presets.js';
import { at, InputError } from '../../errors.js';
import { type Fields, fieldsOf, mapValues, omit } from '../../maps.js';
import { reportResources, type Resources } from './allocatable.js';

const KUBELET_MAX_PODS = 110;

export interface ResourcePlan extends Resources {
  /** The resources of a node whose template gave this status. */
  over: (status: Fields) => Resources;
}

/** Works out a group's capacity and allocatable. The group's config beats its template, and the template beats the defaults. */
export function planResources(spec: NodeGroupSpec, preset: TextMap | undefined): ResourcePlan {
  const stated = { ...preset, ...spec.capacity };
  const kubelet = spec.kubeletConfiguration;
  // A machine type's pod slots are what its network allows. A kubelet that is given no limit takes no more than its own default.
  if (kubelet && preset && !spec.capacity?.pods)
    stated.pods = String(Math.min(Number(preset.pods), KUBELET_MAX_PODS));

  const resolve = (machine: TextMap, ownAllocatable: TextMap): Resources => {
    const place = placeOf(spec, kubelet ? 'kubeletConfiguration' : 'capacity');
    const { capacity, allocatable: computed } = at(place, () =>
      reportResources(
        { ...machine, 'ephemeral-storage': machine['ephemeral-storage'] ?? DEFAULT_DISK, ...stated },
        kubelet,
      ),
    );
    // What a template reserves still holds on a machine of another size.
    const resized = ['cpu', 'memory', 'ephemeral-storage'].flatMap((resource) => {
      const [amount, total, left] = [stated[resource], machine[resource], ownAllocatable[resource]];

      if (kubelet || !amount || !total || !left || total === left || spec.allocatable?.[resource]) return [];
      return [
        [
          resource,
          at(spec.template ?? place, () => withReservation(resource, amount, { total, left })),
        ] as const,
      ];
    });
    const allocatable = {
      ...computed,
      ...(kubelet ? {} : omit(ownAllocatable, Object.keys(stated))),
      ...Object.fromEntries(resized),
      ...spec.allocatable,
    };
    for (const [resource, amount] of Object.entries(spec.allocatable ?? {})) {
      const total = capacity[resource] ?? '0';
      if (parseQuantity(amount) > parseQuantity(total))
        throw new InputError(
          `${placeOf(spec, 'allocatable')}: ${amount} of ${resource} is more than the capacity of ${total}`,
        );
    }
    return { capacity: Object.freeze(capacity), allocatable: Object.freeze(allocatable) };
  };

  const planned = resolve(DEFAULT_CAPACITY, {});
  let last: { status: Fields; resources: Resources } | undefined;
  return {
    ...planned,
    over(status) {
      const { capacity, allocatable } = status;
      if (!capacity && !allocatable) return planned;
      if (!last || last.status.capacity !== capacity || last.status.allocatable !== allocatable) {
        const own = quantities(allocatable, 'allocatable', spec);
        last = { status, resources: resolve(capacity ? quantities(capacity, 'capacity', spec) : own, own) };
      }
      return last.resources;
    },
  };
}

function quantities(map: unknown, field: string, spec: NodeGroupSpec): TextMap {
  return mapValues(fieldsOf(map), (amount, resource) => {
    at(`${spec.template ?? spec.name}: status.${field}.${resource}`, () => parseQuantity(String(amount)));
    return String(amount);
  });
}

/** The volume limit of a machine of no known type: the lowest of Kubernetes' defaults for the clouds' disks. */
const DEFAULT_VOLUME_LIMIT = 16;

/** How many persistent volumes can be attached to a node: the least of what it states and what its type allows. */
export function volumeLimitOf(labels: TextMap | undefined, allocatable: TextMap = {}): number {
  const stated = Object.entries(allocatable).flatMap(([name, amount]) =>
    name.startsWith('attachable-volumes-') ? quantityAsNumber(amount) : [],
  );
  const limits = [...stated, presetNamedIn(labels)?.volumes ?? []].flat();
  return limits.length > 0 ? Math.min(...limits) : DEFAULT_VOLUME_LIMIT;
}
