import pLimit from 'p-limit';
import { visit } from 'yaml';
import { at, InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { type Fields, fieldsOf, isFields, mapValues } from '../maps.js';
import { separateObjects } from './document.js';
import { holdsText, KUBECTL_YAML, Leaf } from './kubectl.js';
import { parseYaml, toData } from './parse.js';
import { filesAt, displayName, readText } from './read.js';

/** An object as a file has it, not yet checked. */
export interface Manifest {
  fields: Fields;
  /** `shop.yaml:14`. */
  place: string;
}

/** The objects of a plain file or a folder of such, as kubectl would read them. Nothing in them is a template. */
export async function readManifests(path: string): Promise<Manifest[]> {
  const documents = (await pLimit(1).map(await filesAt(path), readDocumentsOf)).flat();
  if (documents.length === 0) throw new InputError(`${displayName(path)}: the file holds no document`);
  return documents.flatMap(({ fields: data, place }) =>
    unwrapLists(data).map((fields) => ({ fields, place })),
  );
}

async function readDocumentsOf(path: string): Promise<Manifest[]> {
  const file = displayName(path);
  const { documents, position } = parseYaml(
    separateObjects(await readText(path, LIMITS.dataFileBytes)),
    KUBECTL_YAML,
    ({ line, col }, problem) => new InputError(`${file}:${line}:${col}  ${problem}`),
  );

  return documents.map((document) => {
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
    return { fields: fieldsOf(data), place };
  });
}

function typed(node: unknown, path: string[]): unknown {
  if (node instanceof Leaf) return holdsText(path.slice(0, -1)) ? node.text : node.value;
  if (Array.isArray(node)) return node.map((item) => typed(item, [...path, '']));
  return isFields(node) ? mapValues(node, (value, key) => typed(value, [...path, key])) : node;
}

/** The objects in a List or a typed list, or else the object itself. The items of a typed list need not say what they are. */
export function unwrapLists(data: unknown): Fields[] {
  const fields = fieldsOf(data);
  const { apiVersion, kind, items } = fields;
  if (typeof kind !== 'string' || !kind.endsWith('List') || !(Array.isArray(items) || items === null))
    return [fields];
  const type = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
  return ((items ?? []) as unknown[]).flatMap((item) => unwrapLists({ ...type, ...fieldsOf(item) }));
}
