import type { CallContext } from '../go-template/function.js';
import { compileJq } from './jq.js';
import type { FieldLocation } from './location.js';
import type { StageSpec } from './schema.js';

/** What `weightFrom` and its like find in an object. The language decides how that is read. */
export type ValueSource = (
  object: object,
  moment: CallContext,
) => { language: 'jq' | 'cel'; value: unknown } | undefined;

export async function compileValueSource(
  source: StageSpec['weightFrom'],
  spot: FieldLocation,
): Promise<ValueSource> {
  const { cel, jq, expressionFrom } = source ?? {};
  if (cel) {
    const program = await spot
      .in('cel', 'expression')
      .compile(async () => (await import('./cel.js')).compileCel(cel.expression));
    return (object, moment) => ({ language: 'cel', value: program(object, moment) });
  }
  const expression = jq?.expression ?? expressionFrom;
  if (!expression) return () => undefined;
  const here = jq ? spot.in('jq', 'expression') : spot.in('expressionFrom');
  const query = await here.compile(() => compileJq(expression));
  return (object) => {
    const [value] = query(object);
    return value === undefined ? undefined : { language: 'jq', value };
  };
}
