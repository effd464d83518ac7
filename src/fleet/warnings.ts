import type { KubeObject, TextMap } from '../api/object.js';
import { parseQuantity, quantityAsNumber } from '../api/quantity.js';
import { amountWarning, explicitAmount, nameWarning, resourceMeantBy } from '../api/resource-warnings.js';
import { placeOfRow } from '../config/fleet/rows.js';
import { type GroupSpec, type NodeGroupSpec, placeOf, type PodGroupSpec } from '../config/fleet/spec.js';
import { findPreset } from '../config/machines/presets.js';
import { at, InputError, unlessInvalid } from '../errors.js';
import { fieldsOf, isFields } from '../maps.js';
import type { Copies } from './copies.js';

/**
 * Refuses what Kubernetes would take from this group, but the user cannot have meant, and gives warnings for what is only odd.
 * `first` holds the objects of the group's first copy.
 */
export function warningsAbout(spec: GroupSpec, first: KubeObject[]): string[] {
  const { capacity, allocatable, kubeletConfiguration: kubelet } = spec as NodeGroupSpec;
  const { requests, limits } = spec as PodGroupSpec;
  const { pid: _kube, ...kubeReserved } = kubelet?.kubeReserved ?? {};
  const { pid: _system, ...systemReserved } = kubelet?.systemReserved ?? {};
  const stated: [string, TextMap | undefined][] = [
    ...Object.entries({ capacity, allocatable, requests, limits }),
    ['kubeletConfiguration', kubeReserved],
    ['kubeletConfiguration', systemReserved],
  ];
  const [mistakes, oddities] = [new Map<string, string>(), new Map<string, string>()];
  const note = (amounts: unknown, placeFor: (resource: string) => string, isTemplate = false): void => {
    for (const [name, amount] of Object.entries(fieldsOf(amounts))) {
      // A template may be a copy of a real node, which can have a resource of any name.
      const isMisspelt = !isTemplate && resourceMeantBy(name) !== undefined;
      const mistake = isMisspelt
        ? `${nameWarning(name) ?? ''} ${NAME_ON_PURPOSE}`
        : mistakeInAmount(name, String(amount));
      const [found, warning] = mistake ? [mistakes, mistake] : [oddities, nameWarning(name)];
      if (warning && !found.has(warning)) found.set(warning, `${placeFor(name)}: ${warning}`);
    }
  };
  for (const [field, amounts] of stated)
    note(amounts, (name) => spec.places[`${field}.${name}`] ?? placeOf(spec, field));
  const { template, table } = spec;
  if (template !== undefined)
    for (const amounts of amountsIn(first, ''))
      note(amounts, () => (table ? placeOfRow(table, 0) : template), true);
  if (mistakes.size > 0) throw new InputError([...mistakes.values()].join('\n'));
  return [...presetWarnings(spec), ...oddities.values()];
}

const NAME_ON_PURPOSE = 'To give a node exactly that name, write it in a Node template';

/** A real node reports a little less memory than its type has, which is no contradiction. */
function presetWarnings(spec: NodeGroupSpec): string[] {
  const { preset, capacity: { cpu, memory } = {} } = spec;
  if (preset === undefined || cpu === undefined || memory === undefined) return [];
  const { capacity } = findPreset(preset);
  const share = quantityAsNumber(memory) / quantityAsNumber(capacity.memory ?? '0');
  if (quantityAsNumber(cpu) === Number(capacity.cpu) && share > 0.9 && share <= 1) return [];
  return [
    `${placeOf(spec, 'preset')}: the nodes keep the group's ${cpu} cpu and ${memory}, and not those of ${preset}. To change their type, remove the group's capacity and allocatable, and its labels of the old type`,
  ];
}

/** Refuses a row that gives no quantity where one belongs, or one that nobody would mean. */
export function checkRows({ table }: GroupSpec, group: Copies): void {
  for (let index = 0; table && index < Math.min(group.count, table.records.length); index++) {
    const place = placeOfRow(table, index);
    for (const amounts of amountsIn(group.objectsAt(index), '')) {
      for (const [name, amount] of Object.entries(fieldsOf(amounts))) {
        if (isFields(amount)) continue;
        at(`${place}: ${name}`, () => parseQuantity(String(amount)));
        const mistake = mistakeInAmount(name, String(amount));
        if (mistake) throw new InputError(`${place}: ${mistake}`);
      }
    }
  }
}

function mistakeInAmount(name: string, amount: string): string | undefined {
  // What is no quantity at all is for the server to refuse.
  const warning = unlessInvalid(() => amountWarning(name, amount));
  return warning && `${warning} To have that very amount, write ${explicitAmount(amount)}`;
}

const AMOUNTS = /^(resources\.(requests|limits)|status\.(capacity|allocatable))$/;

function* amountsIn(value: unknown, parent: string): Generator {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    if (AMOUNTS.test(`${parent}.${key}`)) yield child;
    else yield* amountsIn(child, key);
  }
}
