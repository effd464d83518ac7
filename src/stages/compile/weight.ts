import type { CallContext } from '../go-template/function.js';
import { numberLiteral } from '../go-template/literals.js';
import type { FieldLocation } from './location.js';
import type { StageSpec } from './schema.js';
import { compileValueSource } from './source.js';

/** Nothing, if what the object says is no weight. */
export type Weigh = (object: object, moment: CallContext) => number | undefined;

export async function compileWeight(
  { weight = 0, weightFrom }: StageSpec,
  spot: FieldLocation,
): Promise<Weigh> {
  const source = await compileValueSource(weightFrom, spot.in('weightFrom'));
  return (object, moment) => {
    const { language, value } = source(object, moment) ?? {};
    const number = language === 'jq' && typeof value === 'string' ? numberLiteral(value) : value;
    if (typeof number === 'number' || typeof number === 'bigint')
      return number > -1 ? Math.abs(Math.trunc(Number(number))) : undefined;
    if (language === 'cel') return typeof value === 'boolean' ? Number(value) : undefined;
    return typeof value === 'string' ? undefined : weight;
  };
}
