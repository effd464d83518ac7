import {
  type Document,
  type DocumentOptions,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseAllDocuments,
  type Scalar,
  type SchemaOptions,
  visit,
} from 'yaml';
import { InputError, messageOf } from '../errors.js';
import { LIMITS, MiB } from '../limits.js';
import { quote } from '../message.js';

export interface Position {
  line: number;
  col: number;
}

export interface ParsedYaml {
  /** The documents that hold something. */
  documents: Document.Parsed[];
  position: (offset: number) => Position;
}

type Complain = (position: Position, problem: string) => InputError;

/** Parses YAML within the stated limits. Keys come out as the text that was typed. */
export function parseYaml(
  text: string,
  options: DocumentOptions & SchemaOptions,
  complain: Complain,
): ParsedYaml {
  const lineCounter = new LineCounter();
  const position = (offset: number): Position => lineCounter.linePos(offset);
  // The parser's own check for duplicate keys is quadratic. Its pretty errors quote the source, credentials included.
  const settings = { ...options, lineCounter, merge: true, uniqueKeys: false, prettyErrors: false };
  const documents = parseAllDocuments(text, settings);
  for (const document of documents) {
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) throw complain(position(problem.pos[0]), PLAINER[problem.code] ?? problem.message);
    checkStructure(document, (node, what) =>
      complain(position((isNode(node) && node.range?.[0]) || 0), what),
    );
  }
  const isEmpty = ({ contents }: Document.Parsed): boolean =>
    !contents || (isScalar(contents) && !contents.source);
  return { documents: [...documents].filter((document) => !isEmpty(document)), position };
}

const TOO_DEEP = `nested deeper than the limit of ${LIMITS.nesting} levels`;

/** Plainer messages for the parser's errors whose own words would not help. */
const PLAINER: Record<string, string> = {
  RESOURCE_EXHAUSTION: TOO_DEEP,
  MULTILINE_IMPLICIT_KEY: 'expected "key: value", with a colon and then a plain space',
};

function checkStructure(document: Document, complain: (node: unknown, problem: string) => InputError): void {
  let aliases = 0;
  visit(document, {
    Alias(_, node) {
      if (++aliases > LIMITS.aliases)
        throw complain(node, `more than the limit of ${LIMITS.aliases} aliases`);
    },
    Collection(_, node, path) {
      // A level of maps is two steps of the path: the map and the pair.
      if (path.length > 2 * LIMITS.nesting) throw complain(node, TOO_DEEP);
      if (!isMap(node)) return;
      const seen = new Set<string>();
      for (const [index, { key, value }] of node.items.entries()) {
        if (!isScalar(key))
          throw complain(key, 'a key must be text. Put quotes around a value that starts with {{');
        if (typeof key.value === 'symbol') continue; // the merge key, <<
        const name = key.source ?? '';
        const before = node.items[index - 1]?.value;
        if (node.flow && !value && isScalar(before) && isSplitNumber(before, key))
          throw complain(
            before,
            `inside { }, ${before.source ?? ''},${name} is two entries. Write a decimal point, and no separator of thousands`,
          );
        if (name === '__proto__') throw complain(key, '"__proto__" cannot be a key');
        if (seen.has(name)) throw complain(key, `the key ${quote(name)} appears twice`);
        seen.add(name);
        key.value = name;
      }
    },
  });
}

function isSplitNumber(head: Scalar, tail: Scalar): boolean {
  const areAdjacent = (head.range?.[1] ?? NaN) + 1 === tail.range?.[0];
  return areAdjacent && /^[\d.]+$/.test(head.source ?? '') && /^\d/.test(tail.source ?? '');
}

/** The document as data, with its aliases expanded. */
export function toData(document: Document, maxBytes: number): unknown {
  let data: unknown;
  try {
    data = document.toJS({ maxAliasCount: 10 * LIMITS.aliases });
  } catch (error) {
    throw new InputError(messageOf(error), { cause: error });
  }
  checkExpansion(data, maxBytes);
  return data;
}

// Refuses data that aliases expand past the limit. They share their target, so a small file can stand for endless data.
function checkExpansion(data: unknown, maxBytes: number): void {
  let room = 4 * maxBytes;
  const weigh = (value: unknown, depth: number): void => {
    room -= typeof value === 'string' ? value.length + 1 : 1;
    if (room < 0)
      throw new InputError(`aliases expand to more than the limit of ${(4 * maxBytes) / MiB} MiB`);
    if (depth > LIMITS.nesting + 2) throw new InputError(TOO_DEEP);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, child] of Object.entries(value)) {
      room -= key.length;
      weigh(child, depth + 1);
    }
  };
  weigh(data, 0);
}
