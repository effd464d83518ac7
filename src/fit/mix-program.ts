// Chooses how many nodes to take from each pool by an integer program. Its conditions follow from requests alone, so a
// mix that misses one cannot hold the pods, and one that meets all has yet to be tried.

import { type Constraint, type Model, solve } from 'yalps';
import { HOSTNAME_LABEL } from '../fleet/labels.js';
import { fieldsOf, groupBy, omit } from '../maps.js';
import { slotsOn, totalOf } from './arithmetic.js';
import { extremeMixes, type Mix, type TrialNode } from './supply.js';
import type { AdmittedShape } from './trial-cluster.js';

/** A mix meets this if its counts, times these factors, add up to 1 or more. */
export type Requirement = number[];

/** The allowance for rounding errors. */
const SLACK = 1e-9;
/** The program gives up after so many branches, with the best that it has found. A count keeps the answer the same on every machine. */
const MAX_BRANCHES = 5000;

/** For each shape, the most of its pods that one node of each pool could take. */
export function slotsByPool(shapes: AdmittedShape[], samples: TrialNode[][]): Map<AdmittedShape, number[]> {
  const distinct = samples.map((hosts) => {
    const alike = groupBy(hosts, ({ node, room }) =>
      JSON.stringify([omit(node.metadata.labels ?? {}, [HOSTNAME_LABEL]), fieldsOf(node.spec).taints, room]),
    );
    return [...alike.values()];
  });
  const most = (alike: TrialNode[], shape: AdmittedShape): number => {
    // Nodes that are alike differ in their names, which a pod may select.
    const host =
      shape.nodeConstraints.includes(HOSTNAME_LABEL) || shape.nodeConstraints.includes('matchFields')
        ? alike.find((each) => each.takes(shape))
        : alike[0];
    return host ? slotsOn(host, shape) : 0;
  };
  return new Map(
    shapes.map((shape) => [
      shape,
      distinct.map((types) => types.reduce((slots, alike) => Math.max(slots, most(alike, shape)), 0)),
    ]),
  );
}

/** Each shape needs a slot for every pod, and the shapes that only some pools can take need their requests from those. */
export function requirementsOf(
  slots: ReadonlyMap<AdmittedShape, number[]>,
  samples: TrialNode[][],
): Requirement[] {
  const requirements = [...slots].map(([{ pods }, perNode]) =>
    perNode.map((count) => Math.min(1, count / pods.length)),
  );
  const usable = [...slots.values()].map((perNode) => perNode.map((count) => count > 0));
  const choices = groupBy([...usable, samples.map((_, pool) => usable.some((pools) => pools[pool]))], String);
  for (const [pools] of choices.values()) {
    const confined = [...slots].flatMap(([shape, perNode]) =>
      perNode.every((count, pool) => count === 0 || pools[pool]) ? shape : [],
    );
    for (const [resource, amount] of Object.entries(totalOf(confined))) {
      const shareOf = (hosts: TrialNode[]): number =>
        hosts.reduce((most, { room }) => Math.max(most, room[resource] ?? 0), 0) / amount;
      if (amount > 0)
        requirements.push(samples.map((hosts, pool) => (pools[pool] ? Math.min(1, shareOf(hosts)) : 0)));
    }
  }
  // A requirement implies every one with larger factors. Thousands of shapes so leave a handful.
  return extremeMixes('smallest', requirements);
}

/** The mix of the lowest cost that meets the requirements. Undefined if the program found none. */
export function cheapestMix(requirements: Requirement[], weights: number[]): Mix | undefined {
  return solveFor({ requirements, weights, misses: [] }, 'cost').mix;
}

interface Question {
  requirements: Requirement[];
  weights: number[];
  /** Mixes that did not hold the pods. Nor will any that has no more nodes in any pool. */
  misses: Mix[];
  /** The cost to beat. */
  below?: number;
}

/** Among the cheaper mixes that could yet hold the pods, the one with the most to spare. `isNone` says that there is certainly none. */
export function likeliestCheaperMix(question: Required<Question>): { mix?: Mix; isNone: boolean } {
  return solveFor(question, 'spare');
}

function solveFor(
  { requirements, weights, misses, below }: Question,
  goal: 'cost' | 'spare',
): { mix?: Mix; isNone: boolean } {
  const dearest = Math.max(...weights);
  const constraints = new Map<string, Constraint>();
  const pools = weights.map((weight) => new Map([['cost', weight / dearest]]));
  const spare = new Map([['spare', 1]]);
  const variables = new Map([
    ...pools.map((terms, pool) => [`pool ${pool}`, terms] as const),
    ['spare', spare],
  ]);
  const [integers, binaries] = [pools.map((_, pool) => `pool ${pool}`), [] as string[]];

  for (const [index, factors] of requirements.entries()) {
    constraints.set(`requirement ${index}`, { min: 1 - SLACK });
    spare.set(`requirement ${index}`, -1);
    for (const [pool, factor] of factors.entries()) pools[pool]?.set(`requirement ${index}`, factor);
  }
  if (below !== undefined) constraints.set('cost', { max: below / dearest - 1e-5 });
  // For each miss, some pool must have more nodes than it had there. A binary variable says which.
  for (const [index, miss] of misses.entries()) {
    constraints.set(`miss ${index}`, { min: 1 });
    for (const [pool, count] of miss.entries()) {
      const name = `miss ${index} pool ${pool}`;
      constraints.set(name, { min: 0 });
      pools[pool]?.set(name, 1);
      variables.set(
        name,
        new Map([
          [name, -(count + 1)],
          [`miss ${index}`, 1],
        ]),
      );
      binaries.push(name);
    }
  }

  const model: Model = {
    direction: goal === 'cost' ? 'minimize' : 'maximize',
    objective: goal,
    constraints,
    variables,
    integers,
    binaries,
  };
  const { status, result, variables: found } = solve(model, { maxIterations: MAX_BRANCHES });
  const counts = new Map(found);
  const mix = Number.isFinite(result) ? integers.map((name) => Math.round(counts.get(name) ?? 0)) : undefined;
  return { mix, isNone: status === 'infeasible' };
}
