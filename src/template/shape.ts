import { type Document, type Scalar, visit } from 'yaml';
import { at, InputError, locate } from '../errors.js';
import { LIMITS } from '../limits.js';
import { type Fields, isFields, mapValues } from '../maps.js';
import { formatCount, quote } from '../message.js';
import { holdsText, KUBECTL_YAML, Leaf } from '../yaml/kubectl.js';
import { parseYaml, toData } from '../yaml/parse.js';
import { asText } from './functions.js';
import { LINE_MARK } from './instrument.js';
import { type Slot, SLOT_TOKEN, usable } from './program.js';

export type Fill<T> = (slots: Slot[]) => T;
type Where = (line: number) => string;

/**
 * Parses a template's output once, with its slots in it, into a function for each document that builds its object from their values.
 * Parts without slots are built once, frozen, and shared by all objects.
 */
export function compileShape(marked: string, file: string, mostDocuments: number): Fill<Fields>[] {
  const where: Where = (line) => `${file}:${line}`;
  const lines = marked.split('\n');
  const sourceLine = (line: number): number =>
    Number(LINE_MARK.exec(lines[line - 1] ?? '')?.[1] ?? (line > 1 ? sourceLine(line - 1) + 1 : 1));

  const text = marked.replace(new RegExp(LINE_MARK, 'g'), '');
  const { documents, position } = parseYaml(text, KUBECTL_YAML, ({ line }, problem) => {
    const isSlot = new RegExp(`^\\s*${SLOT_TOKEN.source}\\s*\0`).test(lines[line - 1] ?? '');
    const cause = isSlot ? STRUCTURE : problem.replace(new RegExp(SLOT_TOKEN, 'g'), '{{...}}');
    return new InputError(`${where(sourceLine(line))}  ${cause}`);
  });
  const lineOf: LineOf = (offset) => sourceLine(position(offset).line);
  const surplus = documents[mostDocuments];
  if (documents.length === 0) throw new InputError(`${file}: the template gives no document`);
  if (surplus) {
    const problem =
      mostDocuments === 1
        ? 'a template of nodes or pods holds one document. One with several belongs in a group under objects'
        : `more than the limit of ${formatCount(mostDocuments)} documents for one copy`;
    throw new InputError(`${where(lineOf(surplus.range[0]))}  ${problem}`);
  }
  return documents.map((document) => compileDocument(document, file, lineOf));
}

/** The line of the template that an offset in its output comes from. */
type LineOf = (offset: number) => number;

function compileDocument(document: Document.Parsed, file: string, lineOf: LineOf): Fill<Fields> {
  const where: Where = (line) => `${file}:${line}`;
  visit(document, {
    Scalar(key, node) {
      if (key !== 'key') node.value = new Leaf(node);
    },
    Pair(_, { key, value }) {
      const { source, range } = key as Scalar;
      if (source === '<<' && SLOT_TOKEN.test((value as Scalar | null)?.source ?? ''))
        throw new InputError(`${where(lineOf(range?.[0] ?? 0))}  ${STRUCTURE}`);
    },
  });
  const tree = at(file, () => toData(document, LIMITS.objectBytes));
  if (tree instanceof Leaf || !isFields(tree))
    throw new InputError(
      `${where(lineOf(document.contents?.range[0] ?? 0))}  expected a Kubernetes object, with apiVersion and kind`,
    );
  const built = build(tree, [], where);
  return (slots) => filled(built, slots) as Fields;
}

/** Fills the slots in a piece of text. */
export function compileText(text: string, where: Where): Fill<string> {
  const parts = text.split(SLOT_TOKEN);
  return (slots) => {
    let result = '';
    for (const [index, part] of parts.entries())
      result += index % 2 ? slotText(slots[Number(part)], where) : part;
    return result;
  };
}

const STRUCTURE =
  'an expression gives a value, and cannot stand for keys or lines. Write "key: {{...}}", or use {{#each}}';

/** Gives a constant, or a `Fill` where there are slots. Data holds no functions, so the two cannot be confused. */
function build(node: unknown, path: string[], where: Where): unknown {
  if (node instanceof Leaf) return buildLeaf(node, path, where);
  if (Array.isArray(node)) {
    const items = node.map((item) => build(item, [...path, ''], where));
    return items.some(isFill)
      ? (slots: Slot[]) => items.map((item) => filled(item, slots))
      : Object.freeze(items);
  }
  return isFields(node) ? buildMap(node, path, where) : node;
}

function buildLeaf({ text, value, isBare }: Leaf, path: string[], where: Where): unknown {
  const isText = holdsText(path.slice(0, -1));
  const [token, index] = SLOT_TOKEN.exec(text) ?? [];
  if (token === undefined) return isText ? text : value;
  if (token !== text || !isBare || isText) return compileText(text, where);
  const isTextMap = holdsText(path);
  return (slots: Slot[]) => {
    const slot = slots[Number(index)];
    const result = usable(slot?.value);
    if (!isTextMap || !slot || !isFields(result)) return result;
    return mapValues(result, (inner) => (typeof inner === 'object' && inner ? inner : asText(inner)));
  };
}

function buildMap(node: Fields, path: string[], where: Where): unknown {
  const fields = mapValues(node, (value, key) => build(value, [...path, key], where));
  const entries = Object.entries(fields);
  const slotKey = entries.find(([key]) => SLOT_TOKEN.test(key))?.[0];
  if (slotKey !== undefined) {
    const keyed = entries.map(([key, value]) => [compileText(key, where), value] as const);
    return (slots: Slot[]) => {
      const map: Fields = {};
      for (const [fillKey, value] of keyed) {
        const key = fillKey(slots);
        if (key === '__proto__' || Object.hasOwn(map, key)) {
          const line = slots[Number(SLOT_TOKEN.exec(slotKey)?.[1])]?.site.line ?? 1;
          throw new InputError(
            `${where(line)}  the key ${quote(key)} ${key === '__proto__' ? 'is not allowed' : 'appears twice'}`,
          );
        }
        map[key] = filled(value, slots);
      }
      return map;
    };
  }
  const changing = entries.filter(([, value]) => isFill(value));
  if (changing.length === 0) return Object.freeze(fields);
  return (slots: Slot[]) => {
    const map = { ...fields };
    for (const [key, value] of changing) map[key] = filled(value, slots);
    return map;
  };
}

function slotText(slot: Slot | undefined, where: Where): string {
  const value = usable(slot?.value);
  try {
    return asText(value);
  } catch (error) {
    throw locate(`${where(slot?.site.line ?? 1)}  ${slot?.site.name ?? ''}`, error);
  }
}

function isFill(part: unknown): part is Fill<unknown> {
  return typeof part === 'function';
}

function filled(part: unknown, slots: Slot[]): unknown {
  return isFill(part) ? part(slots) : part;
}
