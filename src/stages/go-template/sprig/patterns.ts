// Regular expressions in Go's dialect, RE2, which takes time in proportion to the text.
import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSException } from 're2js';
import { InputError } from '../../../errors.js';
import type { ExecutionBudget } from '../budget.js';
import { fixed, type Functions, intArg, type Parameter, stringArg } from '../function.js';

const compiled = new LRUCache<string, RE2JS>({ max: 100, memoMethod: (source) => RE2JS.compile(source) });

const pattern: Parameter<RE2JS> = (value, budget) => {
  try {
    return compiled.memo(stringArg(value, budget));
  } catch (error) {
    throw error instanceof RE2JSException ? new InputError(error.message) : error;
  }
};

export const PATTERNS: Functions = {
  regexMatch: fixed(
    [pattern, stringArg],
    (regex, value, { budget }) => matchesIn(value, regex, 1, budget).length > 0,
  ),
  regexFind: fixed(
    [pattern, stringArg],
    (regex, value, { budget }) => matchesIn(value, regex, 1, budget)[0]?.group('0') ?? '',
  ),
  regexFindAll: fixed([pattern, stringArg, intArg], (regex, value, most, { budget }) =>
    matchesIn(value, regex, most, budget).map((match) => match.group('0')),
  ),
  regexReplaceAll: fixed([pattern, stringArg, stringArg], (regex, value, replacement, { budget }) =>
    replaceAll(value, regex, budget, (match) => {
      budget.spend(replacement.length);
      return replacement.replace(/\$(?:(\w+)|\{(\w+)\}|\$)/g, (_, bare?: string, braced?: string) => {
        const group = (bare ?? braced) === undefined ? '$' : match.group(bare ?? braced ?? '');
        budget.spend(group.length);
        return group;
      });
    }),
  ),
  regexReplaceAllLiteral: fixed([pattern, stringArg, stringArg], (regex, value, replacement, { budget }) =>
    replaceAll(value, regex, budget, () => stringArg(replacement, budget)),
  ),
};

interface Match {
  start: number;
  end: number;
  /** By number or name. Empty if there is no such group. */
  group: (name: string) => string;
}

/** The first `most` matches, or all if it is negative. As in Go, an empty match right after another does not count. */
function matchesIn(value: string, regex: RE2JS, most: number, budget: ExecutionBudget): Match[] {
  const matcher = regex.matcher(value);
  const matches: Match[] = [];
  budget.spend(value.length * regex.programSize());
  while (matches.length !== most && matcher.find()) {
    const [start, end] = [matcher.start(), matcher.end()];
    if (start === end && start === matches.at(-1)?.end) continue;
    // A search may read to the end of the text, however early its match is.
    budget.spend(value.length - start);
    const groups = Array.from({ length: regex.groupCount() + 1 }, (_, n) => matcher.group(n));
    const named = new Map(Object.entries(regex.namedGroups()));
    matches.push({ start, end, group: (name) => groups[named.get(name) ?? Number(name)] ?? '' });
  }
  return matches;
}

function replaceAll(
  value: string,
  regex: RE2JS,
  budget: ExecutionBudget,
  replace: (match: Match) => string,
): string {
  let [result, read] = ['', 0];
  for (const match of matchesIn(value, regex, -1, budget)) {
    result += value.slice(read, match.start) + replace(match);
    read = match.end;
  }
  return result + value.slice(read);
}
