import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { codeOf, InputError } from '../errors.js';

export async function writeOutput(file: string, text: string, flag: 'w' | 'wx' | 'a' = 'w'): Promise<void> {
  try {
    await writeFile(file, text, { flag });
  } catch (error) {
    const cause = codeOf(error) === 'EEXIST' ? 'it exists already' : String(codeOf(error));
    throw new InputError(`cannot write ${file}: ${cause}`, { cause: error });
  }
}

/** Fails now, and not after a long run, if a result could not be saved. */
export async function checkWritable(file: string): Promise<void> {
  const existed = existsSync(file);
  await writeOutput(file, '', 'a');
  if (!existed) await rm(file);
}
