import { dirname } from 'node:path';
import { type Document, isAlias, isMap, isNode, isPair, isScalar, isSeq, visit } from 'yaml';
import { at, InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { parseYaml, type Position, toData } from './parse.js';
import { displayName, readText } from './read.js';
import { typedValue } from './scalars.js';

export type Path = readonly PropertyKey[];

/** Data from a user, which knows where each part of it was written. */
export interface SourceDocument {
  data: unknown;
  /** The folder that paths in it are relative to. */
  folder: string;
  /**
   * `fleet.yaml:14:9  spec.nodes[1].count`. A path that is absent points at its nearest parent. A position is one
   * in the text at the path.
   */
  place: (path: Path, part?: 'key' | 'value' | Position) => string;
  /** The documents in the text at this path, such as a file in a ConfigMap. */
  embedded: (path: Path, text: string) => SourceDocument[];
}

export async function readDocuments(
  path: string,
  maxBytes: number = LIMITS.fileBytes,
): Promise<SourceDocument[]> {
  return parseDocuments(await readText(path, maxBytes), path, maxBytes);
}

/** Reads YAML or JSON. Unquoted scalars follow `typedValue`, and a field left empty is absent. */
export function parseDocuments(
  text: string,
  path: string,
  maxBytes: number = LIMITS.fileBytes,
): SourceDocument[] {
  return parseWithin(text, path, maxBytes, (position) => position);
}

/** Where one JSON object follows another, as in JSON Lines. In one object, a line never starts with a brace after one. */
export const BETWEEN_OBJECTS = /(?<=\})[ \t]*\n+(?=\{)/g;

/** Makes each object of JSON Lines a document of YAML, on the line where it was. */
export function separateObjects(text: string): string {
  return text.startsWith('{') ? text.replace(BETWEEN_OBJECTS, '$&--- ') : text;
}

/** `inFile` says where a position of the text is in the file. */
function parseWithin(
  text: string,
  path: string,
  maxBytes: number,
  inFile: (position: Position) => Position,
): SourceDocument[] {
  const file = displayName(path);
  const locate = (position: Position): string => {
    const { line, col } = inFile(position);
    return `${file}:${line}:${col}`;
  };
  const { documents, position } = parseYaml(
    separateObjects(text),
    { schema: 'core' },
    (where, problem) => new InputError(`${locate(where)}  ${problem}`),
  );
  const inText = (document: Document, fieldPath: Path, { line, col }: Position): Position => {
    const offset = offsetOf(document, fieldPath, 'value');
    const start = position(offset);
    // Only the lines of a block are lines of the file too.
    const [, indent] = /^\|.*\n+( *)/.exec(text.slice(offset)) ?? [];
    return indent === undefined ? start : { line: start.line + line, col: indent.length + col };
  };
  return documents.map((document) => ({
    data: at(file, () => toData(typeScalars(document), maxBytes)),
    folder: dirname(path),
    place(fieldPath, part = 'value') {
      const where =
        typeof part === 'string'
          ? position(offsetOf(document, fieldPath, part))
          : inText(document, fieldPath, part);
      return `${locate(where)}  ${formatPath(fieldPath)}`.trimEnd();
    },
    embedded: (fieldPath, inner) =>
      parseWithin(inner, path, maxBytes, (where) => inFile(inText(document, fieldPath, where))),
  }));
}

/** Data that a program built, so that places in it have no lines. */
export function inlineDocument(data: unknown, name: string, folder = '.'): SourceDocument {
  const place: SourceDocument['place'] = (path, part) =>
    `${name}  ${formatPath(path)}${typeof part === 'object' ? `:${part.line}:${part.col}` : ''}`.trimEnd();
  return { data, folder, place, embedded: (path, text) => parseDocuments(text, place(path)) };
}

const TEXT_MAPS = ['labels', 'annotations', 'nodeSelector', 'matchLabels', 'matchAnnotations'];

function typeScalars(document: Document): Document {
  const keyAt = (step: unknown): string => (isPair(step) && isScalar(step.key) ? String(step.key.value) : '');
  visit(document, {
    Scalar(key, node, path) {
      if (key === 'key' || node.type !== 'PLAIN' || node.tag) return;
      const text = node.source ?? '';
      if (TEXT_MAPS.includes(keyAt(path.at(-3)))) node.value = text;
      else if (node.value !== null) node.value = typedValue(text);
    },
  });
  visit(document, {
    Pair(_, pair) {
      if (keyAt(pair) === 'values' && isMap(pair.value)) return visit.SKIP;
      return pair.value === null || (isScalar(pair.value) && pair.value.value === null)
        ? visit.REMOVE
        : undefined;
    },
  });
  return document;
}

function offsetOf(document: Document, path: Path, part: 'key' | 'value'): number {
  let node: unknown = document.contents;
  let key: unknown = node;
  for (const step of path) {
    const parent = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent)
      ? parent.items.find((item) => isScalar(item.key) && item.key.value === step)
      : undefined;
    const child = isSeq(parent) && typeof step === 'number' ? parent.items[step] : pair?.value;
    if (!isNode(child)) break;
    [node, key] = [child, pair?.key ?? child];
  }
  const found = part === 'key' ? key : node;
  return (isNode(found) && found.range?.[0]) || 0;
}

export function formatPath(path: Path): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');
}
