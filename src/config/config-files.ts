import { InputError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { fieldsOf } from '../maps.js';
import { nearest } from '../message.js';
import type { SourceDocument } from '../yaml/document.js';
import { isFolder, filesAt, readText } from '../yaml/read.js';
import { SCHEDULER_KIND } from './scheduler.js';

// Which documents of the files and folders after -f are config.

export const CONFIG_KINDS = [
  'Fleet',
  'Scenario',
  'PodLifecycle',
  'Stage',
  'KwokConfiguration',
  'KwokctlConfiguration',
  SCHEDULER_KIND,
];

const HOLDS_CONFIG = new RegExp(`\\bkind"?: *["']?(${CONFIG_KINDS.join('|')})(List)?\\b`);

/** The files of a folder that hold config, and its other files, which are mostly those that the config names. A file stands for itself. */
export async function configFilesAt(path: string): Promise<{ configs: string[]; others: string[] }> {
  if (!isFolder(path)) return { configs: [path], others: [] };
  const found = { configs: [] as string[], others: [] as string[] };
  for (const file of await filesAt(path))
    found[HOLDS_CONFIG.test(await readText(file, LIMITS.dataFileBytes)) ? 'configs' : 'others'].push(file);
  if (found.configs.length === 0)
    throw new InputError(
      `${path}: no file in this folder holds a config. To run its manifests, name the folder under manifests in a Fleet`,
    );
  return found;
}

/** An in-cluster kwok keeps its configuration in a ConfigMap, and so does `deploy`. */
export function unwrapConfigMap(document: SourceDocument): SourceDocument[] {
  const { kind, data } = fieldsOf(document.data);
  const inner = Object.entries(kind === 'ConfigMap' ? fieldsOf(data) : {}).flatMap(([key, text]) =>
    typeof text === 'string' && HOLDS_CONFIG.test(text) ? document.embedded(['data', key], text) : [],
  );
  return inner.length > 0 ? inner : [document];
}

/** The Kubernetes objects of a file that installs kwok, and has none of our own documents. */
export function objectsBesideKwok(documents: SourceDocument[]): SourceDocument[] {
  const typeOf = ({ data }: SourceDocument): string =>
    `${String(fieldsOf(data).apiVersion)} ${String(fieldsOf(data).kind)}`;
  const isKwoks = (document: SourceDocument): boolean =>
    /kwok\.x-k8s\.io\/| Kwok(ctl)?Configuration$/.test(typeOf(document));
  if (!documents.some(isKwoks) || documents.some((document) => typeOf(document).startsWith('fake-nodes/')))
    return [];
  return documents.filter((document) => {
    const { apiVersion, kind } = fieldsOf(document.data);
    return (
      !isKwoks(document) &&
      typeof apiVersion === 'string' &&
      nearest(String(kind), CONFIG_KINDS, 1) === undefined
    );
  });
}
