import { createContext, Script } from 'node:vm';
import { codeOf, InputError } from '../../errors.js';
import { LIMITS } from '../../limits.js';

/**
 * Guards work that has no budget of its own. What overran once is not tried again: each try would stall
 * everything else, and being cut off may have left it broken.
 */
export function withTimeLimit<Args extends unknown[], Result>(
  work: (...args: Args) => Result,
): (...args: Args) => Result {
  const [script, context] = [new Script('call()'), createContext()];
  let hasOverrun = false;
  return (...args) => {
    context.call = () => work(...args);
    while (!hasOverrun) {
      const before = process.cpuUsage();
      try {
        return script.runInContext(context, { timeout: LIMITS.expressionMs }) as Result;
      } catch (error) {
        // The error comes from the other context, where it is no instance of our Error.
        if (codeOf(Object.assign(new Error(), error)) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
        // The time also runs out for a process that was paused.
        hasOverrun = process.cpuUsage(before).user / 1000 > LIMITS.expressionMs / 10;
      }
    }
    throw new InputError(
      `the expression ran for longer than the limit of ${LIMITS.expressionMs / 1000}s, and is not tried again`,
    );
  };
}
