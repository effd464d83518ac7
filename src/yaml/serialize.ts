import { stringify } from 'yaml';
import { emitYaml, escapeUnprintable } from './emit.js';

export const FORMATS = ['yaml', 'json', 'jsonl'] as const;
export type Format = (typeof FORMATS)[number];

// kubectl reads a short JSON stream with its YAML parser when in doubt, so JSON gets the same escapes.
const toJson = (object: object): string => escapeUnprintable(JSON.stringify(object));

const LAYOUTS: Record<
  Format,
  { open: string; between: string; close: string; write: (object: object) => string }
> = {
  yaml: { open: '', between: '---\n', close: '', write: emitYaml },
  json: {
    open: '{"apiVersion":"v1","kind":"List","items":[\n',
    between: ',\n',
    close: '\n]}\n',
    write: toJson,
  },
  jsonl: { open: '', between: '', close: '', write: (object) => `${toJson(object)}\n` },
};

const CHUNK_LENGTH = 32 * 1024;

/** The objects as text, in chunks large enough that writing them costs little. */
export function* serialize(objects: Iterable<object>, format: Format): Generator<string> {
  const { open, between, close, write } = LAYOUTS[format];
  let chunk = open;
  let separator = '';
  for (const object of objects) {
    chunk += separator + write(object);
    separator = between;
    if (chunk.length >= CHUNK_LENGTH) {
      yield chunk;
      chunk = '';
    }
  }
  yield chunk + close;
}

/** YAML for people to read and keep, quoted wherever YAML 1.1 would misread. */
export function formatDocuments(documents: object[]): string {
  return documents
    .map((document) =>
      stringify(document, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 }),
    )
    .join('---\n');
}
