import { existsSync, renameSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describeFileError, InputError, writeFailure } from '../errors.js';
import { LIMITS, MiB } from '../limits.js';
import { message, option } from '../message.js';
import { withTemporaryFolder } from '../temporary.js';

export const CLONE_FEWER = message`Clone a dump of fewer namespaces, with ${option('from')}`;

export const FILES = {
  fleet: 'fleet.yaml',
  manifests: 'workloads.yaml',
  templates: 'pods',
  losses: 'left-out.txt',
};

/** Refuses a folder that holds a clone already, since its user may have edited that. */
export function checkVacant(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new InputError(`${folder} is a file. Name a folder`);
  const taken = Object.values(FILES).find((name) => existsSync(join(folder, name)));
  if (taken)
    throw new InputError(`${join(folder, taken)} exists already. Remove it, or choose another folder`);
}

/** `files` holds the text for each path in the folder. */
export async function writeFolder(folder: string, files: Map<string, string>): Promise<void> {
  for (const [name, text] of files) {
    const limit = name === FILES.fleet ? LIMITS.fileBytes : LIMITS.dataFileBytes;
    if (Buffer.byteLength(text) > limit)
      throw new InputError(`${name} would be larger than the limit of ${limit / MiB} MiB`, {
        fix: CLONE_FEWER,
      });
  }
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw new InputError(`cannot write to ${folder}: ${describeFileError(error)}`, { cause: error });
  });
  try {
    await withTemporaryFolder(join(folder, '.fake-nodes-partial-'), async (partial) => {
      for (const [name, text] of files) {
        await mkdir(dirname(join(partial, name)), { recursive: true });
        await writeFile(join(partial, name), text);
      }
      checkVacant(folder);
      // The config comes last, so a folder that has one has all that it names.
      for (const name of Object.values(FILES).toReversed())
        if (existsSync(join(partial, name))) renameSync(join(partial, name), join(folder, name));
    });
  } catch (error) {
    throw writeFailure(folder, error);
  }
}
