import type { KubeObject, TextMap } from '../../api/object.js';
import type { CallContext } from '../go-template/function.js';
import { compileJq } from './jq.js';
import type { FieldLocation } from './location.js';
import type { StageSpec } from './schema.js';

export type StageMatcher = (object: KubeObject, moment: CallContext) => boolean;

type Requirement = NonNullable<NonNullable<StageSpec['selector']>['matchExpressions']>[number];

export async function compileSelector(
  selector: StageSpec['selector'],
  location: FieldLocation,
): Promise<StageMatcher> {
  if (!selector) return () => false;
  const { matchLabels = {}, matchAnnotations = {}, matchExpressions = [] } = selector;
  const [hasLabels, hasAnnotations] = [hasAll(matchLabels), hasAll(matchAnnotations)];
  const tests: StageMatcher[] = [
    ({ metadata }) => hasLabels(metadata.labels) && hasAnnotations(metadata.annotations),
  ];
  // CEL comes last, as in kwok: it fails on a missing field, which an earlier test may rule out.
  const celTests: StageMatcher[] = [];
  for (const [index, { jq, cel, ...plain }] of matchExpressions.entries()) {
    const here = location.in('matchExpressions', index);
    if ([jq, cel, plain.key].filter((form) => form !== undefined).length !== 1)
      throw here.error('expected just one of key, jq and cel');
    if (cel) celTests.push(await compileCelTest(cel.expression, here.in('cel', 'expression')));
    else tests.push(await compileComparison(jq ?? plain, jq ? here.in('jq') : here));
  }
  tests.push(...celTests);
  return (object, moment) => tests.every((test) => test(object, moment));
}

function hasAll(wanted: TextMap): (present?: TextMap) => boolean {
  const entries = Object.entries(wanted);
  return (present) => entries.every(([key, value]) => present?.[key] === value);
}

async function compileComparison(
  { key = '', operator, values = [] }: Requirement,
  location: FieldLocation,
): Promise<StageMatcher> {
  if (!operator) throw location.in('operator').error('missing');
  const compares = operator === 'In' || operator === 'NotIn';
  if (compares !== values.length > 0)
    throw location.in('values').error(`${operator} ${compares ? 'needs some' : 'takes no'} values`);
  const query = await location.in('key').compile(() => compileJq(key));
  const counts = (output: unknown): boolean =>
    !compares || (['string', 'boolean', 'bigint'].includes(typeof output) && values.includes(String(output)));
  const isWanted = operator === 'In' || operator === 'Exists';
  return (object) => query(object).some(counts) === isWanted;
}

async function compileCelTest(expression: string, location: FieldLocation): Promise<StageMatcher> {
  const program = await location.compile(async () => (await import('./cel.js')).compileCel(expression, true));
  return (object, moment) => {
    const result = program(object, moment);
    if (typeof result !== 'boolean') throw location.error('the expression gave neither true nor false');
    return result;
  };
}
