// A saved cluster is gzipped JSON lines: a header, one line for each key, and a last line with their number.
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip, gunzipSync } from 'node:zlib';
import split from 'split2';
import * as z from 'zod';
import { addonWord } from '../../config/addons.js';
import { kwokctlSchema, kwokSchema } from '../../config/kwok/schema.js';
import { lifecycleSchema } from '../../config/lifecycle-schema.js';
import { tryOr, ClusterError, codeOf, describeFileError, InputError, messageOf } from '../../errors.js';
import { LIMITS, MiB } from '../../limits.js';
import { type Fields, parseFields } from '../../maps.js';
import { type OutputFormat, writeOutput } from '../../output-file.js';
import { stageSchema } from '../../stages/compile/schema.js';
import { scalar } from '../../yaml/schema.js';
import type { KeyValue } from '../etcd/protocol.js';

const FORMAT = 'fake-nodes/cluster';
const VERSION = 1;

/** The settings that decide what the objects mean. None of them names a program or a file, so a stranger's are safe. */
const settingsSchema = z.object({
  kwok: kwokSchema,
  with: z.array(scalar(addonWord)).optional(),
  admitAll: z.boolean().optional(),
  lifecycle: lifecycleSchema.shape.spec.optional(),
  stages: z.array(stageSchema).optional(),
  seed: z.number().optional(),
  kwokctl: kwokctlSchema.pick({
    kubeVersion: true,
    kubeFeatureGates: true,
    kubeRuntimeConfig: true,
    mode: true,
    disableKubeScheduler: true,
    disableKubeControllerManager: true,
  }),
});

export type SavedSettings = z.output<typeof settingsSchema>;

export const SAVED_CLUSTER: OutputFormat = {
  name: 'a saved cluster',
  mode: 0o600,
  matches: (start) =>
    tryOr(false, () =>
      gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH }).includes(`{"format":"${FORMAT}"`),
    ),
};

/** Writes a saved cluster, and returns the number of entries. The file appears only when complete, and is private to its owner. */
export async function writeSnapshot(
  file: string,
  settings: SavedSettings,
  entries: AsyncIterable<KeyValue>,
  signal?: AbortSignal,
): Promise<number> {
  let count = 0;
  async function* lines(): AsyncGenerator<string> {
    const line = (fields: Fields): string => `${JSON.stringify(fields)}\n`;
    const savedAt = new Date().toISOString();
    yield line({ format: FORMAT, version: VERSION, savedAt, settings: settingsSchema.parse(settings) });
    for await (const { key, value } of entries) {
      count++;
      yield line({ key, value: value.toString('base64') });
    }
    yield line({ count });
  }

  try {
    const gzip = createGzip({ level: constants.Z_BEST_SPEED });
    await pipeline(lines, gzip, (packed) =>
      writeOutput(file, SAVED_CLUSTER, packed as AsyncIterable<Buffer>, signal),
    );
    return count;
  } catch (error) {
    throw signal?.aborted ? new ClusterError('interrupted while the local cluster was being saved') : error;
  }
}

/** Gives each entry to `take`, and then the settings. It throws unless the file is whole. */
export async function readSnapshot(
  file: string,
  take: (entry: KeyValue) => Promise<void> | undefined,
): Promise<{ settings: SavedSettings; count: number }> {
  const refuse = (cause: string): InputError => new InputError(`${file}: ${cause}`);
  let settings: SavedSettings | undefined;
  let stated: unknown;
  let [count, bytes] = [0, 0];
  for await (const line of linesOf(file)) {
    const fields = parseFields(line);
    const { key, value } = fields;
    if (!settings) settings = settingsOf(fields, refuse);
    else if (stated !== undefined) throw refuse(DAMAGED);
    else if (typeof key !== 'string' || typeof value !== 'string') stated = fields.count ?? NaN;
    else {
      count++;
      bytes += line.length;
      if (bytes > LIMITS.savedClusterBytes)
        throw refuse(`it unpacks to more than the limit of ${LIMITS.savedClusterBytes / MiB / 1024} GiB`);
      await take({ key, value: Buffer.from(value, 'base64') });
    }
  }
  if (!settings) throw refuse(FOREIGN);
  if (stated !== count) throw refuse(DAMAGED);
  return { settings, count };
}

const FOREIGN = 'this is not a file from "fake-nodes cluster save"';
const DAMAGED = 'this saved cluster is damaged or cut short';

function settingsOf({ format, version, settings }: Fields, refuse: (cause: string) => Error): SavedSettings {
  if (format !== FORMAT) throw refuse(FOREIGN);
  if (Number(version) > VERSION) throw refuse('it was saved by a newer fake-nodes. Upgrade to restore it');
  const { data } = settingsSchema.safeParse(settings);
  if (version !== VERSION || !data) throw refuse(DAMAGED);
  return data;
}

async function* linesOf(file: string): AsyncGenerator<string> {
  const lines = split({ maxLength: 2 * LIMITS.objectBytes });
  // A failure reaches the reader through the last stream.
  pipeline(createReadStream(file), createGunzip(), lines).catch(() => undefined);
  try {
    yield* lines;
  } catch (error) {
    const isPacking = !codeOf(error) || codeOf(error)?.startsWith('Z_');
    const damage = messageOf(error).includes('header check') ? FOREIGN : DAMAGED;
    throw new InputError(`${file}: ${isPacking ? damage : describeFileError(error)}`, { cause: error });
  }
}
