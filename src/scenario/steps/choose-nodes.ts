import { parseSelector } from '../../api/selector.js';
import type { NodeChoice } from '../../config/scenario-schema.js';
import { InputError } from '../../errors.js';
import { ZONE_LABEL } from '../../fleet/labels.js';
import { didYouMean, plural, quote } from '../../message.js';
import { seededFraction } from '../../random.js';
import { percentage } from '../../yaml/scalars.js';
import { type PlannedObject, plannedName, PlannedState } from '../planned-state.js';

/** Which nodes a step can be about, and what they are called. */
export interface Eligibility {
  noun: string;
  test: (node: PlannedObject) => boolean;
}

export const ANY_NODE: Eligibility = { noun: 'node', test: () => true };

/** Chooses nodes as `fake-nodes fail` does. A choice of no node is refused, so that it cannot pass for a harmless step. */
export function chooseNodes(
  planned: PlannedState,
  choice: NodeChoice,
  { noun, test }: Eligibility,
): PlannedObject[] {
  const { group: groups, zone: zones, selector, count, percent } = choice;
  if (count !== undefined && percent !== undefined) throw new InputError('give count or percent, not both');
  const all = planned.nodeGroups;
  const plannedGroups = groups ? [...new Set(groups)].map((name) => planned.find(name, all)) : all;
  const nodes = plannedGroups.flatMap(({ members, fleet }) =>
    members.map((node) => ({
      node,
      draw: seededFraction(fleet.seed, plannedName(node)),
      labels: (zones ?? selector) ? node.group.objectAt(node.index).metadata.labels : undefined,
    })),
  );

  const zoneOf = ({ labels }: (typeof nodes)[number]): string => labels?.[ZONE_LABEL] ?? '';
  const known = new Set(nodes.map(zoneOf));
  const unknown = zones?.find((zone) => !known.has(zone));
  if (unknown !== undefined)
    throw new InputError(`none of these nodes is in zone ${quote(unknown)}.${didYouMean(unknown, known)}`);
  const matches = parseSelector(selector ?? '');
  const candidates = nodes.filter(
    (each) => test(each.node) && matches(each.labels) && (zones?.includes(zoneOf(each)) ?? true),
  );

  const wanted = count ?? Math.round(percentage(percent ?? '100') * candidates.length);
  if (wanted === 0 || wanted > candidates.length)
    throw new InputError(
      `this chooses ${wanted || 'none'} of ${plural(candidates.length, noun)} that match by then`,
    );
  return candidates
    .sort((a, b) => a.draw - b.draw)
    .slice(0, wanted)
    .map(({ node }) => node);
}

/** A step that takes nodes away must say which, as `fake-nodes fail` must. */
export function requireChoice({ group, zone, selector, count, percent }: NodeChoice): void {
  if ((group ?? zone ?? selector ?? count ?? percent) === undefined)
    throw new InputError('say which nodes: group, zone, selector, count or percent (100 for all)');
}
