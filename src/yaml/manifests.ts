import { visit } from 'yaml';
import { at, InputError } from '../errors.js';
import { type Fields, fieldsOf, isFields } from '../fields.js';
import { LIMITS } from '../limits.js';
import { mapValues } from '../maps.js';
import { separateObjects } from './document.js';
import { holdsText, KUBECTL_YAML, Leaf } from './kubectl.js';
import { parseYaml, toData } from './parse.js';
import { displayName, readText } from './read.js';

/** An object as a file has it, not yet checked. */
export interface Manifest {
  fields: Fields;
  /** `shop.yaml:14`. */
  place: string;
}

/** The objects of a plain file, as kubectl would read them. Nothing in it is a template. */
export async function readManifests(path: string): Promise<Manifest[]> {
  const file = displayName(path);
  const { documents, position } = parseYaml(
    separateObjects(await readText(path, LIMITS.dataFileBytes)),
    KUBECTL_YAML,
    ({ line, col }, problem) => new InputError(`${file}:${line}:${col}  ${problem}`),
  );
  if (documents.length === 0) throw new InputError(`${file}: the file holds no document`);
  return documents.flatMap((document) => {
    const place = `${file}:${position(document.contents?.range[0] ?? 0).line}`;
    visit(document, {
      Scalar(key, node) {
        if (key !== 'key') node.value = new Leaf(node);
      },
    });
    const data = typed(
      at(place, () => toData(document, LIMITS.dataFileBytes)),
      [],
    );
    return unwrap(data).map((fields) => ({ fields, place }));
  });
}

function typed(node: unknown, path: string[]): unknown {
  if (node instanceof Leaf) return holdsText(path.slice(0, -1)) ? node.text : node.value;
  if (Array.isArray(node)) return node.map((item) => typed(item, [...path, '']));
  return isFields(node) ? mapValues(node, (value, key) => typed(value, [...path, key])) : node;
}

function unwrap(data: unknown): Fields[] {
  const fields = fieldsOf(data);
  const isList = String(fields.kind).endsWith('List') && Array.isArray(fields.items);
  return isList ? (fields.items as unknown[]).flatMap(unwrap) : [fields];
}
