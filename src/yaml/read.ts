import { existsSync, statSync, createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { describeFileError, InputError } from '../errors.js';
import { LIMITS, MiB } from '../limits.js';

export const STDIN = '-';

/** Reads a file, or standard input for `-`. Lines come out ending in LF. */
export async function readText(path: string, maxBytes: number = LIMITS.fileBytes): Promise<string> {
  try {
    const bytes = await buffer(createReadStream(path, { fd: path === STDIN ? 0 : undefined, end: maxBytes }));
    if (bytes.length > maxBytes) throw new Error(`larger than the limit of ${maxBytes / MiB} MiB`);
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true })
      .decode(bytes)
      .replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new InputError(`${displayName(path)}: ${describeFileError(error)}`, {
      cause: error,
    });
  }
}

/** The files that a path stands for, as for `kubectl -f`: itself, or the YAML and JSON files of a folder, by name. */
export async function filesAt(path: string, { recursive = false } = {}): Promise<string[]> {
  if (!isFolder(path)) return [path];
  const names = await readdir(path, { recursive }).catch((error: unknown) => {
    throw new InputError(`${path}: ${describeFileError(error)}`, { cause: error });
  });
  const files = names
    .filter((name) => /\.(ya?ml|json)$/i.test(name) && !basename(name).startsWith('.'))
    .sort()
    .map((name) => join(path, name))
    .filter((file) => !isFolder(file));
  if (files.length === 0) throw new InputError(`${path}: this folder has no .yaml, .yml or .json file`);
  return files;
}

export function isFolder(path: string): boolean {
  return path !== STDIN && existsSync(path) && statSync(path).isDirectory();
}

/** The data of a result that was saved. */
export async function readSaved(file: string): Promise<unknown> {
  const text = await readText(file, LIMITS.dataFileBytes);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${file}: this is not JSON, as a saved result is`, { cause: error });
  }
}

export function displayName(path: string): string {
  return path === STDIN ? '<stdin>' : path;
}
