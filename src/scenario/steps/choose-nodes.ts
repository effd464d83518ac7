import type { TextMap } from '../../api/object.js';
import { parseSelector } from '../../api/selector.js';
import type { NodeChoice } from '../../config/scenario-schema.js';
import { InputError } from '../../errors.js';
import { ZONE_LABEL } from '../../fleet/labels.js';
import { didYouMean, plural, quote } from '../../message.js';
import type { FleetNode } from '../../outage/drain.js';
import { listNodesOf, type SavedNode } from '../../outage/saved-nodes.js';
import { seededFraction } from '../../random.js';
import { percentage } from '../../yaml/scalars.js';
import { type NodeMarks, plannedName, type PlannedObject, PlannedState } from '../planned-state.js';
import type { StepContext } from '../step.js';

/** What a step does to nodes: which it can be about, what those are called, and how it leaves them. */
export interface NodeChange {
  verb: string;
  noun: string;
  test: (node: NodeMarks) => boolean;
  leaves: NodeMarks;
}

/** A node that a step could choose. Its labels are read only if the choice needs them. */
export interface Candidate<Node extends NodeMarks> {
  node: Node;
  name: string;
  seed: number;
  labels: () => TextMap | undefined;
}

/** Chooses among the play's own nodes. */
export function chooseNodes(
  planned: PlannedState,
  choice: NodeChoice,
  change: Pick<NodeChange, 'noun' | 'test'>,
  round = '',
): PlannedObject[] {
  const all = planned.nodeGroups.filter(({ fleet }) => fleet.name === (choice.fleet ?? fleet.name));
  const plannedGroups = choice.group
    ? [...new Set(choice.group)].map((name) => planned.find(name, all))
    : all;
  const candidates = plannedGroups.flatMap(({ members, fleet: { seed } }) =>
    members.map((node) => ({
      ...{ node, seed, name: plannedName(node) },
      labels: () => node.group.objectsAt(node.index, node.values)[0]?.metadata.labels,
    })),
  );
  if (all.length === 0)
    throw new InputError(
      'the play has no nodes of its own by then. For those of a fleet that exists already, give its name as fleet',
    );
  return drawNodes(candidates, choice, change, round);
}

/** Chooses among the nodes that controllers have made so far. `group` holds the names of controllers. */
export async function chooseLiveNodes(
  { connection, signal, controllers }: StepContext,
  asked: { fleets: string[]; choice: NodeChoice; change: NodeChange; round: string; seed: number },
): Promise<FleetNode[]> {
  const { fleets, choice, change, round, seed } = asked;
  await controllers.adoptNodes();
  const nodes = await Promise.all(fleets.map((fleet) => listNodesOf({ connection, signal }, fleet)));
  const candidates = nodes.flat().flatMap((saved) => {
    const { name, fleet, labels } = saved;
    const maker = controllers.nodes.makers.get(name);
    const node = { name, fleet, ...marksOf(saved) };
    return maker !== undefined && (choice.group?.includes(maker) ?? true)
      ? { node, name, seed, labels: () => labels }
      : [];
  });
  return drawNodes(candidates, choice, change, round);
}

export function marksOf({ failure, isCordoned }: SavedNode): NodeMarks {
  return { isFailed: failure !== undefined, isDrained: isCordoned };
}

/** Chooses nodes as `fake-nodes fail` does. A choice of no node is refused, so that it cannot pass for a harmless step. */
export function drawNodes<Node extends NodeMarks>(
  candidates: Candidate<Node>[],
  { zone: zones, selector, count, percent }: NodeChoice,
  { noun, test }: Pick<NodeChange, 'noun' | 'test'>,
  round: string,
): Node[] {
  const nodes = candidates.map(({ node, name, seed, labels }) => ({
    node,
    draw: seededFraction(seed, name + round),
    labels: (zones ?? selector) ? labels() : undefined,
  }));
  const zoneOf = ({ labels }: (typeof nodes)[number]): string => labels?.[ZONE_LABEL] ?? '';
  const known = new Set(nodes.map(zoneOf));
  const unknown = zones?.find((zone) => !known.has(zone));
  if (unknown !== undefined)
    throw new InputError(`none of these nodes is in zone ${quote(unknown)}.${didYouMean(unknown, known)}`);

  const matches = parseSelector(selector ?? '');
  const matching = nodes.filter(
    (each) => test(each.node) && matches(each.labels) && (zones?.includes(zoneOf(each)) ?? true),
  );
  const wanted = count ?? Math.round(percentage(percent ?? '100') * matching.length);
  if (matching.length === 0)
    throw new InputError(
      `this step has nothing to do, because the earlier steps leave no ${noun} that matches`,
    );
  if (wanted === 0 || wanted > matching.length)
    throw new InputError(
      `this step asks for ${wanted || 'none'} of the matching nodes, and the earlier steps leave ${plural(matching.length, noun)} to choose from`,
    );
  return matching
    .sort((a, b) => a.draw - b.draw)
    .slice(0, wanted)
    .map(({ node }) => node);
}

/** A step that takes nodes away must say which, as `fake-nodes fail` must. */
export function requireChoice({ group, zone, selector, count, percent }: NodeChoice): void {
  if ((group ?? zone ?? selector ?? count ?? percent) === undefined)
    throw new InputError('say which nodes: group, zone, selector, count or percent (100 for all)');
}

export function checkChoice({ count, percent }: NodeChoice): void {
  if (count !== undefined && percent !== undefined) throw new InputError('give count or percent, not both');
}
