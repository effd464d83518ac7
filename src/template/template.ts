import { LRUCache } from 'lru-cache';
import assert from 'node:assert';
import { MiB } from '../limits.js';
import type { Fields } from '../maps.js';
import { lineMark } from './instrument.js';
import { compileProgram, type HandlebarsProgram } from './program.js';
import { compileShape, compileText, type Fill } from './shape.js';

/** `randomKey` seeds the random helpers. */
export type Template<T> = (context: Fields, randomKey: string) => T;

/**
 * Compiles YAML with Handlebars like a prepared statement: expressions leave numbered slots, the text is parsed
 * once for each shape that blocks give it, and values go into the parsed result. So a value is never read as YAML.
 */
export function compileDocuments(
  source: string,
  file: string,
  mostDocuments: number,
): Template<(() => Fields)[]> {
  const program = compileProgram(source, (line) => `${file}:${line}`, true);
  const lastLineMark = lineMark(source.trimEnd().split('\n').length);
  return cachingShapes(program, (text) => {
    const fills = compileShape(text + lastLineMark, file, mostDocuments);
    // A document is built only when its function is called, since a caller often wants those of one kind.
    return (slots) => fills.map((fill) => () => fill(slots));
  });
}

/** As `compileDocuments`, for a template of one document. */
export function compileTemplate(source: string, file: string): Template<Fields> {
  const documentsOf = compileDocuments(source, file, 1);
  return (context, randomKey) => documentsOf(context, randomKey)[0]?.() ?? assert.fail('no document');
}

/** Compiles text with expressions in it, such as the value of a label. */
export function compileExpression(source: string, place: string): Template<string> {
  if (!source.includes('{{')) return () => source;
  const where = (): string => `${place}:`;
  return cachingShapes(compileProgram(source, where, false), (text) => compileText(text, where));
}

function cachingShapes<T>(program: HandlebarsProgram, compile: (text: string) => Fill<T>): Template<T> {
  const shapes = new LRUCache<string, Fill<T>>({
    maxSize: 4 * MiB,
    sizeCalculation: (_, text) => text.length + 256,
    memoMethod: (text) => compile(text),
  });
  // Comparing with the last text is cheaper than hashing it for the cache.
  let last: { text: string; fill: Fill<T> } | undefined;
  return (context, randomKey) => {
    const { text, slots } = program(context, randomKey);
    if (last?.text !== text) last = { text, fill: shapes.memo(text) };
    return last.fill(slots);
  };
}
