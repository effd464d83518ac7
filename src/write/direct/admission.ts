import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { KubeObject } from '../../api/object.js';
import { MiB } from '../../limits.js';
import { takeApart, withValues } from './variables.js';

/** What the server would store for this object, less what is new each time. Undefined if it would refuse it. */
export type DryRun = (object: KubeObject) => Promise<KubeObject | undefined>;

interface Shape {
  /** The variables of the first object of this shape, and the server's answer to it. */
  values: string[];
  answer: Promise<KubeObject | undefined>;
  /** For each variable that has differed from the first's: whether the server then changed nothing else. */
  trials: Map<number, Promise<boolean | undefined>>;
}

/**
 * Predicts what the API server would store, from one dry run for each shape and one for each variable's first change. If a
 * variable turns out to affect more than itself, every object that changes it gets its own dry run.
 */
export class Admission {
  readonly #shapes = new LRUCache<string, Shape>({
    maxSize: 16 * MiB,
    sizeCalculation: (_, key) => key.length,
  });

  /** `setting` names whatever else the server may consult. Objects share an answer only where it is the same. */
  async admit(object: KubeObject, dryRun: DryRun, setting = ''): Promise<KubeObject | undefined> {
    const { shape: text, variables } = takeApart(object);
    const key = `${setting} ${text}`;
    const shape = this.#shapes.get(key);
    if (!shape) {
      const answer = dryRun(object);
      this.#shapes.set(key, { values: variables.map(({ value }) => value), answer, trials: new Map() });
      // A refusal is not cached, since it may concern only this object or this moment.
      if (!(await answer)) this.#shapes.delete(key);
      return answer;
    }

    const first = await shape.answer;
    if (!first) return dryRun(object);
    const changes = [...variables.entries()].filter(([index, { value }]) => value !== shape.values[index]);
    const predicted = withValues(
      first,
      changes.map(([, variable]) => variable),
    );
    const trials = changes.flatMap(([index]) => shape.trials.get(index) ?? []);
    if (trials.length === changes.length)
      return (await Promise.all(trials)).every(Boolean) ? predicted : dryRun(object);

    const answer = dryRun(object);
    const trial = answer.then((admitted) => admitted && isSame(admitted, predicted));
    const untried = changes.filter(([index]) => !shape.trials.has(index));
    for (const [index] of untried) shape.trials.set(index, trial);
    if ((await trial) === undefined) for (const [index] of untried) shape.trials.delete(index);
    return answer;
  }
}

/** Whether two admitted objects are equal, apart from the random name of the service account token's volume. */
function isSame(...objects: [KubeObject, KubeObject]): boolean {
  const [a, b] = objects.map((object): unknown =>
    JSON.parse(JSON.stringify(object).replaceAll(/"kube-api-access-\w{5}"/g, '""')),
  );
  return isDeepStrictEqual(a, b);
}
