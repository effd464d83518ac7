// Every file that the user names for output is written here: whole or not at all, and never over something else.
import { constants, createReadStream, existsSync, type Stats } from 'node:fs';
import { access, open, readlink, realpath, rename, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describeFileError, InputError, isSystemError, locate, writeFailure } from './errors.js';
import { withTemporaryPath } from './temporary.js';

/** The kind of result that a file holds. A file is replaced only by a later result of the same kind. */
export interface OutputFormat {
  /** For messages, such as `a recording`. */
  name: string;
  /** Whether a file that starts with these bytes is of this format. */
  matches: (start: Buffer) => boolean;
  /** The permissions of a new file, if only its owner is to read it. */
  mode?: number;
}

type Content = Iterable<string> | AsyncIterable<string | Buffer>;

interface Destination {
  path: string;
  found?: Stats;
  isStream: boolean;
}

const START_BYTES = 4096;

/** Refuses a file that could not, or must not, be written. With no format, no file that holds anything is replaced. */
export async function checkOutput(
  file: string,
  format?: OutputFormat,
  inputs: string[] = [],
): Promise<Destination> {
  try {
    const destination = await locateOutput(file);
    await refuseUnsuitable(destination, format, inputs);
    return destination;
  } catch (error) {
    const problem = isSystemError(error) ? new InputError(describeFileError(error), { cause: error }) : error;
    throw locate(`cannot write ${file}`, problem);
  }
}

/** Writes a new file beside `file`, and puts that in its place once it is whole. */
export async function writeOutput(
  file: string,
  format: OutputFormat | undefined,
  content: Content,
  signal?: AbortSignal,
): Promise<void> {
  const { path, found, isStream } = await checkOutput(file, format);
  try {
    if (isStream) await writeFile(path, content, { flag: 'a', signal });
    else await replaceFile(path, content, { found, mode: format?.mode, signal });
  } catch (error) {
    throw writeFailure(file, error);
  }
}

async function replaceFile(
  path: string,
  content: Content,
  { found, mode, signal }: { found?: Stats; mode?: number; signal?: AbortSignal },
): Promise<void> {
  await withTemporaryPath(join(dirname(path), '.fake-nodes-partial-'), async (partial) => {
    const handle = await open(partial, 'wx', mode);
    try {
      if (found && mode === undefined) await handle.chmod(found.mode);
      await writeFile(handle, content, { signal });
      // Some file systems tell of a full disk only now.
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(partial, path);
  });
}

async function refuseUnsuitable(
  { path, found, isStream }: Destination,
  format: OutputFormat | undefined,
  inputs: string[],
): Promise<void> {
  if (isStream) return;
  await access(dirname(path), constants.W_OK);
  if (!found) return;
  for (const input of inputs)
    if (path === (await realpath(input).catch(() => undefined)))
      throw new InputError('this command reads it. Choose another name');
  await access(path, constants.W_OK);
  if (found.size === 0 || format?.matches(await startOf(path))) return;
  throw new InputError(
    `it exists already${format ? `, and is not ${format.name}` : ''}. Remove it, or choose another name`,
  );
}

/** Follows links, so that a link stays one. A stream is a pipe, a device or an open descriptor, which is only added to. */
async function locateOutput(file: string): Promise<Destination> {
  if (file === '-') throw new InputError('name a file, or /dev/stdout');
  if (!existsSync(file)) {
    const target = await readlink(file).catch(() => undefined);
    const path = target === undefined ? resolve(file) : resolve(dirname(file), target);
    if (!existsSync(dirname(path))) throw new InputError(`there is no folder ${dirname(path)}`);
    return { path, isStream: false };
  }
  const found = await stat(file);
  if (found.isDirectory()) throw new InputError('this is a folder, not a file');
  const isStream = !found.isFile() || /^\/dev\/(stdout$|stderr$|fd\/)/.test(file);
  return { path: isStream ? file : await realpath(file), found, isStream };
}

function startOf(path: string): Promise<Buffer> {
  return buffer(createReadStream(path, { end: START_BYTES }));
}
