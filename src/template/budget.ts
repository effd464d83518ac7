import { InputError } from '../errors.js';
import { LIMITS, MiB } from '../limits.js';
import { formatCount } from '../message.js';

/** The text of a slot's token, about. */
const SLOT_BYTES = 10;
/** A call costs about as much as handling this many characters. */
const CALL_WORK = 10;

/** All that a template may spend on one object. Each method throws when its part is used up. */
export class RenderBudget {
  readonly #where: (line: number) => string;
  #steps = 0;
  #bytes = 0;
  #work = 0;
  #depth = 0;

  constructor(where: (line: number) => string) {
    this.#where = where;
  }

  enterBlock(bytes: number, line: number): void {
    if (++this.#steps > LIMITS.templateSteps)
      throw this.#refuse(
        line,
        `blocks repeat more than the limit of ${formatCount(LIMITS.templateSteps)} times for one object`,
      );
    this.#grow(bytes, line);
  }

  fillSlot(value: unknown, line: number): void {
    this.#grow(SLOT_BYTES + weightOf(value), line);
  }

  /** Charged before the call, which could otherwise outgrow memory. */
  callWith(values: unknown[], line: number): void {
    for (const value of values) this.#work += CALL_WORK + (typeof value === 'string' ? value.length : 0);
    this.#checkWork(line);
  }

  receive(result: unknown, line: number): void {
    this.#work += typeof result === 'string' || Array.isArray(result) ? result.length : 1;
    this.#checkWork(line);
  }

  nest(change: number, line: number): void {
    if ((this.#depth += change) > LIMITS.partialDepth)
      throw this.#refuse(line, `partials call each other deeper than the limit of ${LIMITS.partialDepth}`);
  }

  tooLarge(line: number): InputError {
    return this.#refuse(line, `the object grows past the limit of ${LIMITS.objectBytes / MiB} MiB`);
  }

  /** Twice the limit, since comments and indentation count here. The object itself is measured later. */
  #grow(bytes: number, line: number): void {
    if ((this.#bytes += bytes) > 2 * LIMITS.objectBytes) throw this.tooLarge(line);
  }

  #checkWork(line: number): void {
    if (this.#work > LIMITS.templateWork)
      throw this.#refuse(
        line,
        `helpers handle more than the limit of ${formatCount(LIMITS.templateWork)} characters and items for one object`,
      );
  }

  #refuse(line: number, problem: string): InputError {
    return new InputError(`${this.#where(line)}  ${problem}`);
  }
}

/** The cached weights of lists and maps. A list may hold another twice, so a few lines could otherwise take endless weighing. */
const weights = new WeakMap<object, number>();

/** The least that a value takes as JSON. */
function weightOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 1;
  let weight = weights.get(value);
  if (weight === undefined) {
    weight = Object.values(value).reduce((sum: number, part) => sum + 1 + weightOf(part), 1);
    weights.set(value, weight);
  }
  return weight;
}
