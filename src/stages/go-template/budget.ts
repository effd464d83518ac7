import { InputError } from '../../errors.js';
import { LIMITS, MiB } from '../../limits.js';
import { formatCount } from '../../message.js';
import type { Value } from './values.js';

/** A visit to a value costs about as much as handling this many characters. */
const VALUE_WORK = 20;

/** All that a template may spend on one object. Each method throws when its part is used up. */
export class ExecutionBudget {
  #steps = 0;
  #work = 0;
  #printed = 0;

  /** One turn of a loop, or one call of a template. */
  step(): void {
    if (++this.#steps > LIMITS.templateSteps)
      throw new InputError(
        `loops and templates run more than the limit of ${formatCount(LIMITS.templateSteps)} times for one object`,
      );
  }

  /** Charged ahead of work that could otherwise outgrow memory. */
  spend(work: number): void {
    if ((this.#work += Math.max(work, 1)) > LIMITS.templateWork)
      throw new InputError(
        `the template handles more than the limit of ${formatCount(LIMITS.templateWork)} characters and items for one object`,
      );
  }

  /** Charges for reading all of a value. A list may hold another twice, and a map may hold itself. */
  weigh(value: Value, depth = 0): void {
    if (depth > LIMITS.nesting)
      throw new InputError(`a value is nested deeper than the limit of ${LIMITS.nesting} levels`);
    this.spend(typeof value === 'string' ? value.length + VALUE_WORK : VALUE_WORK);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, part] of Object.entries(value) as [string, Value][]) {
      this.spend(key.length);
      this.weigh(part, depth + 1);
    }
  }

  /** Twice the limit of an object, since comments and indentation count here. */
  print(text: string): void {
    if ((this.#printed += text.length) > 2 * LIMITS.objectBytes)
      throw new InputError(`the output grows past the limit of ${(2 * LIMITS.objectBytes) / MiB} MiB`);
  }
}
