import { type GroupSpec, placeOf } from '../config/fleet/spec.js';
import { InputError, within } from '../errors.js';
import { type Fields, isFields } from '../maps.js';
import { didYouMean, type Message, message, option } from '../message.js';
import { valuePathsIn } from '../template/variables.js';
import { readText } from '../yaml/read.js';

/** Refuses a value that no template or expression of these groups, and none of these texts, could read, such as one whose key is misspelt. */
export async function requireValuesRead(
  given: Fields | undefined,
  readers: (GroupSpec | string)[],
  spell = (path: string): Message => option('values', path),
): Promise<void> {
  if (!given) return;
  const read = (await Promise.all(readers.map(sourcesOf))).flat().flatMap(valuePathsIn);
  // A template that reads a map may read all that is in it.
  const isRead = (path: string[]): boolean =>
    read.some((other) => other.every((key, depth) => key === (path[depth] ?? key)));
  const unread = leavesOf(given)
    .find((path) => !isRead(path))
    ?.join('.');
  if (unread === undefined) return;
  const names = new Set(read.map((path) => path.join('.')));
  const known = names.size > 0 ? ` They read: ${[...names].join(', ')}` : '';
  throw new InputError(
    message`${spell(unread)}: no template reads {{values.${unread}}}.${didYouMean(unread, names) || known}`,
  );
}

async function sourcesOf(group: GroupSpec | string): Promise<string[]> {
  if (typeof group === 'string') return [group];
  const { template, labels = {}, annotations = {} } = group;
  return [
    ...(template === undefined ? [] : [await within(placeOf(group, 'template'), readText(template))]),
    ...Object.values(labels),
    ...Object.values(annotations),
    ...('providerID' in group ? [group.providerID ?? ''] : []),
    ...('namespace' in group ? (group.namespace ?? []) : []),
  ];
}

function leavesOf(fields: Fields): string[][] {
  return Object.entries(fields).flatMap(([key, value]) =>
    isFields(value) ? leavesOf(value).map((path) => [key, ...path]) : [[key]],
  );
}
