import type * as z from 'zod';
import { apiGroupOf, NODES, type Resource } from '../api/resource.js';
import { InputError, messageOf } from '../errors.js';
import { LIMITS, MiB } from '../limits.js';
import { fieldsOf } from '../maps.js';
import type { Warn } from '../message.js';
import {
  BETWEEN_OBJECTS,
  inlineDocument,
  parseDocuments,
  type Path,
  type SourceDocument,
} from '../yaml/document.js';
import { displayName, filesAt, isFolder, readText } from '../yaml/read.js';
import { validate } from '../yaml/schema.js';

interface Entry {
  apiVersion: unknown;
  kind: string;
  name?: unknown;
  namespace?: unknown;
  document: SourceDocument;
  path: Path;
}

/** What `kubectl get` prints as YAML or JSON: objects, one after another or in lists. */
export class Dump {
  readonly #entries: Entry[];

  /** A folder, such as a support bundle, is searched to any depth. Its files that hold no objects are passed over. */
  static async open(path: string, onWarning: Warn): Promise<Dump> {
    if (!isFolder(path)) return new Dump(await entriesIn(path));
    const entries: Entry[][] = [];
    for (const file of await filesAt(path, { recursive: true })) {
      const source = await readText(file, LIMITS.jsonFileBytes);
      if (!MENTIONS_KIND.test(source)) continue;
      try {
        entries.push(entriesOfText(source, file));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        onWarning(`the clone lacks whatever is in this file: ${error.message}`);
      }
    }
    const dump = new Dump(entries.flat());
    const [found, kept] = [entries.flat(), dump.#entries].map(
      (some) => some.filter(({ kind }) => kind === NODES.kind).length,
    );
    if (found !== kept)
      onWarning(
        'some nodes are in several files, and count once. If the files are of different clusters, clone each by itself',
      );
    return dump;
  }

  /** If an object is there twice, the later one counts. */
  private constructor(entries: Entry[]) {
    const idOf = ({ apiVersion, kind, name, namespace }: Entry, index: number): string =>
      JSON.stringify([kind, apiVersion, namespace, name ?? index]);
    this.#entries = [...new Map(entries.map((entry, index) => [idOf(entry, index), entry])).values()];
  }

  /** An operator may have a kind of the same name in a group of its own. */
  read<T>({ apiVersion, kind }: Resource, schema: z.ZodType<T>): T[] {
    const groupOf = (version: unknown): string => apiGroupOf(String(version));
    return this.#entries
      .filter(
        (entry) => entry.kind === kind && groupOf(entry.apiVersion ?? apiVersion) === groupOf(apiVersion),
      )
      .map(({ document, path }) => validate(schema, document, path));
  }
}

const MENTIONS_KIND =
  /\bkind"?: *["']?(Node|Pod|Deployment|StatefulSet|DaemonSet|ReplicaSet|PodDisruptionBudget|PriorityClass|RuntimeClass|Namespace)(List)?\b/;
/** What `kubectl cluster-info dump` prints between its lists. */
const LOG_BLOCK = /^==== START logs for .*$[^]*?==== END logs for .* ====$/gm;

async function entriesIn(file: string): Promise<Entry[]> {
  const source = await readText(file, LIMITS.jsonFileBytes);
  if (/^(Name: +\S+\nRoles:|NAME +STATUS )/.test(source))
    throw new InputError(
      `${displayName(file)}: this is what kubectl prints for people. Save the nodes with "kubectl get nodes -o json"`,
    );
  return entriesOfText(source, file);
}

function entriesOfText(source: string, file: string): Entry[] {
  // The line breaks stay, so that a mistake is reported at its own line.
  const withoutLogs = source.replace(LOG_BLOCK, (block) => block.replace(/[^\n]+/g, ''));
  return documentsOf(withoutLogs, file).flatMap(nodeTemplatesIn).flatMap(entriesOf);
}

/** cluster-autoscaler's kwok provider keeps a list of nodes in a ConfigMap. */
function nodeTemplatesIn(document: SourceDocument): SourceDocument[] {
  const { kind, data } = fieldsOf(document.data);
  const { templates } = fieldsOf(data);
  return kind === 'ConfigMap' && typeof templates === 'string'
    ? document.embedded(['data', 'templates'], templates)
    : [document];
}

function entriesOf(document: SourceDocument): Entry[] {
  const { apiVersion, kind, items } = fieldsOf(document.data);
  const nameIn = (object: unknown): Pick<Entry, 'name' | 'namespace'> => {
    const { name, namespace } = fieldsOf(fieldsOf(object).metadata);
    return { name, namespace };
  };
  if (typeof kind !== 'string' || (items !== undefined && items !== null && !Array.isArray(items)))
    throw new InputError(
      `${document.place([])}: expected a Node, List or NodeList, as "kubectl get nodes -o yaml" prints`,
    );
  if (!kind.endsWith('List')) return [{ apiVersion, kind, ...nameIn(document.data), document, path: [] }];
  // The items of the API's own lists do not say what they are.
  return (items ?? []).map((item: unknown, index) => {
    const own = fieldsOf(item);
    return {
      ...nameIn(own),
      apiVersion: own.apiVersion ?? (kind === 'List' ? undefined : apiVersion),
      kind: typeof own.kind === 'string' ? own.kind : kind.slice(0, -4) || 'Node',
      document,
      path: ['items', index],
    };
  });
}

/** The YAML parser reads JSON too, but a hundred times slower, which shows with the nodes of a large cluster. */
function documentsOf(source: string, file: string): SourceDocument[] {
  if (source.length <= LIMITS.fileBytes) return parseDocuments(source, file);
  if (!source.trimStart().startsWith('{')) {
    if (source.length <= LIMITS.dataFileBytes) return parseDocuments(source, file, LIMITS.dataFileBytes);
    throw new InputError(
      `${displayName(file)}: larger than the limit of ${LIMITS.dataFileBytes / MiB} MiB for YAML. Save the nodes with -o json`,
    );
  }
  try {
    return source
      .split(BETWEEN_OBJECTS)
      .map((object) => inlineDocument(JSON.parse(object), displayName(file)));
  } catch (error) {
    if (error instanceof SyntaxError)
      throw new InputError(`${displayName(file)}: ${messageOf(error)}`, { cause: error });
    throw error;
  }
}
