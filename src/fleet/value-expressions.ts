import { type Fields, isFields, mapValues } from '../maps.js';
import { compileExpression, type Template } from '../template/template.js';
import { typedValue } from '../yaml/scalars.js';

/** Compiles values whose texts may hold expressions. The result of one is a number or a boolean if it reads as one. */
export function compileValues(values: Fields, place: string): Template<Fields> {
  return compileValue(values, place) as Template<Fields>;
}

function compileValue(value: unknown, place: string): Template<unknown> {
  if (typeof value === 'string' && value.includes('{{')) {
    const fill = compileExpression(value, place);
    return (context, randomKey) => typedValue(fill(context, `${randomKey} ${place}`));
  }
  if (Array.isArray(value)) {
    const items = value.map((item, n) => compileValue(item, `${place}[${n}]`));
    return (context, randomKey) => items.map((fill) => fill(context, randomKey));
  }
  if (!isFields(value)) return () => value;
  const fields = mapValues(value, (field, key) => compileValue(field, `${place}.${key}`));
  return (context, randomKey) => mapValues(fields, (fill) => fill(context, randomKey));
}
